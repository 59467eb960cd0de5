// Accesses that are known to race with none before them. Noting one here costs far less than marking its bytes in a
// shadow, and most are dropped unread, once they come before everything that may still happen.
#pragma once

#include <memory>
#include <vector>

#include "softgpu/check/footprint.h"
#include "softgpu/check/history/shadow.h"

namespace coxa::check {

// One thread at a time may call.
class Journal {
 public:
  static constexpr uint64_t kKeptBytes = 64 << 20;  // of memory, for use again

  Journal();
  ~Journal();

  // Of all the process's journals.
  static uint64_t total_bytes();

  // Leaves its room for the next entries.
  void rewind();
  void add(const Moment& moment, bool writes, const Footprint& print);
  // Marks the entries in the shadow of the memory at `base`. They are all of one operation, which comes after `known`.
  void replay(Shadow& shadow, uint64_t base, const Operations& operations, const Knowledge& known) const;

 private:
  static constexpr size_t kChunkBytes = 8192;
  struct Chunk;
  class Pool;

  void start_chunk();

  std::vector<std::unique_ptr<Chunk>> chunks_;
  size_t started_ = 0;  // of them
  Chunk* last_ = nullptr;
};

}  // namespace coxa::check
