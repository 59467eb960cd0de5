// Which bytes of an allocation have been written.
#pragma once

#include <atomic>

#include "base/spin_lock.h"
#include "softgpu/check/footprint.h"
#include "softgpu/check/history/bitmaps.h"

namespace coxa::check {

enum class Users : uint8_t { one, many };  // threads at a time

// Offsets are from the start of the allocation, which lies at `base`, and stay within it.
class WrittenBytes {
 public:
  // With `starts_written`, no byte is ever unwritten.
  WrittenBytes(uint64_t size, bool starts_written, Users users);

  bool has(const Footprint& print, uint64_t base) { return is_in_prefix(print, base) || has_slowly(print, base); }
  void add(const Footprint& print, uint64_t base) {
    if (!is_in_prefix(print, base)) add_slowly(print, base);
  }
  bool has(uint64_t offset, uint64_t size) const;
  void add(uint64_t offset, uint64_t size);

  // A bit for each of the 64 bytes from `offset`, set if it was written.
  uint64_t at(uint64_t offset) const;
  // Makes the bytes that `bytes` names in that way unwritten.
  void remove(uint64_t offset, uint64_t bytes);
  // Makes the target of a copy unwritten wherever its source is.
  void inherit(uint64_t offset, const WrittenBytes& source, uint64_t source_offset, uint64_t size);

  // Makes the first `size` bytes unwritten. Only with Users::one.
  void clear(uint64_t size);
  void count_all_as_written();
  // Takes in what has been added, so that later calls are quick.
  void extend_prefix();

 private:
  static constexpr uint64_t kAlways = UINT64_MAX;

  uint64_t prefix() const { return prefix_.load(std::memory_order_relaxed); }
  uint64_t word(uint64_t index) const { return words_[index].load(std::memory_order_relaxed); }
  bool is_in_prefix(const Footprint& print, uint64_t base) const {
    return print.begin() - base + print.extent() <= prefix();
  }
  bool has_slowly(const Footprint& print, uint64_t base);
  void add_slowly(const Footprint& print, uint64_t base);
  void add_bits(uint64_t index, uint64_t bits);

  // Every byte before it is written. Most memory is soon written whole, and then its bits are never looked at.
  std::atomic<uint64_t> prefix_;
  const Zeroed<std::atomic<uint64_t>> words_;
  const Users users_;
  SpinLock prefix_lock_;  // held to change the prefix, and to clear bits
};

}  // namespace coxa::check
