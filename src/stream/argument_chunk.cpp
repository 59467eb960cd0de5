#include "stream/argument_chunk.h"

#include "stream/state.h"

namespace coxa {

Result<Ref<ArgumentChunk>> ArgumentChunk::create(const Device& device, size_t bytes) {
  Pool& pool = device.state<StreamState>().argument_chunks;
  const size_t rank = std::lower_bound(kSizes.begin(), kSizes.end() - 1, bytes) - kSizes.begin();
  const size_t size = kSizes[rank];
  const bool is_largest = size == kSizes.back();
  {
    const std::scoped_lock guard(pool.lock);
    if (ArgumentChunk*& list = pool.free[rank + (is_largest && !pool.free[rank])]) {
      pool.free_buffers -= list->buffer_.has_value();
      return Ref(std::exchange(list, list->next_free_));
    }
  }
  std::unique_ptr<ArgumentChunk> chunk(new ArgumentChunk(pool, rank));
  if (is_largest) {
    ArgumentMemory::Piece piece = TRY(device.state<StreamState>().argument_memory.take(device, size));
    chunk->data_ = piece.data;
    if (piece.buffer) chunk->buffer_.emplace(*std::move(piece.buffer));
    chunk->rank_ += chunk->buffer_.has_value();
  } else {
    chunk->block_ = TRY(ArgumentBlock::allocate(device, size, 1));
    chunk->data_ = chunk->block_.data();
  }
  return Ref(chunk.release());
}

void ArgumentChunk::dispose() {
  constexpr size_t kMaxFreeBuffers = 16;
  used_ = 0;
  if (const std::scoped_lock guard(pool_.lock); !buffer_ || pool_.free_buffers < kMaxFreeBuffers) {
    pool_.free_buffers += buffer_.has_value();
    next_free_ = std::exchange(pool_.free[rank_], this);
    return;
  }
  delete this;
}

}  // namespace coxa
