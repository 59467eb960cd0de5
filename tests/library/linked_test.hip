// Device code that is linked into the program or its libraries, and its variables.
#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include "library/foreign.h"
#include "library/images.h"
#include "support/output.h"
#include "support/paths.h"
#include "support/process.h"

__device__ int counter = 5;
__constant__ int steps[2] = {1, 2};
__managed__ int total = 100;
static __device__ int private_counter = 50;

namespace {

__global__ void count() {
  counter += steps[0];
  total += steps[1];
  ++private_counter;
}

void count_on(int device) {
  OK(hipSetDevice(device));
  count<<<1, 1>>>();
  OK(hipGetLastError());
  OK(hipDeviceSynchronize());
}

int value_of(const int& symbol) {
  int value = 0;
  OK(hipMemcpyFromSymbol(&value, symbol, sizeof(value)));
  return value;
}

// Once armed, it uses the device as the program exits, after the compiler's hook has unregistered this file.
struct LateUser {
  ~LateUser() {
    if (!armed) return;
    const int before = total;
    count<<<1, 1>>>();
    if (hipGetLastError() != hipSuccess || hipDeviceSynchronize() != hipSuccess || total != before + 2) _exit(1);
  }
  bool armed = false;
} late_user;

struct Plugin {
  Plugin() { REQUIRE(handle); }
  ~Plugin() { dlclose(handle); }
  template <class Result>
  Result call(const char* name) const {
    return reinterpret_cast<Result (*)()>(dlsym(handle, name))();
  }

  void* const handle = dlopen(beside_program("liblibrary_plugin.so").c_str(), RTLD_NOW);
};

size_t free_memory() {
  size_t free = 0, all = 0;
  OK(hipMemGetInfo(&free, &all));
  return free;
}

}  // namespace

TEST_CASE("Each device has its own variables, and all share a managed one") {
  CHECK(total == 100);
  total = 200;
  const int step = 10;
  OK(hipMemcpyToSymbol(steps, &step, sizeof(step)));
  count_on(kGfx942);
  CHECK(value_of(counter) == 15);
  CHECK(value_of(private_counter) == 51);
  count_on(kGfx1100);
  CHECK(value_of(counter) == 6);
  CHECK(total == 204);
  CHECK(value_of(total) == 204);

  void* address = nullptr;
  size_t size = 0;
  OK(hipGetSymbolAddress(&address, counter));
  CHECK(read_int(address) == 6);
  CHECK(hipFree(address) == hipErrorInvalidValue);
  OK(hipGetSymbolAddress(&address, total));
  CHECK(address == &total);
  OK(hipGetSymbolSize(&size, steps));
  CHECK(size == 8);
  CHECK(hipGetSymbolSize(&size, step) == hipErrorInvalidSymbol);
  CHECK(hipMemcpyToSymbol(steps, &step, sizeof(step), 5) == hipErrorInvalidValue);
}

TEST_CASE("Resetting a device restores its variables") {
  count_on(kGfx942);
  OK(hipDeviceReset());
  CHECK(total == 100);
  CHECK(value_of(counter) == 5);
  CHECK(value_of(private_counter) == 50);

  count_on(kGfx1100);
  count_on(kGfx942);
  OK(hipDeviceReset());
  CHECK(total == 104);  // the other device still uses it
  CHECK(value_of(counter) == 5);
  OK(hipSetDevice(kGfx1100));
  CHECK(value_of(counter) == 6);
}

TEST_CASE("A static destructor can launch a kernel and use a managed variable") {
  count_on(kGfx942);
  late_user.armed = true;
}

TEST_CASE("A library for another GPU harms only its own launches") {
  CHECK(devices_seen_early() == 3);
  hipError_t result = hipSuccess;
  const std::string said = output_of(stderr, [&] { result = launch_foreign_kernel(); });
  INFO(said);
  CHECK(result == hipErrorNoBinaryForGpu);
  for (const char* part : {"foreign_kernel()", "gfx906", "--offload-arch=gfx942"}) CHECK(said.find(part) != said.npos);
  count_on(kGfx942);
  CHECK(value_of(counter) == 6);
}

TEST_CASE("A library's device code is not touched by dlopen, and goes at dlclose") {
  constexpr long kCodeBytes = 16 << 20;
  count_on(kGfx942);
  const size_t free_before = free_memory();
  for (int round = 0; round < 2; ++round) {
    const void* kernel = nullptr;
    {
      const long resident = resident_bytes();
      const Plugin plugin;
      CHECK(resident_bytes() - resident < kCodeBytes / 4);
      CHECK(free_memory() > free_before - kCodeBytes / 4);
      kernel = plugin.call<const void*>("plugin_kernel");
      OK(hipLaunchKernel(kernel, 1, 1, nullptr));
      OK(hipLaunchKernel(kernel, 1, 1, nullptr));
      OK(hipDeviceSynchronize());
      CHECK(plugin.call<int>("plugin_result") == 7 + 8);
    }
    CHECK(hipLaunchKernel(kernel, 1, 1, nullptr) == hipErrorInvalidDeviceFunction);
    CHECK(free_memory() > free_before - kCodeBytes / 4);
  }
}
