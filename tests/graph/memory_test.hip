// The slabs that allocation nodes share, with virtual memory and without.
#include <catch2/generators/catch_generators.hpp>
#include <deque>
#include <map>
#include <optional>
#include <random>

#include "graph/graphs.h"
#include "support/gate.h"
#include "support/machine.h"
#include "support/process.h"

namespace {

constexpr size_t kPage = 4096, kMiB = 1 << 20;

__global__ void put(int* word, int value) { *word = value; }
__global__ void gather(int* sum, const int* word) { atomicAdd(sum, *word); }

uint64_t figure(hipGraphMemAttributeType attribute) {
  uint64_t bytes = 0;
  OK(hipDeviceGetGraphMemAttribute(0, attribute, &bytes));
  return bytes;
}
uint64_t used() { return figure(hipGraphMemAttrUsedMemCurrent); }
uint64_t reserved() { return figure(hipGraphMemAttrReservedMemCurrent); }

int word_at(const int* word) {
  int value = 0;
  OK(hipMemcpy(&value, word, sizeof(int), hipMemcpyDeviceToHost));
  return value;
}

// A graph whose one allocation gets a value, and is freed there unless it is `kept`.
struct Scratch {
  Scratch(size_t size, int value, bool kept) {
    const hipGraphNode_t allocation = graph.allocate({}, block, size);
    const hipGraphNode_t written = graph.kernel({allocation}, put, block, value);
    if (!kept) graph.node(hipGraphAddMemFreeNode, {written}, block);
    executable.emplace(graph);
  }

  OwnedGraph graph;
  int* block = nullptr;
  std::optional<OwnedExecutable> executable;
};

void go_without_virtual_memory() {
  needs_machine("no-vmm");
  int supported = 1;
  OK(hipDeviceGetAttribute(&supported, hipDeviceAttributeVirtualMemoryManagementSupported, 0));
  REQUIRE(supported == 0);
}

// All the blocks are allocated at once, and each is written before any is read.
void run_many_allocations(int count, size_t size) {
  const DeviceArray<int> total(1);
  const OwnedStream stream;
  put<<<1, 1, 0, stream>>>(total.data(), 0);
  OK(hipStreamSynchronize(stream));
  const int descriptors = open_descriptors(), mappings = memory_mappings();
  {
    const OwnedGraph graph = capture(stream, [&] {
      std::vector<int*> blocks(count);
      for (int index = 0; index < count; ++index) {
        OK(hipMallocAsync(&blocks[index], size, stream));
        put<<<1, 1, 0, stream>>>(blocks[index], index);
      }
      for (int* block : blocks) {
        gather<<<1, 1, 0, stream>>>(total.data(), block);
        OK(hipFreeAsync(block, stream));
      }
    });
    const OwnedExecutable executable(graph);
    executable.run(stream);
    CHECK(total.read()[0] == count * (count - 1) / 2);
    CHECK(open_descriptors() - descriptors < 80);
    CHECK(memory_mappings() - mappings < 160);
    CHECK(figure(hipGraphMemAttrUsedMemHigh) >= count * size);
    CHECK(reserved() < std::max(size, kPage) * count * 9 / 8 + 2 * kMiB);
  }
  OK(hipDeviceSynchronize());
  CHECK(used() == 0);
  CHECK(reserved() == 0);
}

}  // namespace

TEST_CASE("a graph's many small allocations take few descriptors and mappings") { run_many_allocations(2000, 1024); }
TEST_CASE("a graph's many larger allocations take few descriptors and mappings") {
  run_many_allocations(240, 2 * kMiB);
}
TEST_CASE("a graph's many allocations work without virtual memory") {
  go_without_virtual_memory();
  run_many_allocations(2000, 1024);
}

TEST_CASE("the small allocations of many graphs share a slab") {
  std::deque<Scratch> graphs;
  for (int index = 0; index < 300; ++index) graphs.emplace_back(100, index, true).executable->run();
  CHECK(used() == 300 * kPage);
  CHECK(reserved() == 2 * kMiB);
  for (int index = 0; const Scratch& each : graphs) {
    REQUIRE(word_at(each.block) == index++);
    OK(hipFree(each.block));
  }
  graphs.clear();
  CHECK(reserved() == 0);
}

TEST_CASE("a slab keeps its memory while any of its blocks is allocated or in use") {
  const Scratch kept(100, 1, true), passing(100, 2, false), large(8 * kMiB, 3, false);
  const Gate gate;
  kept.executable->run();
  passing.executable->run();
  large.executable->run();
  CHECK(reserved() == 10 * kMiB);
  OK(hipDeviceGraphMemTrim(0));
  CHECK(reserved() == 2 * kMiB);
  CHECK(word_at(kept.block) == 1);
  OK(hipFree(kept.block));

  gate.hold(nullptr);
  OK(hipGraphLaunch(*passing.executable, nullptr));
  OK(hipDeviceGraphMemTrim(0));
  CHECK(reserved() == 2 * kMiB);
  gate.open();
  OK(hipDeviceSynchronize());
  const Scratch same_size(2 * kMiB, 4, false);
  large.executable->run();
  CHECK(reserved() == 10 * kMiB);
  same_size.executable->run();  // it takes the idle slab's memory
  CHECK(reserved() == 10 * kMiB);
  kept.executable->run();
  CHECK(word_at(kept.block) == 1);
  OK(hipFree(kept.block));
}

