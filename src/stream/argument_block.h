// Small pieces of memory that the host writes and a device reads: kernel arguments, or a word that both use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/bits.h"
#include "base/result.h"
#include "base/spin_lock.h"
#include "hsa/buffer.h"
#include "hsa/device.h"

namespace coxa {

// Where a device's arguments come from. Any thread may call.
//
// The command processors of newer GPUs fetch arguments ahead, as they do code, so it is all executable.
class ArgumentMemory {
 public:
  struct Piece {
    std::byte* data;
    std::optional<hsa::Buffer> buffer;  // none for a piece of the device's own memory, which is never given back
  };

  // The device caches it. One that takes arguments in its own memory sets some aside once, so that what a program sees
  // free stays put; when that is used up, they go to the host's.
  Result<Piece> take(const Device& device, size_t size);

  // Stores to device memory are combined and posted, so a packet could overtake them. Once they are fenced, reading
  // back a byte that was stored after them all waits until they have landed. That costs a round trip over the link.
  static void wait_until_landed(volatile std::byte* last) {
    *last = std::byte{};
    __builtin_ia32_mfence();
    [[maybe_unused]] const std::byte landed = *last;
  }
  // For all that any thread has written here and fenced.
  void wait_until_landed();

 private:
  std::mutex mutex_;
  std::optional<hsa::Buffer> own_;
  size_t used_ = 0;
};

// It returns to its device's pool when destroyed, so its owner must outlive the work that reads it.
class ArgumentBlock {
 public:
  // A device sees what was written to a cached block only after a system-scope acquire. The other is host memory.
  enum Caching { cached, uncached };

  // The blocks of one size. Any thread may call.
  struct Shelf {
    std::byte* take();
    Status restock(const Device& device, size_t size, Caching caching);

    SpinLock lock;
    std::vector<std::byte*> spare;
    std::vector<ArgumentMemory::Piece> slabs;
  };
  // Sizes go up by lines to the largest fine one, and by powers of two beyond.
  static constexpr size_t kLine = 128, kLargestFine = kKiB;
  using Shelves = std::array<std::array<Shelf, kLargestFine / kLine + 65>, 2>;

  ArgumentBlock() = default;
  // `alignment` is a power of two. No two blocks share a cache line.
  static Result<ArgumentBlock> allocate(const Device& device, size_t size, size_t alignment, Caching caching = cached);

  ArgumentBlock(ArgumentBlock&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), shelf_(std::exchange(other.shelf_, nullptr)) {}
  ArgumentBlock& operator=(ArgumentBlock other) noexcept {
    std::swap(data_, other.data_);
    std::swap(shelf_, other.shelf_);
    return *this;
  }
  ~ArgumentBlock() {
    if (data_) give_back();
  }

  std::byte* data() const { return data_; }

 private:
  void give_back();

  std::byte* data_ = nullptr;
  Shelf* shelf_ = nullptr;
};

}  // namespace coxa
