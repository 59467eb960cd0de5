#include "stream/stream.h"

#include <algorithm>

#include "base/background.h"
#include "hsa/fault.h"
#include "stream/exclusive_launch.h"
#include "stream/queue_pool.h"
#include "stream/traced_work.h"

namespace coxa {

// The null stream's work waits for all earlier work of the device's blocking streams, and theirs waits for its.
// While only one side is in use, neither takes a lock or writes to memory that another thread reads.
struct NullOrder {
  enum State { caught_up, behind, catching_up };

  explicit NullOrder(const Device&) {}

  std::atomic<uint64_t> null_work = 0;   // the null stream's position after its last work
  std::atomic<State> state = caught_up;  // whether the null stream already waits for all blocking streams' work
  std::mutex catch_up_mutex;

  // For the checker: all work so far on the null stream, on blocking streams, and on any of the device's.
  checked::Point of_null, of_blocking, of_device;
  trace::Point traced_null, traced_blocking;
};

namespace {

template <Stream::Kind kKind>
struct DeviceStream {
  explicit DeviceStream(const Device& device) : stream(make_ref<Stream>(device, kKind)) {}
  const Ref<Stream> stream;
};

std::vector<Ref<Timeline>> busy_blocking_timelines(const Device& device) {
  std::vector<Ref<Timeline>> busy = per_device<QueuePool>(device).busy_timelines();
  std::erase_if(busy, [](const Ref<Timeline>& timeline) { return !timeline->blocking(); });
  return busy;
}

// Marks them all first, so that work which arrives meanwhile is not waited for.
Status synchronize_all(const std::vector<Ref<Timeline>>& timelines) {
  std::vector<Ref<Marker>> markers;
  markers.reserve(timelines.size());
  for (const Ref<Timeline>& timeline : timelines) markers.push_back(TRY(timeline->mark()));
  for (const Ref<Marker>& marker : markers) {
    if (marker) TRY(marker->wait());
  }
  for (const Ref<Timeline>& timeline : timelines) timeline->retire();
  return {};
}

Status submit_to(Stream& stream, const Launch& launch) { return stream.dispatch(launch); }

Status submit_to(Stream& stream, const HostCall& call) {
  return stream.call_on_host([call] {
    checked::before_host_function();
    if (hsa::health().ok()) call.function(call.data);
  });
}

}  // namespace

Stream::Stream(const Device& device, Kind kind, hsa::QueueOptions options)
    : kind_(kind),
      timeline_(make_ref<Timeline>(device, std::move(options), kind == Kind::blocking)),
      null_order_(per_device<NullOrder>(device)) {}

Stream& Stream::null(const Device& device) { return *per_device<DeviceStream<Kind::null>>(device).stream; }

Status Stream::submit(const Operation& operation) {
  return as_work([&] {
    std::optional<TracedWork> traced;
    if (trace::active()) traced.emplace(*timeline_, TracedWork::label(operation));
    return std::visit([&](const auto& each) { return submit_to(*this, each); }, operation);
  });
}

Status Stream::begin_work() {
  if (checker && kind_ != Kind::non_blocking) [[unlikely]]
    checked::next_on(timeline_->point).follow(kind_ == Kind::null ? null_order_.of_blocking : null_order_.of_null);
  if (trace::active() && kind_ != Kind::non_blocking)
    timeline_->traced.follow(kind_ == Kind::null ? null_order_.traced_blocking : null_order_.traced_null);
  if (kind_ == Kind::blocking) {
    const uint64_t null_work = null_order_.null_work.load(std::memory_order_acquire);
    if (null_work == null_work_seen_.load(std::memory_order_acquire)) [[likely]]
      return {};
    Timeline& null_timeline = null(device()).timeline();
    if (null_timeline.reached() < null_work) timeline_->wait_for(TRY(null_timeline.mark()));
    null_work_seen_.store(null_work, std::memory_order_release);
  } else if (kind_ == Kind::null && null_order_.state.load(std::memory_order_acquire) != NullOrder::caught_up) {
    const std::scoped_lock lock(null_order_.catch_up_mutex);
    null_order_.state = NullOrder::catching_up;
    for (const Ref<Timeline>& other : busy_blocking_timelines(device())) timeline_->wait_for(TRY(other->mark()));
    NullOrder::State expected = NullOrder::catching_up;
    null_order_.state.compare_exchange_strong(expected, NullOrder::caught_up);
  }
  return {};
}

void Stream::end_work() {
  if (kind_ == Kind::blocking) {
    // The timeline's unlock comes between writing the work and this load.
    if (null_order_.state.load() != NullOrder::behind) null_order_.state = NullOrder::behind;
  } else if (kind_ == Kind::null) {
    const uint64_t position = timeline_->position();
    uint64_t known = null_order_.null_work.load(std::memory_order_relaxed);
    while (known < position && !null_order_.null_work.compare_exchange_weak(known, position)) {
    }
  }
  if (trace::active() && kind_ != Kind::non_blocking)
    (kind_ == Kind::null ? null_order_.traced_null : null_order_.traced_blocking).follow(timeline_->traced);
  if (checker) [[unlikely]] {
    const checked::Point& done = checked::next_on(timeline_->point);
    null_order_.of_device.follow(done);
    if (kind_ != Kind::non_blocking) (kind_ == Kind::null ? null_order_.of_null : null_order_.of_blocking).follow(done);
  }
}

Status Stream::synchronize() {
  const checked::Awaited others(kind_ == Kind::null ? null_order_.of_blocking : timeline_->point);
  if (kind_ == Kind::null && null_order_.state != NullOrder::caught_up) {
    TRY(synchronize_all(busy_blocking_timelines(device())));
  }
  TRY(timeline_->synchronize(waiting));
  others.seen();
  return {};
}

Result<bool> Stream::query() {
  const checked::Awaited awaited(timeline_->point);
  if (kind_ == Kind::null) awaited.also(null_order_.of_blocking);
  bool done = TRY(timeline_->query());
  if (kind_ == Kind::null && null_order_.state != NullOrder::caught_up) {
    for (const Ref<Timeline>& other : busy_blocking_timelines(device())) done &= TRY(other->query());
  }
  return awaited.seen(done);
}

Status Stream::dispatch(const Launch& launch, std::span<const RefCounted* const> keep) {
  if (is_exclusive(launch)) [[unlikely]]
    return per_device<ExclusiveLaunches>(device()).submit(*this, launch);
  Timeline::Writer writer(*timeline_);
  writer.write(TRY(launch.encode(TRY(writer.arguments(launch.encoded_bytes(), launch.encoded_alignment())))));
  writer.retain(*launch.function);
  for (const RefCounted* object : keep) {
    if (object) writer.retain(*object);
  }
  return {};
}

Status Stream::after_work(std::function<void()> task) {
  const std::scoped_lock lock(host_mutex_);
  post({TRY(timeline_->mark()), std::move(task)});
  return {};
}

Status Stream::hand_over(std::function<void(const Ref<Marker>&)> task) {
  const Ref<Marker> done = TRY(Marker::create(device()));
  return take_turn({.run = [task = std::move(task), done] { task(done); }}, done);
}

Status Stream::call_on_host(std::function<void()> task) {
  if (checker) [[unlikely]]
    task = checked::as_task(timeline_->point, std::move(task));
  const Ref<Marker> done = TRY(Marker::create(device()));
  return take_turn({.run = std::move(task), .then_reach = done}, done);
}

Status Stream::take_turn(HostTask task, const Ref<Marker>& done) {
  std::unique_lock lock(host_mutex_);
  Timeline::Writer writer(*timeline_);
  task.after = TRY(writer.mark_if_busy());
  post(std::move(task));
  writer.wait_for(done);
  lock.unlock();  // the writer's end may wait for these very tasks
  return {};
}

void Stream::post(HostTask task) {
  if (!running_host_tasks_) {
    // A plain pointer fits inside the function object, where a Ref would go to the heap. The thread cannot finish
    // before this one unlocks.
    run_in_background([this] { Ref<Stream>::adopt(this)->run_host_tasks(); });
    add_reference();
  }
  running_host_tasks_ = true;
  host_tasks_.push(std::move(task));
}

void Stream::run_host_tasks() {
  while (true) {
    std::unique_lock lock(host_mutex_);
    running_host_tasks_ = !host_tasks_.empty();
    if (!running_host_tasks_) return;
    const HostTask task = host_tasks_.pop();
    lock.unlock();
    if (task.after) (void)task.after->wait();  // tasks look for a fault themselves
    task.run();
    if (task.then_reach) task.then_reach->reach();
  }
}

Ref<Recorder> Stream::recorder() const {
  if (!recording_.load(std::memory_order_acquire)) [[likely]]
    return nullptr;
  const std::scoped_lock lock(recorder_lock_);
  return recorder_;
}

bool Stream::begin_recording(Ref<Recorder> recorder) {
  const std::scoped_lock lock(recorder_lock_);
  if (recorder_) return false;
  recorder_ = std::move(recorder);
  recording_.store(true, std::memory_order_release);
  return true;
}

void Stream::end_recording() {
  Ref<Recorder> ended;  // outlives the lock
  const std::scoped_lock lock(recorder_lock_);
  std::swap(recorder_, ended);
  recording_.store(false, std::memory_order_release);
}

Stream& Stream::branch(const Device& on, size_t number) {
  const std::scoped_lock lock(branches_lock_);
  for (const Branch& known : branches_) {
    if (known.number == number && &known.stream->device() == &on) return *known.stream;
  }
  hsa::QueueOptions options = timeline_->options();
  if (&on != &device()) options.cu_mask.clear();
  branches_.push_back({number, make_ref<Stream>(on, Kind::non_blocking, std::move(options))});
  return *branches_.back().stream;
}

Status run_module_kernel(const Ref<Function>& function) {
  if (function->info.role == KernelInfo::Role::destructor) TRY(synchronize_device(function->device));
  const auto stream = make_ref<Stream>(function->device, Stream::Kind::non_blocking);
  TRY(stream->dispatch({.function = function}));
  return stream->synchronize();
}

Status synchronize_device(const Device& device) {
  const checked::Awaited awaited(per_device<NullOrder>(device).of_device);
  TRY(synchronize_all(per_device<QueuePool>(device).busy_timelines()));
  awaited.seen();
  return {};
}

}  // namespace coxa
