// Eight threads mix every kind of job.
#include <atomic>
#include <chrono>
#include <random>
#include <thread>

#include "stress/jobs.h"
#include "support/hip.h"
#include "support/process.h"

namespace {

hipError_t random_jobs(unsigned seed, int count) {
  std::mt19937 random(seed);
  Cleanup cleanup;
  hipStream_t stream = nullptr;
  PASS_ON(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  cleanup.later(hipStreamDestroy, stream);
  for (int job = 0; job < count; ++job) {
    const int size = 1 + static_cast<int>(random() % 40);
    switch (random() % 4) {
      case 0:
        PASS_ON(copy_job(stream, size * size * size));
        break;
      case 1:
        PASS_ON(launch_job(stream, size));
        break;
      case 2:
        PASS_ON(graph_job(stream, size));
        break;
      default:
        PASS_ON(module_job(stream, size));
    }
  }
  return hipSuccess;
}

void run_round(unsigned round) {
  std::vector<hipError_t> errors(8);
  {
    std::vector<std::jthread> threads;
    for (unsigned index = 0; index < errors.size(); ++index)
      threads.emplace_back([&, index] { errors[index] = random_jobs(8 * round + index, 40); });
  }
  REQUIRE(errors == std::vector(errors.size(), hipSuccess));
  OK(hipDeviceSynchronize());
}

}  // namespace

TEST_CASE("threads that mix every kind of job get right results") {
  for (unsigned round = 0; round < 3; ++round) run_round(round);
}

TEST_CASE("ten minutes of mixed load leave memory, descriptors and threads flat", "[.soak]") {
  long bytes = 0;
  int descriptors = 0, threads = 0;
  unsigned round = 0;
  for (int minute = 1; minute <= 10; ++minute) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (std::chrono::steady_clock::now() < end) run_round(round++);
    std::printf("minute %d: %u rounds, %ld KiB resident, %d descriptors, %d threads\n", minute, round,
                resident_bytes() >> 10, open_descriptors(), live_threads());
    std::fflush(stdout);
    if (minute == 2) bytes = resident_bytes(), descriptors = open_descriptors(), threads = live_threads();
  }
  CHECK(resident_bytes() < bytes + bytes / 10);
  CHECK(open_descriptors() <= descriptors);
  CHECK(live_threads() <= threads + 1);
}
