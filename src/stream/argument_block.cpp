#include "stream/argument_block.h"

#include "stream/state.h"

namespace coxa {
namespace {

constexpr size_t kOwnBytes = 8 * kMiB;  // the last is never given out

}  // namespace

Result<ArgumentMemory::Piece> ArgumentMemory::take(const Device& device, size_t size) {
  if (const std::scoped_lock lock(mutex_); device.takes_arguments_in_own_memory && used_ + size < kOwnBytes) {
    if (used_ == 0) {
      Result<hsa::Buffer> own = hsa::Buffer::allocate(device.pools.coarse, kOwnBytes, hsa::Buffer::executable);
      if (own.ok()) own_.emplace(*std::move(own));
    }
    used_ = own_ ? used_ + size : kOwnBytes;
    if (own_) return Piece{own_->data() + used_ - size};
  }
  const MemoryPools& pools = device.host_pools;
  hsa::Buffer buffer =
      TRY(hsa::Buffer::allocate_shared(pools.coarse ? pools.coarse : pools.uncached, size, hsa::Buffer::executable));
  return Piece{buffer.data(), std::move(buffer)};
}

void ArgumentMemory::wait_until_landed() {
  const std::scoped_lock lock(mutex_);
  if (own_) wait_until_landed(own_->data() + kOwnBytes - 1);
}

std::byte* ArgumentBlock::Shelf::take() {
  const std::scoped_lock guard(lock);
  if (spare.empty()) return nullptr;
  std::byte* block = spare.back();
  spare.pop_back();
  return block;
}

Status ArgumentBlock::Shelf::restock(const Device& device, size_t size, Caching caching) {
  const size_t bytes = std::max(size, 128 * kKiB);
  const auto take_uncached = [&]() -> Result<ArgumentMemory::Piece> {
    hsa::Buffer buffer = TRY(hsa::Buffer::allocate_shared(device.host_pools.uncached, bytes));
    return ArgumentMemory::Piece{buffer.data(), std::move(buffer)};
  };
  ArgumentMemory::Piece slab =
      TRY(caching == cached ? device.state<StreamState>().argument_memory.take(device, bytes) : take_uncached());
  const std::scoped_lock guard(lock);
  const size_t count = bytes / size;
  // With room for every block, giving one back never allocates.
  spare.reserve(std::bit_ceil((slabs.size() + 1) * count));
  std::byte* const start = slabs.emplace_back(std::move(slab)).data;
  for (size_t index = count; index > 0; --index) spare.push_back(start + (index - 1) * size);
  return {};
}

Result<ArgumentBlock> ArgumentBlock::allocate(const Device& device, size_t size, size_t alignment, Caching caching) {
  const size_t rounded = size > kLargestFine || alignment > kLine ? std::bit_ceil(std::max(size, alignment))
                                                                  : align_up(std::max<size_t>(size, 1), kLine);
  const size_t index = rounded <= kLargestFine ? rounded / kLine : kLargestFine / kLine + std::bit_width(rounded);
  ArgumentBlock block;
  block.shelf_ = &device.state<StreamState>().argument_shelves[caching][index];
  for (block.data_ = block.shelf_->take(); !block.data_; block.data_ = block.shelf_->take()) {
    TRY(block.shelf_->restock(device, rounded, caching));
  }
  return block;
}

void ArgumentBlock::give_back() {
  ++stale_cache_epoch;  // a device may have cached these contents
  const std::scoped_lock guard(shelf_->lock);
  shelf_->spare.push_back(data_);
}

}  // namespace coxa
