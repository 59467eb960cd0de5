// measure RUNTIME ROCR CODE_OBJECT [WORKLOAD...]: loads a HIP runtime by its path, and times its calls.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <optional>
#include <random>
#include <thread>

#include "client.h"

namespace {

using Samples = std::vector<double>;

constexpr int kBatch = 500, kChain = 1000;
constexpr size_t kBlockBytes = 4096, kCopyBytes = 64;

double peak_resident_bytes() {
  std::FILE* status = std::fopen("/proc/self/status", "r");
  require(status, "read this process's status");
  double kibibytes = 0;
  for (std::array<char, 256> line; std::fgets(line.data(), line.size(), status);) {
    if (std::strncmp(line.data(), "VmHWM:", 6) == 0) kibibytes = std::strtod(line.data() + 6, nullptr);
  }
  std::fclose(status);
  return kibibytes * 1024;
}

void nothing() {}

void start(const char* path, const char* rocr) {
  const double start = nanoseconds_now();
  start_runtime(path, rocr);
  print_samples("start", {nanoseconds_now() - start});
  print_samples("memory", {peak_resident_bytes()});
}

// Launches and events

Samples enqueue() {
  return sample_each(kBatch, [] { launch(stream); }, finish);
}

Samples round_trip() {
  return sample_each(20, [] { launch(stream), finish(); }, nothing);
}

Samples two_threads() {
  std::atomic<bool> measuring = true, started = false;
  std::thread other([&] {
    const hipStream_t own = new_stream();
    while (measuring) {
      for (int index = 0; index < kBatch; ++index) launch(own);
      HIP(hipStreamSynchronize, own);
      started = true;
    }
    HIP(hipStreamDestroy, own);
  });
  while (!started) std::this_thread::yield();
  Samples samples = enqueue();
  measuring = false;
  other.join();
  return samples;
}

Samples event_record() {
  hipEvent_t event = nullptr;
  HIP(hipEventCreate, &event);
  Samples samples = sample_each(kBatch, [&] { HIP(hipEventRecord, event, stream); }, finish);
  HIP(hipEventDestroy, event);
  return samples;
}

// Two streams take turns, so that every edge is one that the device must wait at.
Samples event_edge() {
  std::array streams = {stream, new_stream()};
  hipEvent_t event = nullptr;
  HIP(hipEventCreateWithFlags, &event, hipEventDisableTiming);
  const auto edge = [&] {
    launch(streams[0]);
    HIP(hipEventRecord, event, streams[0]);
    HIP(hipStreamWaitEvent, streams[1], event, 0);
    std::swap(streams[0], streams[1]);
  };
  Samples samples = sample_each(100, edge, [] { HIP(hipDeviceSynchronize); });
  HIP(hipEventDestroy, event);
  HIP(hipStreamDestroy, streams[1]);
  return samples;
}

// A runtime may put off making a stream's queue until it is used.
Samples stream_life() {
  const auto life = [] {
    const hipStream_t own = new_stream();
    launch(own);
    HIP(hipStreamSynchronize, own);
    HIP(hipStreamDestroy, own);
  };
  return sample_each(20, life, nothing);
}

Samples module_life() {
  const auto load = [] {
    hipModule_t module = nullptr;
    hipFunction_t function = nullptr;
    HIP(hipModuleLoadData, &module, code_object.data());
    HIP(hipModuleGetFunction, &function, module, "scale");
    HIP(hipModuleUnload, module);
  };
  return sample_each(2, load, nothing);
}

// Graphs

// Times `call` on an executable of the graph, whose launches end before the next sample.
template <class Call>
Samples sample_executable(const Graph& graph, Call call) {
  const hipGraphExec_t executable = graph.instantiate();
  Samples samples = sample(1, [&] { call(executable); }, finish);
  HIP(hipGraphExecDestroy, executable);
  return samples;
}

Samples chain_build() {
  std::optional<Graph> chain;
  return sample(1, [&] { chain.emplace().extend(kChain); }, [&] { chain.reset(); });
}

Samples chain_instantiate() {
  Graph chain;
  chain.extend(kChain);
  hipGraphExec_t executable = nullptr;
  return sample(1, [&] { executable = chain.instantiate(); }, [&] { HIP(hipGraphExecDestroy, executable); });
}

Samples chain_launch() {
  Graph chain;
  chain.extend(kChain);
  return sample_executable(chain, launch_graph);
}

Samples fork_join_launch() {
  Graph graph;
  graph.fork_and_join();
  return sample_executable(graph, launch_graph);
}

// Changes one node's arguments in a chain of 100, and launches it.
Samples node_update() {
  Graph chain;
  chain.extend(100);
  return sample_executable(chain, [&](hipGraphExec_t executable) {
    const hipKernelNodeParams parameters = node_parameters();
    ++count;
    HIP(hipGraphExecKernelNodeSetParams, executable, chain.last, &parameters);
    launch_graph(executable);
  });
}

// Changes every node's, from another graph.
Samples graph_update() {
  std::array<Graph, 2> chains;
  for (Graph& chain : chains) ++count, chain.extend(100);
  size_t turn = 0;
  return sample_executable(chains[0], [&](hipGraphExec_t executable) {
    hipGraphNode_t culprit = nullptr;
    hipGraphExecUpdateResult result = {};
    HIP(hipGraphExecUpdate, executable, chains[++turn % 2].graph, &culprit, &result);
    launch_graph(executable);
  });
}

// Memory

void* new_block() {
  void* block = nullptr;
  HIP(hipMalloc, &block, kBlockBytes);
  return block;
}

Samples allocation() {
  return sample_each(kBatch, [] { HIP(hipFree, new_block()); }, nothing);
}

Samples pool_allocation() {
  const auto pair = [] {
    void* block = nullptr;
    HIP(hipMallocAsync, &block, kBlockBytes, stream);
    HIP(hipFreeAsync, block, stream);
  };
  return sample_each(kBatch, pair, finish);
}

Samples pointer_query() {
  std::vector<void*> blocks(10'000);
  std::ranges::generate(blocks, new_block);
  std::ranges::shuffle(blocks, std::minstd_rand(1));
  size_t next = 0;
  const auto query = [&] {
    hipPointerAttribute_t attributes;
    HIP(hipPointerGetAttributes, &attributes, static_cast<char*>(blocks[next++ % blocks.size()]) + 100);
  };
  Samples samples = sample_each(kBatch, query, nothing);
  for (void* block : blocks) HIP(hipFree, block);
  return samples;
}

template <hipMemcpyKind kKind>
Samples blocking_copy() {
  std::array<char, kCopyBytes> host = {};
  void *to = kKind == hipMemcpyHostToDevice ? out : host.data(), *from = to == out ? host.data() : in;
  return sample_each(10, [&] { HIP(hipMemcpy, to, from, kCopyBytes, kKind); }, nothing);
}

Samples queued_copy() {
  return sample_each(100, [] { HIP(hipMemcpyAsync, out, in, kCopyBytes, hipMemcpyDeviceToDevice, stream); }, finish);
}

constexpr std::pair<std::string_view, Samples (*)()> kWorkloads[] = {
    {"launch", enqueue},
    {"round-trip", round_trip},
    {"two-threads", two_threads},
    {"event-record", event_record},
    {"event-edge", event_edge},
    {"stream", stream_life},
    {"module", module_life},
    {"chain-build", chain_build},
    {"chain-instantiate", chain_instantiate},
    {"chain-launch", chain_launch},
    {"fork-join-launch", fork_join_launch},
    {"node-update", node_update},
    {"graph-update", graph_update},
    {"malloc", allocation},
    {"malloc-async", pool_allocation},
    {"pointer", pointer_query},
    {"copy-in", blocking_copy<hipMemcpyHostToDevice>},
    {"copy-out", blocking_copy<hipMemcpyDeviceToHost>},
    {"copy-queued", queued_copy},
};

}  // namespace

int main(int argc, char** argv) {
  require(argc >= 4, "usage: measure RUNTIME ROCR CODE_OBJECT [WORKLOAD...]");
  code_object = read_file(argv[3]);
  start(argv[1], argv[2]);
  print_version();
  out = new_block();
  in = new_block();
  for (const auto& [name, run] : kWorkloads) {
    if (argc == 4 || std::count(argv + 4, argv + argc, name) != 0) print_samples(name, run());
  }
  std::fflush(stdout);
  std::_Exit(0);
}
