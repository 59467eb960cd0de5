#include "stream/argument_chunk.h"

#include "stream/state.h"

namespace coxa {

Result<Ref<ArgumentChunk>> ArgumentChunk::create(const Device& device) {
  Pool& pool = device.state<StreamState>().argument_chunks;
  if (const std::scoped_lock guard(pool.lock); !pool.free.empty()) {
    Ref chunk(pool.free.back());
    pool.free.pop_back();
    return chunk;
  }
  hsa::Buffer buffer = TRY(hsa::Buffer::allocate_for_arguments(device, kBytes));
  return Ref(new ArgumentChunk(device, std::move(buffer)));
}

void ArgumentChunk::dispose() {
  used_ = 0;
  Pool& pool = device_.state<StreamState>().argument_chunks;
  if (const std::scoped_lock guard(pool.lock); pool.free.size() < Pool::kMaxFree) return pool.free.push_back(this);
  delete this;
}

}  // namespace coxa
