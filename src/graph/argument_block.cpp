#include "graph/argument_block.h"

#include "graph/state.h"

namespace coxa::graph {

std::byte* ArgumentBlock::Shelf::take() {
  const std::scoped_lock guard(lock);
  if (spare.empty()) return nullptr;
  std::byte* block = spare.back();
  spare.pop_back();
  return block;
}

Status ArgumentBlock::Shelf::restock(const Device& device, size_t size) {
  hsa::Buffer slab = TRY(hsa::Buffer::allocate_for_arguments(device, std::max(size, 128 * kKiB)));
  const std::scoped_lock guard(lock);
  const size_t count = slab.size() / size;
  // With room for every block, giving one back never allocates.
  spare.reserve(std::bit_ceil((slabs.size() + 1) * count));
  const hsa::Buffer& kept = slabs.emplace_back(std::move(slab));
  for (size_t index = count; index > 0; --index) spare.push_back(kept.data() + (index - 1) * size);
  return {};
}

Result<ArgumentBlock> ArgumentBlock::allocate(const Device& device, size_t size, size_t alignment) {
  const size_t rounded = size > kLargestFine || alignment > kLine ? std::bit_ceil(std::max(size, alignment))
                                                                  : align_up(std::max<size_t>(size, 1), kLine);
  const size_t index = rounded <= kLargestFine ? rounded / kLine : kLargestFine / kLine + std::bit_width(rounded);
  ArgumentBlock block;
  block.shelf_ = &device.state<GraphState>().argument_shelves[index];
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
