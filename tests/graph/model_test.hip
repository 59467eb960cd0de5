// Random graphs against a sequential model.
//
// A program is a list of operations on a few words. Its graph has an edge wherever two of them conflict, and some
// more, so that any order which the edges allow gives the words that running the list in order gives.
#include <algorithm>
#include <deque>
#include <random>

#include "graph/graphs.h"

namespace {

using Word = uint32_t;
constexpr int kWords = 12, kPinnedWords = 4, kStreams = 3, kLoopTurns = 2, kMaxLoops = 256;

__host__ __device__ Word mixed(Word to, Word from, Word value) {
  return (to ^ to >> 7) * 2654435761U + from * 40503U + value;
}
__global__ void mix(Word* to, const Word* from, Word value) { *to = mixed(*to, *from, value); }
__global__ void choose(hipGraphConditionalHandle handle, const Word* from) {
  hipGraphSetConditional(handle, *from % 3);
}
__global__ void count_down(hipGraphConditionalHandle handle, Word* turns) {
  hipGraphSetConditional(handle, (*turns)-- > 0);
}

// A graph that may hold one kind may hold all before it.
enum Kind { kernel, copy, fill, host, empty, write, child, if_else, cases, loop, event, scratch, kKinds };

struct Operation;
struct Program {
  std::vector<Operation> operations;
  bool captured = false;
};

struct Operation {
  Kind kind = kernel;
  int to = 0, from = 0;
  Word value = 0;
  bool enabled = true;
  std::vector<Program> bodies;

  unsigned reads = 0, writes = 0;  // sets of words
  std::vector<size_t> after;
  int stream = 0;                 // when it is captured
  hipGraphNode_t node = nullptr;  // its last one, in the first graph that was built
};

using Words = std::array<Word, kWords>;

void run_in_order(const Program& program, Words& words) {
  for (const Operation& each : program.operations) {
    if (!each.enabled) continue;
    Word &to = words[each.to], from = words[each.from];
    if (each.kind == kernel || each.kind == host || each.kind == scratch) to = mixed(to, from, each.value);
    if (each.kind == copy) to = from;
    if (each.kind == fill || each.kind == write) to = each.value;
    if (each.kind == if_else) run_in_order(each.bodies[from % 3 == 0], words);
    if (each.kind == cases && from % 3 < each.bodies.size()) run_in_order(each.bodies[from % 3], words);
    for (int turn = 0; turn < (each.kind == loop ? kLoopTurns : each.kind == child); ++turn)
      run_in_order(each.bodies[0], words);
  }
}

class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed) {}
  void run();

 private:
  struct HostCall {
    Word* to;
    const Word* from;
    Word value;
  };

  unsigned below(unsigned limit) { return random_() % limit; }
  Word* word(int index) const { return index < kPinnedWords ? pinned_.data() + index : device_.data() + index; }
  hipMemsetParams fill_params(Word* to, Word value) const { return {to, sizeof(Word), 1, 0, value, 1}; }
  hipHostNodeParams host_params(const Operation& operation);

  Program invent(int length, Kind limit, int depth);
  Operation invent_operation(Kind limit, int depth);

  Nodes build(Program& program, const GraphView& graph);
  hipGraphNode_t add_nodes(Operation& operation, const GraphView& graph, const Nodes& after);
  hipGraphNode_t add_conditional(Operation& operation, const GraphView& graph, const Nodes& after);
  hipGraphNode_t enqueue(Operation& operation, hipStream_t stream);

  void change_values(Program& program);
  void update_some_nodes(Program& program, hipGraphExec_t exec);
  Words read() const;

  std::mt19937 random_;
  const HostArray<Word> pinned_{kPinnedWords};
  const DeviceArray<Word> device_{kWords}, turns_{kMaxLoops};
  int loops_ = 0;
  const OwnedEvent event_;
  std::deque<HostCall> host_calls_;
};

Operation Trial::invent_operation(Kind limit, int depth) {
  // Half are kernels, so that there are runs of packets for the scheduler to lay out.
  Operation made = {.kind = below(2) ? kernel : Kind(below(limit)), .value = static_cast<Word>(random_())};
  if (depth == 2 && made.kind >= child) made.kind = kernel;
  const int choices = made.kind == host ? kPinnedWords : kWords;
  made.to = below(choices);
  made.from = (made.to + 1 + below(choices - 1)) % choices;
  if (made.kind == kernel && below(2)) made.from = made.to;
  made.stream = below(kStreams);
  made.reads = 1 << made.from;
  made.writes = 1 << made.to;
  const int bodies = made.kind == child || made.kind == loop ? 1 : made.kind == if_else || made.kind == cases ? 2 : 0;
  for (int index = 0; index < bodies; ++index) {
    made.bodies.push_back(invent(below(5), std::min(limit, made.kind == child ? if_else : event), depth + 1));
    for (const Operation& inner : made.bodies.back().operations) {
      made.reads |= inner.reads;
      made.writes |= inner.writes;
    }
  }
  return made;
}

