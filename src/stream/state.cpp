#include "stream/state.h"

#include "stream/pooled_memory.h"

namespace coxa {

Status StreamState::wind_down() {
  for (const Ref<Stream>& stream : Handles<Stream>::all()) {
    if (&stream->device() == &device && Handles<Stream>::erase(stream->handle)) stream->close();
  }
  return synchronize_device(device);
}

Status StreamState::reset() {
  stack_bytes = kDefaultStackBytes;
  return heap.reset();
}

void StreamState::reclaim(size_t wanted) { reclaim_from_pools(device, wanted); }

}  // namespace coxa
