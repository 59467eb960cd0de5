// count RUNTIME ROCR CODE_OBJECT: counts what hardware would charge a HIP runtime for, in steady runs of work.
#include <string>
#include <utility>

#include "client.h"
#include "support/counts.h"

namespace {

constexpr size_t kCopyBytes = 4 << 20;  // every runtime gives this much to a copy engine

// The same run goes first uncounted, to leave out whatever is set up once. Each ends by synchronising.
template <class Step>
void count_run(const char* name, int steps, Step step) {
  const auto run = [&] {
    for (int index = 0; index < steps; ++index) step();
    finish();
  };
  run();
  const GpuCounts before = gpu_counts();
  run();
  const GpuCounts counts = gpu_counts() - before;
  require(counts.dispatches >= static_cast<uint64_t>(steps), "count on a software GPU");
  for (const auto& [what, value] :
       {std::pair("acquires", counts.system_acquires), std::pair("releases", counts.system_releases),
        std::pair("interrupts", counts.interrupts), std::pair("wake-ups", counts.host_wakeups)}) {
    print_samples(std::string(name) + ":" + what, {static_cast<double>(value)});
  }
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 4, "usage: count RUNTIME ROCR CODE_OBJECT");
  code_object = read_file(argv[3]);
  start_runtime(argv[1], argv[2]);
  print_version();
  void* pinned = nullptr;
  HIP(hipMalloc, &out, kCopyBytes);
  HIP(hipMalloc, &in, kCopyBytes);
  HIP(hipHostMalloc, &pinned, kCopyBytes, hipHostMallocDefault);

  count_run("kernels", 1000, [] { launch(stream); });
  count_run("copy-out", 200, [&] {
    launch(stream);
    HIP(hipMemcpyAsync, pinned, out, kCopyBytes, hipMemcpyDeviceToHost, stream);
  });
  count_run("copy-in", 200, [&] {
    launch(stream);
    HIP(hipMemcpyAsync, in, pinned, kCopyBytes, hipMemcpyHostToDevice, stream);
  });
  Graph chain, branches;
  chain.extend(100);
  branches.fork_and_join();
  count_run("chain", 200, [executable = chain.instantiate()] { launch_graph(executable); });
  count_run("fork-join", 200, [executable = branches.instantiate()] { launch_graph(executable); });
  std::fflush(stdout);
  std::_Exit(0);
}
