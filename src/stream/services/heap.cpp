#include "stream/services/heap.h"

#include <vector>

#include "base/bits.h"

namespace coxa {
namespace {

constexpr uint64_t kBooksBytes = 128 * kKiB;
// The allocator finds a small object's slab by rounding its address down, and knows a large one by its page alignment.
constexpr uint64_t kSlabBytes = 2 * kMiB;

// To the allocator, all zeros is an empty heap.
Status clear(const hsa::Buffer& books) {
  return hsa::copy_now(books.data(), std::vector<std::byte>(kBooksBytes).data(), kBooksBytes);
}

Result<hsa::Buffer> allocate_aligned(uint64_t pool, uint64_t size, uint64_t alignment) {
  if (hsa::Buffer exact = TRY(hsa::Buffer::allocate(pool, size)); address_of(exact.data()) % alignment == 0)
    return exact;
  return hsa::Buffer::allocate(pool, size + alignment);
}

}  // namespace

Result<uint64_t> DeviceHeap::books_address() {
  const std::scoped_lock lock(mutex_);
  if (!books_) {
    hsa::Buffer books = TRY(hsa::Buffer::allocate(device_.pools.coarse, kBooksBytes));
    TRY(clear(books));
    books_.emplace(std::move(books));
  }
  return address_of(books_->data());
}

uint64_t DeviceHeap::allocate(uint64_t size) {
  if (size == 0 || size > device_.memory_bytes) return 0;
  const uint64_t alignment = size == kSlabBytes ? kSlabBytes : 1;
  Result<hsa::Buffer> block = allocate_aligned(device_.pools.coarse, size, alignment);
  if (!block.ok()) return 0;
  const uint64_t address = align_up(address_of(block->data()), alignment);
  const std::scoped_lock lock(mutex_);
  blocks_.emplace(address, *std::move(block));
  return address;
}

void DeviceHeap::free(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  blocks_.erase(address);
}

Status DeviceHeap::reset() {
  const std::scoped_lock lock(mutex_);
  if (blocks_.empty()) return {};
  TRY(books_ ? clear(*books_) : Status());
  blocks_.clear();
  return {};
}

}  // namespace coxa
