// The runtime over a process's life: starting, resting, faulting, forking and exiting.
//
// A case that forks first must not have used HIP, so each runs in a process of its own.
#include <atomic>
#include <cassert>
#include <catch2/generators/catch_generators.hpp>
#include <chrono>
#include <csignal>
#include <string>
#include <thread>

#include "stream/kernels.h"
#include "support/machine.h"
#include "support/output.h"
#include "support/process.h"

static __global__ void fail_in_thread_three() { assert(threadIdx.x != 3); }

namespace {

// Launches a kernel and checks its result, without Catch2, which a child or a destructor cannot use.
bool hip_works() {
  unsigned *counter = nullptr, result = 0;
  if (hipMalloc(&counter, sizeof(unsigned)) != hipSuccess || hipMemset(counter, 0, 4) != hipSuccess) return false;
  add_one<<<1, 1>>>(counter);
  const bool copied = hipMemcpy(&result, counter, sizeof(result), hipMemcpyDeviceToHost) == hipSuccess;
  return hipFree(counter) == hipSuccess && copied && result == 1;
}

// Runs `body` in a child, and gives what that wrote to standard error. The child must exit with 0.
template <class Body>
std::string errors_of_child(Body body) {
  int status = -1;
  const std::string errors = output_of(stderr, [&] { status = in_child(body); });
  INFO(errors);
  CHECK(status == 0);
  return errors;
}

bool contains(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

// Whether the wait, and every kind of call after it, gives `code`.
bool fault_sticks(hipError_t code) {
  void* block = nullptr;
  hipStream_t stream = nullptr;
  return hipDeviceSynchronize() == code && hipMalloc(&block, 4) == code && hipStreamCreate(&stream) == code &&
         hipGetLastError() == code && hipStreamQuery(nullptr) == code && !hip_works();
}

// Constructed before main(), and so destroyed after whatever the runtime makes.
struct LateUser {
  ~LateUser() {
    if (block && (hipFree(block) != hipSuccess || !hip_works())) _exit(2);
  }
  void* block = nullptr;
} late_user;

}  // namespace

TEST_CASE("a wild write is an error that sticks, and the process exits cleanly") {
  const bool null = GENERATE(true, false);
  const std::string errors = errors_of_child([&] {
    std::vector<unsigned> pageable(1);
    append_digit<<<1, 1>>>(null ? nullptr : pageable.data(), 7);
    return fault_sticks(hipErrorIllegalAddress) && pageable[0] == 0 ? 0 : 1;
  });
  CHECK(contains(errors, "append_digit"));
  CHECK(contains(errors, "thread (0, 0, 0)"));
}

TEST_CASE("a failed assertion is an error that sticks, and says where it was") {
  needs_machine("atomics");
  const std::string errors = errors_of_child([] {
    fail_in_thread_three<<<1, 8>>>();
    return fault_sticks(hipErrorLaunchFailure) ? 0 : 1;
  });
  CHECK(contains(errors, "process_test.hip"));
  CHECK(contains(errors, "threadIdx.x != 3"));
  CHECK(contains(errors, "thread (3, 0, 0)"));
}

TEST_CASE("a fault wakes a thread that waits for another stream") {
  errors_of_child([] {
    const OwnedStream held(hipStreamNonBlocking);
    const Gate gate;
    gate.hold(held);
    hipError_t waited = hipSuccess;
    std::thread waiter([&] { waited = hipStreamSynchronize(held); });
    add_one<<<1, 1>>>(nullptr);
    waiter.join();
    return waited == hipErrorIllegalAddress ? 0 : 1;
  });
}

TEST_CASE("COXA_GPU chooses the devices, or explains itself") {
  const auto count_devices = [](const char* setting, hipError_t expected_code, int expected_count) {
    return errors_of_child([=] {
      setenv("COXA_GPU", setting, 1);
      int count = 0;
      const hipError_t code = hipGetDeviceCount(&count);
      return code == expected_code && count == expected_count && hip_works() == (code == hipSuccess) ? 0 : 1;
    });
  };
  CHECK(count_devices(" GFX942 , gfx1100,Gfx90a ", hipSuccess, 3).empty());
  const std::string mistyped = count_devices("gfx924", hipErrorNoDevice, 0);
  for (const char* word : {"gfx924", "auto", "hardware", "gfx90a", "gfx942", "gfx1100"})
    CHECK(contains(mistyped, word));
  if (access("/sys/class/kfd", F_OK) == 0 || access("/dev/kfd", F_OK) == 0) return;
  CHECK(contains(count_devices("hardware", hipErrorNoDevice, 0), "no AMD driver"));
  CHECK(contains(count_devices("auto", hipSuccess, 1), "software gfx942"));
}

TEST_CASE("a short program that frees from a static destructor always exits with 0") {
  // Where a GPU is slow to start, fewer runs must do.
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(15);
  for (int run = 0; run < 200 && std::chrono::steady_clock::now() < end; ++run) {
    REQUIRE(in_child([] { return hipMalloc(&late_user.block, 100) != hipSuccess; }) == 0);
  }
}

TEST_CASE("a process can exit with work in flight") {
  CHECK(in_child([] {
          int* never = nullptr;
          if (hipHostMalloc(&never, sizeof(int), hipHostMallocCoherent) != hipSuccess) return 1;
          *never = 0;
          wait_until_set<<<4, 64>>>(never);
          return static_cast<int>(hipLaunchHostFunc(nullptr, [](void*) { _exit(3); }, nullptr));
        }) == 0);
}

TEST_CASE("a child forked before the first call can use HIP, and a later one gets errors") {
  CHECK(in_child([] { return !hip_works(); }) == 0);
  REQUIRE(hip_works());
  const std::string errors = errors_of_child([] { return hip_works() || hipDeviceSynchronize() == hipSuccess; });
  CHECK(contains(errors, "forked"));
  CHECK(hip_works());
}

TEST_CASE("the program's own signal handlers still get its faults, and never a kernel's") {
  errors_of_child([] {
    static std::atomic<bool> expected = false;
    if (!hip_works()) return 1;
    std::signal(SIGSEGV, [](int) { _exit(expected ? 0 : 2); });
    add_one<<<1, 1>>>(nullptr);
    expected = hipDeviceSynchronize() == hipErrorIllegalAddress;
    std::raise(SIGSEGV);
    return 3;
  });
}

// Processor time does not grow on a busy machine, and a thread that spins would use ten times these bounds.
TEST_CASE("no thread spins while the process rests, or waits with hipDeviceScheduleBlockingSync") {
  OK(hipSetDeviceFlags(hipDeviceScheduleBlockingSync));
  REQUIRE(hip_works());
  const double before_rest = processor_seconds();
  sleep(1);
  CHECK(processor_seconds() - before_rest < 0.1);

  const Gate gate;
  gate.hold(nullptr);
  std::thread opener([&] {
    usleep(500'000);
    gate.open();
  });
  const double before_wait = processor_seconds(CLOCK_THREAD_CPUTIME_ID);
  CHECK(hipDeviceSynchronize() == hipSuccess);
  CHECK(processor_seconds(CLOCK_THREAD_CPUTIME_ID) - before_wait < 0.05);
  opener.join();
}

TEST_CASE("threads, streams and events that come and go leave nothing behind") {
  const DeviceArray<unsigned> counter(1);
  const auto churn = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      std::thread([&] { add_one<<<1, 1, 0, hipStreamPerThread>>>(counter.data()); }).join();
      const OwnedStream stream;
      const OwnedEvent event;
      add_one<<<1, 1>>>(counter.data());
      OK(hipEventRecord(event, stream));
      if (round % 8 == 0) OK(hipDeviceSynchronize());
    }
    OK(hipDeviceSynchronize());
  };
  churn(200);
  const long memory = resident_bytes();
  const int descriptors = open_descriptors();
  churn(1000);
  CHECK(resident_bytes() - memory < 4 << 20);
  CHECK(open_descriptors() <= descriptors);
  CHECK(counter.read()[0] == 2400);
}
