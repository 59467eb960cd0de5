// A shared library with 16 MiB of device code.
#include <hip/hip_runtime.h>

namespace {

__managed__ int result;

// It is destroyed after the compiler's hook has unregistered this library.
const struct LateUser {
  ~LateUser() { result = 0; }
} late_user;

}  // namespace

__device__ int table[4 << 20] = {7};

__global__ void look_up() { result += table[0]++; }

extern "C" [[gnu::visibility("default")]] const void* plugin_kernel() { return reinterpret_cast<const void*>(look_up); }
extern "C" [[gnu::visibility("default")]] int plugin_result() { return result; }
