// A stream's work on the host, which takes turns with the device's.
#include "base/background.h"
#include "hsa/fault.h"
#include "stream/stream.h"

namespace coxa {
namespace {

// The program's function may tell any thread how far its stream has got.
void run_for_program(const auto& function) {
  if (observed()) Frontier::host().follow(*Frontier::Scope::innermost());
  function(hsa::health());
}

}  // namespace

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
  if (observed()) {
    const auto own = std::make_shared<Frontier>();
    notify(&Observer::task, timeline_->frontier.joined(), *own);
    task = [own, task = std::move(task)] {
      const Frontier::Scope scope(*own);
      task();
      own->clear();
    };
  }
  const Ref<Marker> done = TRY(Marker::create(device()));
  return take_turn({.run = std::move(task), .then_complete = done}, done);
}

Status Stream::call_program(std::function<void(const Status&)> task) {
  return call_on_host([task = std::move(task)] { run_for_program(task); });
}

Status Stream::call_program(const HostCall& call) {
  // It is small enough to need no memory of its own inside a function object.
  return call_on_host(
      [call] { run_for_program([&](const Status& health) { health.ok() ? call.function(call.data) : void(); }); });
}

Status Stream::take_turn(HostTask task, const Ref<Marker>& done) {
  std::unique_lock lock(host_mutex_);
  return timeline_->write([&](Timeline::Writer& writer) -> Status {
    // Committing may wait for these very tasks, so their lock goes first.
    const std::unique_lock held = std::move(lock);
    task.after = TRY(writer.mark_if_busy());
    post(std::move(task));
    writer.wait_for(done);
    return {};
  });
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
    if (task.then_complete) task.then_complete->complete();
  }
}

}  // namespace coxa