Program Trial::invent(int length, Kind limit, int depth) {
  Program program = {.captured = below(2) == 0};
  for (int index = 0; index < length; ++index) {
    Operation made = invent_operation(limit, depth);
    for (int earlier = 0; earlier < index; ++earlier) {
      const Operation& other = program.operations[earlier];
      const bool conflicts = (made.writes & (other.reads | other.writes)) || (made.reads & other.writes);
      if (conflicts || below(40) == 0) made.after.push_back(earlier);
    }
    std::ranges::shuffle(made.after, random_);
    program.operations.push_back(std::move(made));
  }
  return program;
}

hipHostNodeParams Trial::host_params(const Operation& operation) {
  const auto call = [](void* data) {
    const auto [to, from, value] = *static_cast<HostCall*>(data);
    *to = mixed(*to, *from, value);
  };
  host_calls_.push_back({word(operation.to), word(operation.from), operation.value});
  return {call, &host_calls_.back()};
}

hipGraphNode_t Trial::add_conditional(Operation& operation, const GraphView& graph, const Nodes& after) {
  const hipGraphConditionalHandle handle = graph.condition(0, below(2));
  if (operation.kind != loop) {
    const Conditional branch =
        graph.conditional({graph.kernel(after, choose, handle, word(operation.from))}, handle,
                          operation.kind == cases ? hipGraphCondTypeSwitch : hipGraphCondTypeIf, 2);
    for (int index = 0; index < 2; ++index) build(operation.bodies[index], branch.bodies[index]);
    return branch.node;
  }
  Word* turns = turns_.data() + loops_++ % kMaxLoops;
  const hipMemsetParams start = fill_params(turns, kLoopTurns);
  const hipGraphNode_t first =
      graph.kernel({graph.node(hipGraphAddMemsetNode, after, &start)}, count_down, handle, turns);
  const Conditional repeated = graph.conditional({first}, handle, hipGraphCondTypeWhile);
  const GraphView body = repeated.bodies[0];
  body.kernel(build(operation.bodies[0], body), count_down, handle, turns);
  return repeated.node;
}

hipGraphNode_t Trial::add_nodes(Operation& operation, const GraphView& graph, const Nodes& after) {
  Word *to = word(operation.to), *from = word(operation.from);
  switch (operation.kind) {
    case kernel:
      return graph.kernel(after, mix, to, from, operation.value);
    case copy:
      return graph.copy(after, to, from, sizeof(Word));
    case fill: {
      const hipMemsetParams params = fill_params(to, operation.value);
      return graph.node(hipGraphAddMemsetNode, after, &params);
    }
    case host: {
      const hipHostNodeParams params = host_params(operation);
      return graph.node(hipGraphAddHostNode, after, &params);
    }
    case empty:
      return graph.empty(after);
    case write: {
      hipStreamBatchMemOpParams one = {
          .writeValue = {.operation = hipStreamMemOpWriteValue32, .address = to, .value = operation.value}};
      hipBatchMemOpNodeParams params = {.count = 1, .paramArray = &one};
      OK(hipCtxGetCurrent(&params.ctx));
      return graph.node(hipGraphAddBatchMemOpNode, after, &params);
    }
    case child: {
      const OwnedGraph inner;
      build(operation.bodies[0], inner);
      return graph.node(hipGraphAddChildGraphNode, after, inner);
    }
    case event:
      return graph.node(hipGraphAddEventWaitNode, {graph.node(hipGraphAddEventRecordNode, after, event_)}, event_);
    case scratch: {
      Word* block = nullptr;
      const hipGraphNode_t allocated = graph.allocate(after, block, sizeof(Word));
      const hipGraphNode_t used =
          graph.kernel({graph.copy({allocated}, block, from, sizeof(Word))}, mix, to, block, operation.value);
      return graph.node(hipGraphAddMemFreeNode, {used}, block);
    }
    default:
      return add_conditional(operation, graph, after);
  }
}

hipGraphNode_t Trial::enqueue(Operation& operation, hipStream_t stream) {
  Word *to = word(operation.to), *from = word(operation.from);
  if (operation.kind == kernel) {
    mix<<<1, 1, 0, stream>>>(to, from, operation.value);
  } else if (operation.kind == copy) {
    OK(hipMemcpyAsync(to, from, sizeof(Word), hipMemcpyDefault, stream));
  } else if (operation.kind == fill) {
    OK(hipMemsetD32Async(to, static_cast<int>(operation.value), 1, stream));
  } else if (operation.kind == host) {
    const hipHostNodeParams params = host_params(operation);
    OK(hipLaunchHostFunc(stream, params.fn, params.userData));
  } else if (operation.kind == write) {
    OK(hipStreamWriteValue32(stream, to, operation.value, 0));
  } else if (operation.kind == scratch) {
    Word* block = nullptr;
    OK(hipMallocAsync(&block, sizeof(Word), stream));
    OK(hipMemcpyAsync(block, from, sizeof(Word), hipMemcpyDefault, stream));
    mix<<<1, 1, 0, stream>>>(to, block, operation.value);
    OK(hipFreeAsync(block, stream));
  } else {
    const CapturePoint point(stream);
    hipGraphNode_t last = add_nodes(operation, point.graph, point.after);
    OK(hipStreamUpdateCaptureDependencies(stream, &last, 1, hipStreamSetCaptureDependencies));
  }
  return CapturePoint(stream).after.at(0);
}

