// Each call that a typical program makes of the driver fails in turn.
#include <catch2/generators/catch_generators.hpp>
#include <string>

#include "stress/jobs.h"
#include "support/hip.h"
#include "support/output.h"
#include "support/process.h"

namespace {

enum Outcome { kRecovered, kFailedAtStart, kWrong, kRetryFailed, kLeaked };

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

// The failures may be spread over two attempts. `least_free` is what an undisturbed run leaves, and is set by one.
int run_and_retry(size_t& least_free) {
  alarm(30);
  if (hipInit(0) != hipSuccess) return kFailedAtStart;
  for (int attempt = 0; attempt < 2; ++attempt)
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
    if (said.find("injected failure") == said.npos) break;
    CAPTURE(setting, said);
    CHECK((outcome == kRecovered || outcome == kFailedAtStart));
    recovered += outcome == kRecovered;
  }
  CHECK(recovered > 0);
}
