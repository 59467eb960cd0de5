#include "stream/services/services.h"

#include "stream/services/heap.h"
#include "stream/services/hostcall.h"
#include "stream/services/printf_buffer.h"

namespace coxa {
namespace {

// As the device libraries read it.
struct GridSync {
  uint64_t multi_grid_barrier = 0;
  uint32_t grid_index = 0;
  uint32_t grid_count = 0;  // tells a kernel that its grid is not one of several
  uint64_t threads_before = 0;
  uint64_t threads_in_all = 0;
  uint64_t barrier = 0;
  uint32_t blocks = 0;
};
static_assert(sizeof(GridSync) == kGridSyncBytes);

}  // namespace

Result<uint64_t> service_address(Hidden kind, const Function& function) {
  if (kind == Hidden::heap) return per_device<DeviceHeap>(function.device).books_address();
  if (kind == Hidden::printf_buffer) return per_device<PrintfBuffer>(function.device).address();
  return hostcall_buffer(function.device);
}

void run_with_services(const Function& function, const std::function<void()>& run) {
  if (!function.info.uses(Hidden::printf_buffer)) return run();
  PrintfBuffer& buffer = per_device<PrintfBuffer>(function.device);
  const std::scoped_lock lock(buffer.turn);
  run();
  buffer.drain(function.module->metadata());
}

Status reset_services(const Device& device) { return per_device<DeviceHeap>(device).reset(); }

uint64_t write_grid_sync(const Launch& launch, std::byte* space) {
  GridSync sync = {.threads_in_all = launch.block_count() * launch.block_threads(),
                   .blocks = static_cast<uint32_t>(launch.block_count())};
  if (const MultiGrid* grids = launch.multi_grid) {
    sync.multi_grid_barrier = grids->barrier;
    sync.grid_index = grids->index;
    sync.grid_count = grids->count;
    sync.threads_before = grids->threads_before;
    sync.threads_in_all = grids->threads_in_all;
  }
  std::memcpy(space, &sync, sizeof(sync));
  return address_of(space);
}

}  // namespace coxa
