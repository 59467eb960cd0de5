// Each call that a typical program makes of the driver fails in turn.
#include <execinfo.h>

#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <string>

#include "stress/jobs.h"
#include "support/hip.h"
#include "support/output.h"
#include "support/process.h"

namespace {

enum Outcome { kRecovered, kWrong, kRetryFailed, kLeaked, kCrashed };

hipError_t typical_program() {
  Cleanup cleanup;
  hipStream_t stream = nullptr;
  PASS_ON(hipStreamCreate(&stream));
  cleanup.later(hipStreamDestroy, stream);
  PASS_ON(copy_job(stream, 2 << 20));
  PASS_ON(launch_job(stream, 3));
  PASS_ON(graph_job(stream, 2));
  return module_job(stream, 7);
}

// Once the caches have been given back.
size_t free_memory() {
  size_t free = 0, total = 0;
  const bool known = hipDeviceSynchronize() == hipSuccess && hipDeviceGraphMemTrim(0) == hipSuccess &&
                     hipMemGetInfo(&free, &total) == hipSuccess;
  return known ? free : 0;
}

constexpr char kStarted[] = "started\n", kLoaded[] = "loaded\n", kRetrying[] = "retrying\n";

__global__ void first_kernel() {}

// ROCR sets up its own copy kernels when the first code object loads.
void load_first_code() {
  hipFuncAttributes attributes = {};
  for (int attempt = 0; attempt < 3; ++attempt)
    (void)hipFuncGetAttributes(&attributes, reinterpret_cast<void*>(first_kernel));
  std::fputs(kLoaded, stderr);
}

void print_stack_and_exit(int) {
  void* frames[32];
  backtrace_symbols_fd(frames, backtrace(frames, std::size(frames)), STDERR_FILENO);
  _exit(kCrashed);
}

// The failures may be spread over two attempts. `least_free` is what an undisturbed run leaves, and is set by one.
int run_and_retry(size_t& least_free) {
  for (const int signal : {SIGSEGV, SIGABRT}) std::signal(signal, print_stack_and_exit);
  alarm(30);
  if (hipInit(0) == hipSuccess) std::fputs(kStarted, stderr);
  load_first_code();
  if (typical_program() == kWrongAnswer) return kWrong;
  std::fputs(kRetrying, stderr);
  if (typical_program() == kWrongAnswer) return kWrong;
  if (typical_program() != hipSuccess) return kRetryFailed;
  if (least_free == 0) least_free = free_memory();
  return free_memory() >= least_free ? kRecovered : kLeaked;
}

}  // namespace

TEST_CASE("any driver call may fail, and the next attempt works") {
  const std::string kind = GENERATE("allocation", "mapping", "queue", "event");
  auto& least_free = shared_with_children<size_t>();
  REQUIRE(in_child([&] { return run_and_retry(least_free); }) == kRecovered);

  int recovered = 0;
  for (int call = 1;; ++call) {
    // ROCR tries a failed allocation once more by itself.
    const std::string setting = kind + ":" + std::to_string(call) + "-" + std::to_string(call + (kind == "allocation"));
    int outcome = 0;
    const std::string said = output_of(stderr, [&] {
      outcome = in_child([&] {
        setenv("COXA_INJECT", setting.c_str(), 1);
        return run_and_retry(least_free);
      });
    });
    if (said.find("injected failure") >= said.find(kRetrying)) break;
    if (!said.starts_with(kStarted)) continue;  // within hsa_init, which is ROCR's to survive
    // The one crash of ROCR's that docs/strict-mode.md lists. Any other is ours to prevent.
    const bool in_rocr = outcome == kCrashed && said.find("libhsa-runtime64") < said.find("libamdhip64");
    if (in_rocr && said.find(kLoaded) == std::string::npos) continue;
    CAPTURE(setting, said);
    CHECK(outcome == kRecovered);
    ++recovered;
  }
  CHECK(recovered > 0);
}
