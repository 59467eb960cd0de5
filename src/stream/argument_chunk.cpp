#include "stream/argument_chunk.h"

#include <vector>

#include "base/spin_lock.h"

namespace coxa {

struct ArgumentChunk::Pool {
  static constexpr size_t kMaxFree = 128;
  explicit Pool(const Device&) { free.reserve(kMaxFree); }

  SpinLock lock;
  std::vector<ArgumentChunk*> free;
};

Result<Ref<ArgumentChunk>> ArgumentChunk::create(const Device& device) {
  Pool& pool = per_device<Pool>(device);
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
  Pool& pool = per_device<Pool>(device_);
  if (const std::scoped_lock guard(pool.lock); pool.free.size() < Pool::kMaxFree) return pool.free.push_back(this);
  delete this;
}

}  // namespace coxa
