// measure RUNTIME CODE_OBJECT [WORKLOAD...]: loads a HIP runtime by its path, and times its calls.
#define COXA_BUILDING_RUNTIME  // declares the compiler's hooks, and leaves out the C++ overloads
#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <optional>
#include <random>
#include <thread>

#include "loading.h"

#define FUNCTION(name)                                                                  \
  [] {                                                                                  \
    static const auto found = reinterpret_cast<decltype(&name)>(dlsym(runtime, #name)); \
    return found;                                                                       \
  }()
#define HIP(name, ...) require(FUNCTION(name)(__VA_ARGS__) == hipSuccess, #name)

namespace {

using Samples = std::vector<double>;

constexpr int kBatch = 500, kChain = 1000;
constexpr size_t kBlockBytes = 4096, kCopyBytes = 64;

void* runtime = nullptr;
std::vector<char> code_object;
hipStream_t stream = nullptr;

// The kernel's host stub is never called: its address is the kernel's name.
const char stub = 0;
const dim3 kGrid(4), kBlock(256);
void *out = nullptr, *in = nullptr;
float factor = 2;
int count = 1024;
void* arguments[] = {&out, &in, &factor, &count};

void nothing() {}
void launch(hipStream_t on) { HIP(hipLaunchKernel, &stub, kGrid, kBlock, arguments, 0, on); }
void finish() { HIP(hipStreamSynchronize, stream); }

hipStream_t new_stream() {
  hipStream_t made = nullptr;
  HIP(hipStreamCreate, &made);
  return made;
}

// What a compiled program does before main().
void register_kernel() {
  static const struct {
    uint32_t magic = 0x48495046, version = 1;
    const void *bundle = code_object.data(), *unused = nullptr;
  } wrapper;
  static char name[] = "scale";
  void** binary = FUNCTION(__hipRegisterFatBinary)(&wrapper);
  FUNCTION(__hipRegisterFunction)(binary, &stub, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
}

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

void start(const char* path) {
  const double start = nanoseconds_now();
  load_rocr();
  runtime = load_library(path);
  register_kernel();
  stream = new_stream();
  launch(stream);
  finish();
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

Samples stream_life() {
  return sample_each(50, [] { HIP(hipStreamDestroy, new_stream()); }, nothing);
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

hipKernelNodeParams node_parameters() {
  hipKernelNodeParams parameters = {};
  parameters.func = const_cast<char*>(&stub);
  parameters.gridDim = kGrid;
  parameters.blockDim = kBlock;
  parameters.kernelParams = arguments;
  return parameters;
}

struct Graph {
  Graph() { HIP(hipGraphCreate, &graph, 0); }
  Graph(const Graph&) = delete;
  ~Graph() { HIP(hipGraphDestroy, graph); }

  void add(const hipGraphNode_t* after, size_t count) {
    const hipKernelNodeParams parameters = node_parameters();
    hipGraphNode_t node = nullptr;
    HIP(hipGraphAddKernelNode, &node, graph, after, count, &parameters);
    last = node;
  }
  void extend(int length) {
    for (int index = 0; index < length; ++index) add(last ? &last : nullptr, last ? 1 : 0);
  }
  hipGraphExec_t instantiate() const {
    hipGraphExec_t executable = nullptr;
    HIP(hipGraphInstantiate, &executable, graph, nullptr, nullptr, 0);
    return executable;
  }
  // Times `call` on an executable of this graph, whose launches end before the next sample.
  template <class Call>
  Samples sample_executable(Call call) const {
    const hipGraphExec_t executable = instantiate();
    Samples samples = sample(1, [&] { call(executable); }, finish);
    HIP(hipGraphExecDestroy, executable);
    return samples;
  }

  hipGraph_t graph = nullptr;
  hipGraphNode_t last = nullptr;
};

void launch_graph(hipGraphExec_t executable) { HIP(hipGraphLaunch, executable, stream); }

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
  return chain.sample_executable(launch_graph);
}

Samples fork_join_launch() {
  Graph graph;
  graph.extend(1);
  const hipGraphNode_t root = graph.last;
  std::array<hipGraphNode_t, 4> ends = {};
  for (hipGraphNode_t& end : ends) {
    graph.last = root;
    graph.extend(25);
    end = graph.last;
  }
  graph.add(ends.data(), ends.size());
  return graph.sample_executable(launch_graph);
}

// Changes one node's arguments in a chain of 100, and launches it.
Samples node_update() {
  Graph chain;
  chain.extend(100);
  return chain.sample_executable([&](hipGraphExec_t executable) {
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
  return chains[0].sample_executable([&](hipGraphExec_t executable) {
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
  require(argc >= 3, "usage: measure RUNTIME CODE_OBJECT [WORKLOAD...]");
  code_object = read_file(argv[2]);
  start(argv[1]);
  out = new_block();
  in = new_block();
  for (const auto& [name, run] : kWorkloads) {
    if (argc == 3 || std::count(argv + 3, argv + argc, name) != 0) print_samples(name, run());
  }
  std::fflush(stdout);
  std::_Exit(0);
}
