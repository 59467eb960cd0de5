// A shared library built for a GPU that is not there. It starts the runtime before main().
#include "library/foreign.h"

#include <hip/hip_runtime.h>

__global__ void foreign_kernel() {}

namespace {

int early_count = 0;

[[gnu::constructor(101)]] void count_early() { (void)hipGetDeviceCount(&early_count); }

}  // namespace

int devices_seen_early() { return early_count; }

hipError_t launch_foreign_kernel() {
  foreign_kernel<<<1, 1>>>();
  return hipGetLastError();
}
