#include "stream/services/services.h"

namespace coxa {
namespace {

// As the device libraries read it.
struct GridSync {
  uint64_t multi_grid_barrier = 0;
  uint32_t grid_index = 0;
  uint32_t grid_count = 1;
  uint64_t threads_before = 0;
  uint64_t threads_in_all = 0;
  uint64_t barrier = 0;
  uint32_t blocks = 0;
};
static_assert(sizeof(GridSync) == kGridSyncBytes);

}  // namespace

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
