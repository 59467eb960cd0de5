#include "graph/argument_block.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/bits.h"
#include "base/spin_lock.h"
#include "hsa/buffer.h"

namespace coxa::graph {
namespace {

constexpr size_t kLine = 64;
// Sizes go up by lines to here, and by powers of two beyond.
constexpr size_t kLargestFine = kKiB;
constexpr size_t kSlabBytes = 128 * kKiB;

size_t rounded_size(size_t size, size_t alignment) {
  if (size > kLargestFine || alignment > kLine) return std::bit_ceil(std::max(size, alignment));
  return align_up(std::max<size_t>(size, 1), kLine);
}

size_t shelf_index(size_t rounded) {
  return rounded <= kLargestFine ? rounded / kLine : kLargestFine / kLine + std::bit_width(rounded);
}

}  // namespace

// The blocks of one size.
struct ArgumentBlock::Shelf {
  std::byte* take() {
    const std::scoped_lock guard(lock);
    if (spare.empty()) return nullptr;
    std::byte* block = spare.back();
    spare.pop_back();
    return block;
  }

  Status restock(const Device& device, size_t size) {
    hsa::Buffer slab = TRY(hsa::Buffer::allocate_for_arguments(device, std::max(size, kSlabBytes)));
    const std::scoped_lock guard(lock);
    const size_t count = slab.size() / size;
    // With room for every block, giving one back never allocates.
    spare.reserve(std::bit_ceil((slabs.size() + 1) * count));
    const hsa::Buffer& kept = slabs.emplace_back(std::move(slab));
    for (size_t index = count; index > 0; --index) spare.push_back(kept.data() + (index - 1) * size);
    return {};
  }

  SpinLock lock;
  std::vector<std::byte*> spare;
  std::vector<hsa::Buffer> slabs;
};

struct ArgumentBlock::Pool {
  explicit Pool(const Device&) {}
  std::array<Shelf, kLargestFine / kLine + 65> shelves;
};

Result<ArgumentBlock> ArgumentBlock::allocate(const Device& device, size_t size, size_t alignment) {
  const size_t rounded = rounded_size(size, alignment);
  ArgumentBlock block;
  block.shelf_ = &per_device<Pool>(device).shelves[shelf_index(rounded)];
  for (block.data_ = block.shelf_->take(); !block.data_; block.data_ = block.shelf_->take()) {
    TRY(block.shelf_->restock(device, rounded));
  }
  return block;
}

void ArgumentBlock::give_back() {
  const std::scoped_lock guard(shelf_->lock);
  shelf_->spare.push_back(data_);
}

}  // namespace coxa::graph