// Gives each operation's last node.
Nodes Trial::build(Program& program, const GraphView& graph) {
  Nodes nodes;
  if (program.captured) {
    const std::array<OwnedStream, kStreams> streams;
    std::deque<OwnedEvent> done;
    OK(hipStreamBeginCaptureToGraph(streams[0], graph, nullptr, nullptr, 0, hipStreamCaptureModeGlobal));
    for (int fork = 1; fork < kStreams; ++fork) order(streams[0], streams[fork]);
    for (Operation& each : program.operations) {
      for (const size_t earlier : each.after) OK(hipStreamWaitEvent(streams[each.stream], done[earlier], 0));
      nodes.push_back(enqueue(each, streams[each.stream]));
      OK(hipEventRecord(done.emplace_back(), streams[each.stream]));
    }
    for (int fork = 1; fork < kStreams; ++fork) order(streams[fork], streams[0]);
    OK(hipStreamEndCapture(streams[0], nullptr));
  } else {
    for (Operation& each : program.operations) {
      Nodes after;
      for (const size_t earlier : each.after) after.push_back(nodes[earlier]);
      nodes.push_back(add_nodes(each, graph, after));
    }
  }
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (!program.operations[index].node) program.operations[index].node = nodes[index];
  }
  return nodes;
}

void Trial::change_values(Program& program) {
  for (Operation& each : program.operations) {
    each.value = random_();
    for (Program& body : each.bodies) change_values(body);
  }
}

void Trial::update_some_nodes(Program& program, hipGraphExec_t exec) {
  for (Operation& each : program.operations) {
    if (below(3) != 0) continue;
    if (each.kind <= fill && below(2)) {
      each.enabled = !each.enabled;
      OK(hipGraphNodeSetEnabled(exec, each.node, each.enabled));
    } else if (each.kind == kernel) {
      each.value = random_();
      OK(hipGraphExecKernelNodeSetParams(exec, each.node, KernelCall(mix, word(each.to), word(each.from), each.value)));
    } else if (each.kind == fill) {
      each.value = random_();
      const hipMemsetParams params = fill_params(word(each.to), each.value);
      OK(hipGraphExecMemsetNodeSetParams(exec, each.node, &params));
    } else if (each.kind == host) {
      each.value = random_();
      const hipHostNodeParams params = host_params(each);
      OK(hipGraphExecHostNodeSetParams(exec, each.node, &params));
    } else if (each.kind == child) {
      const OwnedGraph inner;
      change_values(each.bodies[0]);
      build(each.bodies[0], inner);
      OK(hipGraphExecChildGraphNodeSetParams(exec, each.node, inner));
    } else {
      for (Program& body : each.bodies) update_some_nodes(body, exec);
    }
  }
}

Words Trial::read() const {
  OK(hipDeviceSynchronize());
  Words words = {};
  std::ranges::copy(device_.read(), words.begin());
  std::copy_n(pinned_.data(), kPinnedWords, words.begin());
  return words;
}

void Trial::run() {
  constexpr Kind kLimits[] = {host, if_else, kKinds, kKinds};
  const int length = 1 + below(40);
  Program program = invent(length, kLimits[below(4)], 0);
  const OwnedGraph graph;
  build(program, graph);
  const OwnedExecutable exec(graph);
  const std::array<OwnedStream, 2> streams = {OwnedStream(), OwnedStream(hipStreamNonBlocking)};

  // Nothing waits between most launches, so updates meet launches that are still queued.
  Words expected = {};
  for (int launch = 0; launch < 6; ++launch) {
    OK(hipGraphLaunch(exec, below(4) == 0 ? nullptr : hipStream_t{streams[below(2)]}));
    run_in_order(program, expected);
    if (below(4) == 0) REQUIRE(read() == expected);
    if (below(3) != 0) {
      update_some_nodes(program, exec);
    } else {
      const OwnedGraph rebuilt;
      change_values(program);
      build(program, rebuilt);
      REQUIRE(exec.update(rebuilt) == hipGraphExecUpdateSuccess);
    }
  }
  REQUIRE(read() == expected);
}

}  // namespace

// GRAPH_SEEDS in the environment makes it try that many.
TEST_CASE("random graphs match a sequential model") {
  const char* wanted = std::getenv("GRAPH_SEEDS");
  for (int seed = 0; seed < (wanted ? std::atoi(wanted) : 100); ++seed) {
    CAPTURE(seed);
    Trial(seed).run();
  }
}
