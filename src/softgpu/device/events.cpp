#include "softgpu/device/events.h"

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <span>

#include "softgpu/device/counts.h"

namespace coxa::softgpu {
namespace {

constexpr uint32_t kSignalSlots = 4096;

Status no_such_event(uint32_t id) { return fail(EINVAL, "there is no event {}", id); }

}  // namespace

struct Events::Waiter {
  std::condition_variable wake;
  int64_t missing;  // how many more events must come
  bool failed = false;
};

Events::Event* Events::find(uint32_t id) {
  std::vector<Event>& table = id < kSignalSlots ? signals_ : others_;
  const uint32_t index = id < kSignalSlots ? id : id - kSignalSlots;
  return index < table.size() && table[index].live ? &table[index] : nullptr;
}

Status Events::create(kfd::CreateEvent& args) {
  const std::scoped_lock lock(mutex_);
  const bool has_slot = args.type == kfd::EventType::signal || args.type == kfd::EventType::debug;
  std::vector<Event>& table = has_slot ? signals_ : others_;
  const size_t index = std::ranges::find(table.begin() + has_slot, table.end(), false, &Event::live) - table.begin();
  if (index == kSignalSlots) return fail(ENOSPC, "all {} events are in use", kSignalSlots);
  if (index == table.size()) table.emplace_back();
  table[index] = {.live = true, .auto_reset = args.auto_reset != 0, .type = args.type};

  args.event_id = args.trigger_data = has_slot ? index : kSignalSlots + index;
  args.slot = args.event_id;
  args.page_offset = has_slot;  // the thunk has allocated the mailboxes itself, and only tests this for zero
  return {};
}

Status Events::destroy(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  Event* event = find(id);
  if (!event) return no_such_event(id);
  for (const Watch& watch : event->watches) {
    watch.waiter->failed = true;
    watch.waiter->wake.notify_one();
  }
  *event = {};
  return {};
}

Status Events::reset(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  Event* event = find(id);
  if (!event) return no_such_event(id);
  event->signaled = false;
  return {};
}

void Events::deliver(const Event& event, const Watch& watch) {
  if (event.type == kfd::EventType::memory) watch.awaited->memory = event.fault;
  if (event.type == kfd::EventType::signal && watch.awaited->age != 0) watch.awaited->age = event.age;
  if (--watch.waiter->missing == 0) watch.waiter->wake.notify_one();
}

void Events::signal(Event& event) {
  event.signaled = !event.auto_reset || event.watches.empty();
  ++event.age;
  for (const Watch& watch : event.watches) deliver(event, watch);
  event.watches.clear();
}

void Events::watch(Event& event, const Watch& watch) {
  const uint64_t seen_age = event.type == kfd::EventType::signal ? watch.awaited->age : 0;
  if (event.signaled || (seen_age != 0 && seen_age != event.age)) {
    event.signaled = event.signaled && !event.auto_reset;
    deliver(event, watch);
  } else {
    event.watches.push_back(watch);
  }
}

bool Events::raise(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  Event* event = find(id);
  if (event) signal(*event);
  return event != nullptr;
}

void Events::raise_by_low_byte(uint32_t payload) {
  const std::scoped_lock lock(mutex_);
  for (size_t id = payload % 256; id < signals_.size(); id += 256) {
    if (signals_[id].live) signal(signals_[id]);
  }
}

void Events::raise_memory_fault(const kfd::MemoryException& fault) {
  const std::scoped_lock lock(mutex_);
  for (Event& event : others_) {
    if (!event.live || event.type != kfd::EventType::memory) continue;
    event.fault = fault;
    signal(event);
  }
}

Status Events::wait(kfd::WaitEvents& args) {
  const std::span awaited(args.events, args.count);
  std::unique_lock lock(mutex_);
  args.outcome = kfd::WaitEvents::Outcome::failed;
  for (const kfd::AwaitedEvent& entry : awaited) {
    if (!find(entry.event_id)) return no_such_event(entry.event_id);
  }

  Waiter waiter{.missing = args.wait_for_all ? args.count : std::min(args.count, 1u)};
  for (kfd::AwaitedEvent& entry : awaited) watch(*find(entry.event_id), {&waiter, &entry});
  const auto over = [&] { return waiter.missing <= 0 || waiter.failed; };
  if (args.timeout_ms == kfd::WaitEvents::kForever) {
    waiter.wake.wait(lock, over);
  } else if (args.timeout_ms != 0) {
    waiter.wake.wait_for(lock, std::chrono::milliseconds(args.timeout_ms), over);
  }
  for (const kfd::AwaitedEvent& entry : awaited) {
    if (Event* event = find(entry.event_id)) {
      std::erase_if(event->watches, [&](const Watch& watch) { return watch.waiter == &waiter; });
    }
  }

  if (waiter.failed) return fail(EIO, "an event was destroyed during a wait for it");
  if (over() && args.timeout_ms != 0) count(&GpuCounts::host_wakeups);
  args.outcome = over() ? kfd::WaitEvents::Outcome::complete : kfd::WaitEvents::Outcome::timeout;
  return {};
}

}  // namespace coxa::softgpu
