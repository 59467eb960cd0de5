#include "stream/execution_context.h"

#include "stream/state.h"

namespace coxa {
namespace {

constinit std::atomic<uint64_t> contexts_made = 0;

}  // namespace

ExecutionContext::ExecutionContext(const Device& device, const UnitSet& units, Kind kind)
    : device(device),
      units(units),
      is_primary(kind == Kind::primary),
      id(++contexts_made),
      gathering_(make_ref<Stream>(device, Stream::Kind::non_blocking)),
      waiting_(make_ref<Stream>(device, Stream::Kind::non_blocking)) {}

Result<Ref<Stream>> ExecutionContext::create_stream(Stream::Kind kind, hsa::QueueOptions options) {
  if (!is_primary && units != UnitSet::of(device)) options.cu_mask = units.mask(device);
  const auto stream = make_ref<Stream>(device, kind, std::move(options));
  stream->timeline().context = id;
  TRY(pass_on_waits(*stream));
  if (!is_primary) TRY(device.state<StreamState>().primary_context->pass_on_waits(*stream));
  stream->handle = Handles<Stream>::insert(stream);
  return stream;
}

Status ExecutionContext::pass_on_waits(Stream& stream) {
  if (!has_waited_.load(std::memory_order_acquire)) [[likely]]
    return {};
  stream.timeline().frontier.joined().follow(waiting_->timeline().frontier.joined());
  stream.timeline().wait_for(TRY(waiting_->timeline().mark(Audience::other_device)));
  return {};
}

// The null stream stands for the threads' own streams, which wait for it.
std::vector<Ref<Stream>> ExecutionContext::streams() const {
  std::vector<Ref<Stream>> found = Handles<Stream>::all();
  std::erase_if(found,
                [&](const Ref<Stream>& each) { return &each->device() != &device || !covers(each->timeline()); });
  if (is_primary) found.emplace_back(&Stream::null(device));
  return found;
}

std::vector<Ref<Timeline>> ExecutionContext::busy_timelines() const {
  std::vector<Ref<Timeline>> busy = device.state<StreamState>().queues.busy_timelines();
  std::erase_if(busy, [&](const Ref<Timeline>& each) { return !covers(*each); });
  return busy;
}

Status ExecutionContext::pass_gates() const {
  if (!Stream::gate.load(std::memory_order_acquire)) return {};
  Status first;
  for (const Ref<Stream>& stream : streams()) {
    if (Status passed = stream->pass_gate(); first.ok()) first = std::move(passed);
  }
  return first;
}

Status ExecutionContext::record(Event& event) {
  TRY(pass_gates());
  Timeline& gathering = gathering_->timeline();
  const std::vector<Ref<Timeline>> covered = busy_timelines();
  for (const Ref<Timeline>& busy : covered) gathering.wait_for(TRY(busy->mark(Audience::other_device)));
  gathering.wait_for(TRY(waiting_->timeline().mark(Audience::other_device)));
  if (observed()) {
    const Frontier& gathered = gathering.frontier.joined();
    gathered.follow(is_primary ? device.state<StreamState>().null_order.of_device
                               : waiting_->timeline().frontier.joined());
    for (const Ref<Stream>& stream : streams()) gathered.follow(stream->timeline().frontier.joined());
    for (const Ref<Timeline>& busy : covered) gathered.follow(busy->frontier.joined());
  }
  return event.record(*gathering_);
}

Status ExecutionContext::synchronize() {
  const auto done = make_ref<Event>(device, hipEventDisableTiming);
  TRY(record(*done));
  TRY(done->synchronize());
  for (const Ref<Timeline>& busy : busy_timelines()) busy->retire();
  return {};
}

Status ExecutionContext::wait_for(Event& event) {
  TRY(pass_gates());
  TRY(event.make_wait(*waiting_));
  has_waited_.store(true, std::memory_order_release);
  for (const Ref<Stream>& stream : streams()) TRY(event.make_wait(*stream));
  return {};
}

void ExecutionContext::close() {
  for (const Ref<Stream>& stream : streams()) {
    stream->detached = true;
    if (const Ref<Recorder> capturing = stream->recorder()) capturing->invalidate();
  }
  gathering_->close();
  waiting_->close();
}

}  // namespace coxa
