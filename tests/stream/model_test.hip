// Random programs of streams, events, host functions, copies and graphs, against a model of what must come before what.
#include <hip/hip_runtime.h>

#include <catch2/generators/catch_generators.hpp>
#include <deque>
#include <random>
#include <set>

#include "graph/graphs.h"
#include "support/process.h"

namespace {

constexpr int kSteps = 300, kStreams = 12, kEvents = 5, kMaxTasks = 4 * kSteps, kMaxBefore = 2 * kStreams;

// It is given its number once all those before it have theirs, and otherwise the negative of that. Reading and writing
// plainly, it relies on the runtime's fences as well as on its order.
struct Task {
  __host__ __device__ void run() const {
    int result = number;
    for (int index = 0; index < count; ++index) result = cells[before[index]] == before[index] ? result : -number;
    cells[number] = result;
  }

  int* cells;
  int number, count = 0;
  int before[kMaxBefore] = {};
};

__global__ void run_task(Task task) { task.run(); }

using Tasks = std::set<int>;

class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {
    OK(hipHostMalloc(&cells_, kMaxTasks * sizeof(int), hipHostMallocNonCoherent));
    std::fill_n(cells_, kMaxTasks, 0);
    for (Stream& stream : std::span(streams_).subspan(1)) create(stream);
  }
  ~RandomProgram() {
    for (const Stream& stream : std::span(streams_).subspan(1)) (void)hipStreamDestroy(stream.handle);
    (void)hipHostFree(cells_);
  }

  void run() {
    for (int step = 0; step < kSteps; ++step) take_step(streams_[random_() % kStreams]);
    OK(hipDeviceSynchronize());
    for (const Task& task : tasks_) REQUIRE(cells_[task.number] == task.number);
  }

 private:
  struct Stream {
    hipStream_t handle = nullptr;
    bool blocking = true;
    Tasks last;
  };
  struct Event {
    OwnedEvent handle{hipEventDisableTiming};
    Tasks last;
  };

  void create(Stream& stream) {
    stream = {.blocking = random_() % 3 == 0};
    const int priority = random_() % 4 == 0 ? -1 : 0;
    OK(hipStreamCreateWithPriority(&stream.handle, stream.blocking ? hipStreamDefault : hipStreamNonBlocking,
                                   priority));
  }

  // What the stream's next work must follow, by the null stream's rules too.
  Tasks& awaited(Stream& stream) {
    for (const Stream& other : streams_) {
      if (stream.blocking && other.blocking && !other.handle != !stream.handle)
        stream.last.insert(other.last.begin(), other.last.end());
    }
    return stream.last;
  }

  // A task looks at the latest few.
  Task& add_task(const Tasks& before) {
    Task& task = tasks_.emplace_back(cells_, static_cast<int>(tasks_.size() + 1));
    for (auto each = before.rbegin(); each != before.rend() && task.count < kMaxBefore; ++each)
      task.before[task.count++] = *each;
    return task;
  }
  Task& add_task(Stream& stream) {
    Task& task = add_task(awaited(stream));
    stream.last = {task.number};
    return task;
  }
  static void on_host(void* task) { static_cast<const Task*>(task)->run(); }

  // Two branches of uneven length, one of which may pass through the host.
  void launch_graph(Stream& stream) {
    const OwnedGraph graph;
    const Tasks before = awaited(stream);
    Task &left = add_task(before), &right = add_task(before), &next = add_task({right.number}),
         &last = add_task({next.number});
    graph.kernel({}, run_task, left);
    const hipGraphNode_t first = graph.kernel({}, run_task, right);
    graph.kernel({random_() % 2 ? graph.host({first}, on_host, &next) : graph.kernel({first}, run_task, next)},
                 run_task, last);
    OK(hipGraphLaunch(OwnedExecutable(graph), stream.handle));
    stream.last = {left.number, last.number};
  }

  void take_step(Stream& stream) {
    Event& event = events_[random_() % kEvents];
    switch (random_() % 14) {
      case 0:
      case 1:
        event.last = awaited(stream);
        OK(hipEventRecord(event.handle, stream.handle));
        return;
      case 2:
      case 3:
      case 4:
        stream.last.insert(event.last.begin(), event.last.end());
        OK(hipStreamWaitEvent(stream.handle, event.handle, 0));
        return;
      case 5:
        OK(hipLaunchHostFunc(stream.handle, on_host, &add_task(stream)));
        return;
      case 6:
        return launch_graph(stream);
      case 7:
        OK(hipMemcpyAsync(device_.data(), host_.data(), kCopyBytes, hipMemcpyHostToDevice, stream.handle));
        return;
      case 8:
        if (!stream.handle) return;
        OK(hipStreamDestroy(stream.handle));
        return create(stream);
      case 9:
        if (random_() % 8 != 0) return;
        OK(hipEventSynchronize(event.handle));
        for (const int number : event.last) REQUIRE(cells_[number] == number);
        return;
      default:
        run_task<<<1, 1, 0, stream.handle>>>(add_task(stream));
    }
  }

  static constexpr size_t kCopyBytes = 64 << 10;

  std::mt19937 random_;
  int* cells_ = nullptr;
  const DeviceArray<char> device_{kCopyBytes};
  const HostArray<char> host_{kCopyBytes};
  std::deque<Task> tasks_;
  std::array<Stream, kStreams> streams_;  // the first is the null stream
  std::array<Event, kEvents> events_;
};

}  // namespace

TEST_CASE("random programs keep their order with any limit on queues") {
  const char* limit = GENERATE("1", "2", "4");
  CAPTURE(limit);
  const int outcome = in_child([&] {
    setenv("GPU_MAX_HW_QUEUES", limit, 1);
    for (unsigned seed = 0; seed < 25; ++seed) {
      CAPTURE(seed);
      RandomProgram(seed).run();
    }
    return 0;
  });
  CHECK(outcome == 0);
}
