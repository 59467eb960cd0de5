// Once warm, the calls that a launch-bound program repeats make no heap allocation.
#include <catch2/generators/catch_generators.hpp>

#include "stream/kernels.h"

namespace {

thread_local size_t allocations = 0;

// Runs `call` often enough to wrap every ring, and counts the allocations that this thread makes in it.
template <class Call>
size_t steady_allocations(int calls_per_wait, Call call) {
  constexpr int kWarmUp = 40, kMeasured = 40;
  size_t counted = 0;
  for (int round = 0; round < kWarmUp + kMeasured; ++round) {
    // While warming up, the device is held back, so that the pools grow as far as any timing could make them.
    const Gate gate;
    if (round < kWarmUp) gate.hold(nullptr);
    const size_t before = allocations;
    for (int index = 0; index < calls_per_wait; ++index) call();
    if (round >= kWarmUp) counted += allocations - before;
    gate.open();
    OK(hipDeviceSynchronize());
  }
  OK(hipGetLastError());
  return counted;
}

}  // namespace

// Everything on the heap, operator new included, comes through these.
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
#define COUNTED [[gnu::visibility("default")]]
COUNTED void* malloc(size_t size) noexcept { return ++allocations, __libc_malloc(size); }
COUNTED void* calloc(size_t count, size_t size) noexcept { return ++allocations, __libc_calloc(count, size); }
COUNTED void* realloc(void* old, size_t size) noexcept { return ++allocations, __libc_realloc(old, size); }
COUNTED void* aligned_alloc(size_t unit, size_t size) noexcept { return ++allocations, __libc_memalign(unit, size); }
}

TEST_CASE("the count sees the runtime's allocations") {
  CHECK(steady_allocations(1, [] { const OwnedStream stream; }) > 0);
}

TEST_CASE("a launch allocates nothing") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream stream;
  CHECK(steady_allocations(300, [&] { add_one<<<1, 1, 0, stream>>>(counter.data()); }) == 0);
  CHECK(counter.read()[0] == 80 * 300);
}

TEST_CASE("an event record allocates nothing") {
  const OwnedStream stream;
  const OwnedEvent event;
  CHECK(steady_allocations(300, [&] { (void)hipEventRecord(event, stream); }) == 0);
}

TEST_CASE("setting every node of a conditional body copies the body only once, for the launch that is queued") {
  constexpr size_t kNodes = 500;
  const DeviceArray<unsigned> counters(2);
  unsigned* counter = counters.data();
  void* arguments[] = {&counter};
  const hipKernelNodeParams launch = {.func = reinterpret_cast<void*>(add_one), .kernelParams = arguments};
  hipGraph_t graph = nullptr;
  hipGraphNode_t branch = nullptr;
  hipGraphNodeParams params = {.type = hipGraphNodeTypeConditional, .conditional = {0, hipGraphCondTypeIf, 1}};
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphConditionalHandleCreate(&params.conditional.handle, graph, 1, hipGraphCondAssignDefault));
  OK(hipGraphAddNode(&branch, graph, nullptr, 0, &params));
  const auto chain_in = [&](hipGraph_t owner) {
    std::vector<hipGraphNode_t> nodes(kNodes);
    for (size_t index = 0; index < kNodes; ++index)
      OK(hipGraphAddKernelNode(&nodes[index], owner, index ? &nodes[index - 1] : &branch, index || owner == graph,
                               &launch));
    return nodes;
  };
  const std::vector outside = chain_in(graph), inside = chain_in(params.conditional.phGraph_out[0]);
  hipGraphExec_t executable = nullptr;
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  const auto allocations_to_set = [&](const std::vector<hipGraphNode_t>& nodes) {
    const size_t before = allocations;
    for (hipGraphNode_t node : nodes) (void)hipGraphExecKernelNodeSetParams(executable, node, &launch);
    return allocations - before;
  };
  const Gate gate;
  gate.hold(nullptr);
  OK(hipGraphLaunch(executable, nullptr));
  ++counter;
  const size_t plain = allocations_to_set(outside);
  CHECK(allocations_to_set(inside) < plain + kNodes / 10);
  OK(hipGraphLaunch(executable, nullptr));
  gate.open();
  CHECK(counters.read() == std::vector<unsigned>(2, 2 * kNodes));
  OK(hipGraphExecDestroy(executable));
  OK(hipGraphDestroy(graph));
}

TEST_CASE("a graph launch allocates nothing") {
  constexpr unsigned kLength = 5;
  const unsigned branches = GENERATE(1, 3);
  const DeviceArray<unsigned> counters(branches);
  const OwnedStream stream;
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  OK(hipGraphCreate(&graph, 0));
  for (unsigned* counter = counters.data(); counter != counters.data() + branches; ++counter) {
    void* arguments[] = {&counter};
    const hipKernelNodeParams launch = {.func = reinterpret_cast<void*>(add_one), .kernelParams = arguments};
    hipGraphNode_t last = nullptr;
    for (unsigned index = 0; index < kLength; ++index) {
      const hipGraphNode_t before = last;
      OK(hipGraphAddKernelNode(&last, graph, before ? &before : nullptr, before ? 1 : 0, &launch));
    }
  }
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  CHECK(steady_allocations(25, [&] { (void)hipGraphLaunch(executable, stream); }) == 0);
  CHECK(counters.read() == std::vector(branches, 80 * 25 * kLength));
  OK(hipGraphExecDestroy(executable));
  OK(hipGraphDestroy(graph));
}