TEST_CASE("blocks never overlap, and the room of those that have gone is joined and used again") {
  std::mt19937 random(1);
  std::map<char*, std::pair<size_t, std::unique_ptr<OwnedGraph>>> live;
  const auto allocate = [&](size_t size) {
    auto graph = std::make_unique<OwnedGraph>();
    char* block = nullptr;
    graph->allocate({}, block, size);
    const auto after = live.lower_bound(block);
    REQUIRE((after == live.end() || block + size <= after->first));
    REQUIRE((after == live.begin() || std::prev(after)->first + std::prev(after)->second.first <= block));
    live[block] = {size, std::move(graph)};
    return block;
  };
  const OwnedGraph anchor;
  char* first = nullptr;
  anchor.allocate({}, first, kPage);
  for (int step = 0; step < 2000; ++step) {
    allocate(1 + random() % (40 * kPage));
    if (live.size() > 50) live.erase(std::next(live.begin(), random() % live.size()));
  }
  live.clear();
  CHECK(allocate(2 * kMiB - kPage) == first + kPage);
}

TEST_CASE("without virtual memory, a block has its memory for as long as it lasts") {
  go_without_virtual_memory();
  size_t free_before = 0, free_after = 0, total = 0;
  Scratch(100, 0, false).executable->run();
  word_at(DeviceArray<int>(1).data());  // the code of both kernels takes memory too
  OK(hipMemGetInfo(&free_before, &total));
  {
    const Scratch kept(64 * kMiB, 5, true);
    CHECK(reserved() == 64 * kMiB);
    for (int launch = 0; launch < 2; ++launch) {
      OK(hipGraphUpload(*kept.executable, nullptr));
      kept.executable->run();
      CHECK(used() == 64 * kMiB);
      CHECK(word_at(kept.block) == 5);
      OK(hipFree(kept.block));
      OK(hipDeviceGraphMemTrim(0));
      CHECK(used() == 0);
      CHECK(reserved() == 64 * kMiB);
    }
    hipMemAllocNodeParams params = {.bytesize = total - kMiB};
    params.poolProps = {.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}};
    hipGraphNode_t node = nullptr;
    CHECK(hipGraphAddMemAllocNode(&node, OwnedGraph(), nullptr, 0, &params) == hipErrorOutOfMemory);
  }
  CHECK(reserved() == 0);
  OK(hipMemGetInfo(&free_after, &total));
  CHECK(free_after == free_before);
}

namespace {

void share_with_a_peer() {
  const OwnedGraph graph;
  int* own = nullptr;
  graph.allocate({}, own, sizeof(int));
  const hipMemAccessDesc access = {{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtReadWrite};
  hipMemAllocNodeParams params = {.accessDescs = &access, .accessDescCount = 1, .bytesize = sizeof(int)};
  params.poolProps = {.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}};
  const hipGraphNode_t allocation = graph.node(hipGraphAddMemAllocNode, {}, &params);
  int* const shared = static_cast<int*>(params.dptr);
  OK(hipSetDevice(1));
  graph.kernel({allocation}, put, shared, 6);
  OK(hipSetDevice(0));
  OwnedExecutable(graph).run();
  CHECK(word_at(shared) == 6);
  CHECK(reserved() == 4 * kMiB);
  OK(hipFree(own));
  OK(hipFree(shared));
}

}  // namespace

TEST_CASE("a block that a peer may use shares no slab with one that it may not") {
  needs_machine("peers");
  share_with_a_peer();
}
TEST_CASE("a peer can use a block without virtual memory") {
  needs_machine("peers");
  go_without_virtual_memory();
  share_with_a_peer();
}

TEST_CASE("a freed allocation counts as used until a trim, and the high-water mark is of what was allocated at once") {
  const Scratch larger(8 * kMiB, 1, false), smaller(4 * kMiB, 2, false), kept(100, 3, true), passing(100, 4, false);
  CHECK(used() == 0);
  for (const Scratch* each : {&larger, &smaller, &larger, &kept, &passing}) each->executable->run();
  CHECK(used() == 12 * kMiB + 2 * kPage);
  CHECK(figure(hipGraphMemAttrUsedMemHigh) == 8 * kMiB);
  OK(hipDeviceGraphMemTrim(0));
  CHECK(used() == kPage);
  OK(hipFree(kept.block));
  CHECK(used() == kPage);
  OK(hipDeviceGraphMemTrim(0));
  CHECK(used() == 0);
}

TEST_CASE("an allocation has a free node in its own graph or in others, and not in both") {
  OwnedGraph owner, first, second;
  int *inside = nullptr, *outside = nullptr;
  const hipGraphNode_t both[] = {owner.allocate({}, inside, 64), owner.allocate({}, outside, 64)};
  owner.node(hipGraphAddMemFreeNode, {both[0]}, inside);
  first.node(hipGraphAddMemFreeNode, {}, outside);
  second.node(hipGraphAddMemFreeNode, {}, outside);
  hipGraphNode_t refused = nullptr;
  CHECK(hipGraphAddMemFreeNode(&refused, first, nullptr, 0, inside) == hipErrorInvalidValue);
  CHECK(hipGraphAddMemFreeNode(&refused, owner, &both[1], 1, outside) == hipErrorInvalidValue);
}
