#include "observe/tracer.h"

#include <cstdlib>
#include <cstring>

#include "base/host_tools.h"
#include "observe/observe.h"
#include "observe/stopwatch.h"

namespace coxa::observe {
namespace {

enum Domain : uint32_t { kWork = 2, kCalls = 3 };
enum WorkClass : uint32_t { kDispatch, kCopy };
// OpenCL's numbers of commands.
enum WorkKind : uint32_t {
  kKernel = 0x11f0,
  kRead = 0x11f3,
  kWrite,
  kMove,
  kReadRows = 0x1201,
  kWriteRows,
  kMoveRows,
  kFill = 0x1207
};

struct Activity {
  uint32_t domain = kWork;
  uint32_t kind = 0;
  uint32_t operation = kCopy;
  uint64_t correlation = 0;
  uint64_t begin = 0, end = 0;  // in nanoseconds, on ROCR's clock
  int32_t device = 0;
  uint64_t queue = 0;
  uint64_t bytes_or_name = 0;
};
static_assert(sizeof(Activity) == 64);

constinit std::atomic<TracerCallback> tracer = nullptr;
constinit thread_local uint64_t correlation = 0;

bool tracer_takes(Domain domain, uint32_t operation, void* data) {
  const TracerCallback callback = tracer.load(std::memory_order_acquire);
  const InsideProgram inside;
  return callback && callback(domain, operation, data) == 0;
}

struct Work {
  Activity activity;
  Ref<Function> function;  // it holds the name
};

std::optional<Work> describe(const Launch& launch) {
  return Work{
      {.kind = kKernel, .operation = kDispatch, .bytes_or_name = address_of(launch.function->info.name.c_str())},
      launch.function};
}
std::optional<Work> describe(const Copy& copy) {
  const uint32_t linear = is_on_host(copy.to) == is_on_host(copy.from) ? kMove : is_on_host(copy.to) ? kRead : kWrite;
  const bool has_rows = copy.box.bytes() != copy.box.width;
  return Work{{.kind = has_rows ? linear - kRead + kReadRows : linear, .bytes_or_name = copy.box.bytes()}};
}
std::optional<Work> describe(const Fill& fill) { return Work{{.kind = kFill, .bytes_or_name = fill.box.bytes()}}; }
std::optional<Work> describe(const auto&) { return std::nullopt; }

class ActivityObserver final : public Observer {
 public:
  void order(const Frontier&, const Frontier&) override {}
  void forget(const Frontier&) override {}
  void task(const Frontier&, const Frontier&) override {}

  void begin_operation(const Frontier&, Timeline& timeline, const Operation& operation) override {
    std::optional<Work> work = std::visit([](const auto& each) { return describe(each); }, operation);
    if (!work || !tracer_takes(kWork, work->activity.operation, nullptr)) return;
    work->activity.correlation = correlation;
    work->activity.device = static_cast<int32_t>(timeline.device().driver_node);
    work->activity.queue = timeline.id();
    stopwatch_.begin(timeline, *std::move(work));
  }
  void end_operation(const Frontier&, Timeline& timeline) override {
    stopwatch_.end(timeline, [](Work&) {});
  }

  void deliver() {
    for (auto& [work, start, end] : stopwatch_.take_finished()) {
      work.activity.begin = start->time();
      work.activity.end = end->time();
      tracer_takes(kWork, work.activity.operation, &work.activity);
    }
  }

 private:
  Stopwatch<Work> stopwatch_;
};

}  // namespace

void set_tracer(TracerCallback callback) {
  immortal<ActivityObserver>().deliver();
  tracer = callback;
  set_observing(immortal<ActivityObserver>(), callback);
}

bool has_tracer() { return tracer.load(std::memory_order_relaxed); }

const char* activity_name(uint32_t kind) {
  constexpr std::pair<uint32_t, const char*> kNames[] = {
      {kKernel, "KernelExecution"},        {kRead, "CopyDeviceToHost"},
      {kWrite, "CopyHostToDevice"},        {kMove, "CopyDeviceToDevice"},
      {kReadRows, "CopyDeviceToHost2D"},   {kWriteRows, "CopyHostToDevice2D"},
      {kMoveRows, "CopyDeviceToDevice2D"}, {kFill, "FillBuffer"}};
  for (const auto& [number, name] : kNames) {
    if (number == kind) return name;
  }
  return "Unknown command kind";
}

TracerCall::TracerCall(uint32_t id, std::span<const TracerArgument> arguments)
    : id_(id), outer_correlation_(correlation) {
  is_followed_ = id != 0 && tracer_takes(kCalls, id, &record_);
  if (!is_followed_) return;
  correlation = record_.correlation;
  if (!record_.enter) return;
  size_t offset = 0;
  for (const auto& [value, shape, pointee] : arguments) {
    offset = align_up(offset, shape.alignment);
    std::memcpy(record_.arguments + offset, value, shape.size);
    offset = align_up(offset + shape.size, pointee.alignment) + pointee.size;
  }
  const InsideProgram inside;
  record_.enter(id, &record_);
}

TracerCall::~TracerCall() {
  // A tracer's own queries of names have no id, and it may make them while it takes a record.
  if (id_ != 0) immortal<ActivityObserver>().deliver();
  const InsideProgram inside;
  if (is_followed_ && record_.exit) record_.exit(id_, &record_);
  correlation = outer_correlation_;
}

}  // namespace coxa::observe
