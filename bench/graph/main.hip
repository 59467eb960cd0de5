// Times graph replay against plain launches, and the cost per node of large graphs against that of small ones.
// It fails if a kernel's count is wrong. docs/graphs.md explains the tables.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <random>
#include <vector>

#include "check.h"

namespace {

__global__ void increment(unsigned* count) { atomicAdd(count, 1); }

hipStream_t stream = nullptr;
unsigned* count = nullptr;

double microseconds() {
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
}

template <class Action>
double time_of(Action action) {
  const double start = microseconds();
  action();
  return microseconds() - start;
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void expect_count(unsigned expected) {
  unsigned counted = 0;
  CHECK(hipMemcpy(&counted, count, sizeof counted, hipMemcpyDeviceToHost));
  CHECK(hipMemset(count, 0, sizeof counted));
  if (counted == expected) return;
  std::fprintf(stderr, "%u kernels ran, not %u\n", counted, expected);
  std::exit(1);
}

// The time that `enqueue` takes to return, and the time until its work is done.
template <class Enqueue>
std::array<double, 2> time_work(Enqueue enqueue) {
  const double call = time_of(enqueue);
  return {call, call + time_of([] { CHECK(hipStreamSynchronize(stream)); })};
}

void compare_replay(int length) {
  const auto launch_each = [&] {
    for (int index = 0; index < length; ++index) increment<<<1, 1, 0, stream>>>(count);
  };
  hipGraph_t graph = nullptr;
  hipGraphExec_t exec = nullptr;
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  launch_each();
  CHECK(hipStreamEndCapture(stream, &graph));
  CHECK(hipGraphInstantiateWithFlags(&exec, graph, 0));

  const int rounds = std::min(2001, 101'000 / length);
  std::array<std::vector<double>, 2> plain, replay;
  for (int round = 0; round < rounds; ++round) {
    const std::array first = time_work(launch_each), second = time_work([&] { CHECK(hipGraphLaunch(exec, stream)); });
    for (const int figure : {0, 1}) {
      plain[figure].push_back(first[figure]);
      replay[figure].push_back(second[figure]);
    }
  }
  expect_count(2 * rounds * length);
  std::printf("| %d |", length);
  for (const int figure : {0, 1}) {
    const double each = median(plain[figure]), whole = median(replay[figure]);
    std::printf(" %.2f | %.2f | %.2f |", each, whole, whole / each);
  }
  std::printf("\n");
  CHECK(hipGraphExecDestroy(exec));
  CHECK(hipGraphDestroy(graph));
}

// For each node, the earlier ones that it depends on.
using Shape = std::vector<std::vector<int>>;

Shape chain(int size) {
  Shape shape(size);
  for (int node = 1; node < size; ++node) shape[node] = {node - 1};
  return shape;
}

// One root, one sink, and all the rest side by side between them.
Shape fan(int size) {
  Shape shape(size);
  for (int node = 1; node < size - 1; ++node) {
    shape[node] = {0};
    shape.back().push_back(node);
  }
  return shape;
}

// Up to three dependencies each, from anywhere before.
Shape tangle(int size) {
  std::mt19937 random(1);
  Shape shape(size);
  for (int node = 1; node < size; ++node) {
    for (int draw = 0; draw < 3; ++draw) {
      const int earlier = static_cast<int>(random() % node);
      if (std::ranges::count(shape[node], earlier) == 0) shape[node].push_back(earlier);
    }
  }
  return shape;
}

hipGraph_t build(const Shape& shape) {
  void* arguments[] = {&count};
  const hipKernelNodeParams params = {
      .blockDim = 1, .func = reinterpret_cast<void*>(increment), .gridDim = 1, .kernelParams = arguments};
  hipGraph_t graph = nullptr;
  CHECK(hipGraphCreate(&graph, 0));
  std::vector<hipGraphNode_t> nodes(shape.size()), after;
  for (size_t node = 0; node < shape.size(); ++node) {
    after.clear();
    for (const int earlier : shape[node]) after.push_back(nodes[earlier]);
    CHECK(hipGraphAddKernelNode(&nodes[node], graph, after.data(), after.size(), &params));
  }
  return graph;
}

constexpr std::array kPhases = {"build", "clone", "instantiate", "launch", "launch and finish"};
using Costs = std::array<double, kPhases.size()>;

// Nanoseconds for each node, over `copies` graphs that go through each phase together.
Costs cost_per_node(const Shape& shape, int copies) {
  std::vector<hipGraph_t> graphs(copies), clones(copies);
  std::vector<hipGraphExec_t> execs(copies);
  Costs costs = {};
  for (hipGraph_t& graph : graphs) costs[0] += time_of([&] { graph = build(shape); });
  for (int copy = 0; copy < copies; ++copy)
    costs[1] += time_of([&] { CHECK(hipGraphClone(&clones[copy], graphs[copy])); });
  for (int copy = 0; copy < copies; ++copy) {
    costs[2] += time_of([&] { CHECK(hipGraphInstantiateWithFlags(&execs[copy], clones[copy], 0)); });
  }
  for (const hipGraphExec_t exec : execs) {
    const auto [call, whole] = time_work([&] { CHECK(hipGraphLaunch(exec, stream)); });
    costs[3] += call;
    costs[4] += whole;
  }
  expect_count(copies * shape.size());
  for (int copy = 0; copy < copies; ++copy) {
    CHECK(hipGraphExecDestroy(execs[copy]));
    CHECK(hipGraphDestroy(clones[copy]));
    CHECK(hipGraphDestroy(graphs[copy]));
  }
  for (double& cost : costs) cost *= 1e3 / static_cast<double>(copies * shape.size());
  return costs;
}

// Both sizes handle as many nodes in all, so that they have the same help from the processor's caches.
void compare_sizes(const char* name, Shape (*make)(int)) {
  constexpr int kSmall = 1000, kLarge = 100'000, kRounds = 5;
  const Shape small = make(kSmall), large = make(kLarge);
  std::array<std::vector<double>, kPhases.size()> of_small, of_large;
  for (int round = 0; round < kRounds; ++round) {
    const Costs first = cost_per_node(small, kLarge / kSmall), second = cost_per_node(large, 1);
    for (size_t phase = 0; phase < kPhases.size(); ++phase) {
      of_small[phase].push_back(first[phase]);
      of_large[phase].push_back(second[phase]);
    }
  }
  for (size_t phase = 0; phase < kPhases.size(); ++phase) {
    const double base = median(of_small[phase]), scaled = median(of_large[phase]);
    std::printf("| %s | %s | %.1f | %.1f | %.2f |\n", name, kPhases[phase], base, scaled, scaled / base);
  }
}

}  // namespace

int main() {
  CHECK(hipStreamCreate(&stream));
  CHECK(hipMalloc(&count, sizeof *count));
  CHECK(hipMemset(count, 0, sizeof *count));

  std::printf("| Kernels | Launch calls, us | Graph call | Ratio | Launches done, us | Graph done | Ratio |\n");
  std::printf("|---|---|---|---|---|---|---|\n");
  for (const int length : {1, 100, 1000}) compare_replay(length);

  std::printf("\n| Shape | Phase | 1,000 nodes, ns a node | 100,000 nodes | Ratio |\n|---|---|---|---|---|\n");
  compare_sizes("chain", chain);
  compare_sizes("fan", fan);
  compare_sizes("random", tangle);
}
