// A stream's work on the host, which takes turns with the device's.
#include "stream/host_tasks.h"

#include "base/host_tools.h"
#include "hsa/fault.h"
#include "hsa/system.h"
#include "stream/state.h"
#include "stream/workers.h"

namespace coxa {
namespace {

struct RunningTask {
  Timeline* timeline = nullptr;
  uint64_t position = 0;
};
constinit thread_local RunningTask running;

// The program's function may tell any thread how far its stream has got.
void run_for_program(const auto& function) {
  if (const Frontier* task = Frontier::Scope::innermost()) Frontier::host().follow(*task);
  const Status health = hsa::health();
  const InsideProgram inside;
  function(health);
}

void run_on_worker_after(const Ref<Marker>& marker, std::function<void()> task) {
  if (!marker || marker->reached()) return run_on_worker(std::move(task));
  Scheduler::get().when_reached(marker, [task = std::move(task)]() mutable { run_on_worker(std::move(task)); });
}

}  // namespace

// Nothing that depends on an unfinished task is in a queue, so the held waits are all that need be followed.
Status check_host_task_may_wait(const Marker& marker) {
  if (!running.timeline || marker.source() == Marker::Source::queued) [[likely]]
    return {};
  std::vector pending = {Ref(const_cast<Marker*>(&marker))};
  running.timeline->set_awaited_by_task(pending.front());
  std::unordered_map<uint64_t, std::pair<Ref<Timeline>, uint64_t>> busy;  // by id, with how far each has been followed
  for (const Device& device : hsa::devices()) {
    for (const Ref<Timeline>& each : device.state<StreamState>().queues.busy_timelines()) busy[each->id()] = {each, 0};
  }
  while (!pending.empty()) {
    const Ref<Marker> next = std::move(pending.back());
    pending.pop_back();
    if (next->timeline == running.timeline->id() && next->position >= running.position) {
      running.timeline->set_awaited_by_task(nullptr);
      return fail(hipErrorIllegalState, "a host function may not wait for work that comes after it").loud();
    }
    auto& [timeline, followed] = busy[next->timeline];
    if (!timeline || next->position <= followed || next->source() == Marker::Source::queued || next->reached())
      continue;
    std::ranges::move(timeline->awaited_on_host(followed = next->position), std::back_inserter(pending));
  }
  return {};
}

Status Stream::after_work(std::function<void()> task) {
  run_on_worker_after(TRY(timeline_->mark()), std::move(task));
  return {};
}

Result<Ref<Marker>> Timeline::Writer::hand_over(std::function<void(const Ref<Marker>&)> task) {
  const Ref<Marker> done = TRY(Marker::create(timeline_.device(), Marker::Waking::yes, Marker::Source::host_task));
  const Ref<Marker> after = TRY(mark_if_busy(Audience::host));
  add_outside_work(done);
  run_on_worker_after(after, [task = std::move(task), done] { task(done); });
  return done;
}

Status Stream::hand_over(std::function<void(const Ref<Marker>&)> task) {
  return timeline_->write([&](Timeline::Writer& writer) { return writer.hand_over(std::move(task)); }).status();
}

Status Stream::call_on_host(std::function<void()> task) {
  if (observed()) {
    const auto own = std::make_shared<Frontier>();
    notify(&Observer::task, timeline_->frontier.joined(), *own);
    task = [own, task = std::move(task)] {
      const Frontier::Scope scope(*own);
      task();
      own->clear();
    };
  }
  return hand_over([timeline = timeline_, task = std::move(task)](const Ref<Marker>& done) mutable {
    running = {timeline.get(), done->position};
    std::exchange(task, nullptr)();  // what it holds is free by the time that anyone sees it done
    running = {};
    timeline->set_awaited_by_task(nullptr);
    done->complete();
    timeline->retire();
  });
}

Status Stream::call_program(std::function<void(const Status&)> task) {
  return call_on_host([task = std::move(task)] { run_for_program(task); });
}

Status Stream::call_program(const HostCall& call) {
  return call_on_host(
      [call] { run_for_program([&](const Status& health) { health.ok() ? call.function(call.data) : void(); }); });
}

}  // namespace coxa
