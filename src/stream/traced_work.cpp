#include "stream/traced_work.h"

#include <unistd.h>

#include <cstdlib>
#include <map>

namespace coxa {
namespace {

struct Unfinished {
  std::string fields;
  Ref<Marker> start, end;
};

struct Backlog {
  // ROCR's own exit handlers were registered earlier, so they run later.
  Backlog() { std::atexit(TracedWork::log_finished); }

  const pid_t process = getpid();
  const uint64_t clock_offset = trace::now() - hsa::Signal::now();
  std::mutex mutex;
  std::map<uint64_t, Fifo<Unfinished>> by_timeline;
};

constinit std::atomic<Backlog*> made_backlog = nullptr;

Backlog& backlog() {
  static Backlog* const instance = made_backlog = new Backlog;
  return *instance;
}

// Work goes untraced if no marker can be had.
Ref<Marker> timestamp(Timeline& timeline) {
  Result<Ref<Marker>> marker = timeline.mark_time();
  return marker.ok() ? *marker : nullptr;
}

std::string shape(const Extent3& extent) { return format("{}x{}x{}", extent[0], extent[1], extent[2]); }
size_t bytes(const Box& box) { return box.width * box.height * box.depth; }

TracedWork::Label label_of(const Launch& launch) {
  return {"kernel", demangle(launch.function->info.name),
          format("{} blocks of {}", shape(launch.blocks), shape(launch.block))};
}
TracedWork::Label label_of(const Copy& copy) {
  return {"copy", "copy", format("{} bytes from {:#x} to {:#x}", bytes(copy.box), copy.from.start(), copy.to.start())};
}
TracedWork::Label label_of(const Fill& fill) {
  return {"fill", "fill", format("{} bytes at {:#x}", bytes(fill.box), fill.to.start())};
}
TracedWork::Label label_of(const HostCall&) { return {"other", "host function", ""}; }
TracedWork::Label label_of(const MemoryWord& word) {
  return {"other", word.action < MemoryWord::Action::write ? "wait for a value" : "write a value",
          format("at {}", word.address)};
}

}  // namespace

TracedWork::Label TracedWork::label(const Operation& operation) {
  return std::visit([](const auto& each) { return label_of(each); }, operation);
}

TracedWork::TracedWork(Timeline& timeline, Label label) : timeline_(timeline), number_(trace::take_numbers(1)) {
  fields_ = format(R"("work":{},"after":[{}],"kind":"{}","name":{},"detail":{},)"
                   R"("device":{},"stream":{},"thread":{},"queued":{})",
                   number_, timeline.traced.get(), label.kind, trace::json_string(label.name),
                   trace::json_string(label.detail), timeline.device().index, timeline.id(), gettid(), trace::now());
  start_ = timestamp(timeline);
}

TracedWork::~TracedWork() {
  Ref<Marker> end = timestamp(timeline_);
  if (!start_ || !end) return;
  timeline_.traced.set(number_);
  const std::scoped_lock lock(backlog().mutex);
  backlog().by_timeline[timeline_.id()].push({std::move(fields_), std::move(start_), std::move(end)});
}

void TracedWork::log_finished() {
  Backlog* const all = made_backlog;
  if (!all || all->process != getpid()) return;
  const std::scoped_lock lock(all->mutex);
  for (auto& [timeline, waiting] : all->by_timeline) {
    while (!waiting.empty() && waiting.front().end->reached()) {
      const Unfinished work = waiting.pop();
      trace::write(format(R"({},"start":{},"end":{})", work.fields, work.start->time() + all->clock_offset,
                          work.end->time() + all->clock_offset));
    }
  }
  std::erase_if(all->by_timeline, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace coxa
