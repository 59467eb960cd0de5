// The software GPU in a process that can start no more threads.
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>

#include "softgpu/driver/client.h"
#include "support/thread_limit.h"

namespace coxa::tests {
namespace {

bool has_loaded_compiler() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    if (line.ends_with("libcoxa-jit.so")) return true;
  return false;
}

}  // namespace

TEST_CASE("kernels run while no thread can be started, and are compiled once one can") {
  constexpr int kHotRounds = 3'000'000;  // of several instructions each
  setenv("COXA_ENGINE", "auto", 1);
  const Machine machine;
  const Queue queue(machine.gpu());
  int* rounds = machine.shared();
  int* stop = machine.shared();
  const auto packet = Kernels(machine, machine.gpu()).packet("count", {rounds, stop}, 8, 1);

  allow_new_threads(false);
  const Signal done = queue.submit(packet);
  CHECK(eventually([&] { return __atomic_load_n(rounds, __ATOMIC_RELAXED) > kHotRounds; }));
  CHECK_FALSE(has_loaded_compiler());
  allow_new_threads(true);
  CHECK(eventually(has_loaded_compiler));
  __atomic_store_n(stop, 1, __ATOMIC_RELEASE);
  CHECK(done.wait());
}

}  // namespace coxa::tests
