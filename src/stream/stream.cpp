#include "stream/stream.h"

#include "stream/state.h"

namespace coxa {
namespace {

Status submit_to(Stream& stream, const Launch& launch) { return stream.dispatch(launch); }
Status submit_to(Stream& stream, const HostCall& call) { return stream.call_program(call); }

// The grids of one launch on several devices wait for each other, so all must be queued first.
Serialization serialization_of(const Operation& operation) {
  if (const auto* launch = std::get_if<Launch>(&operation))
    return launch->multi_grid ? Serialization() : settings().kernels;
  const bool moves_bytes = std::holds_alternative<Copy>(operation) || std::holds_alternative<Fill>(operation);
  return moves_bytes ? settings().copies : Serialization();
}

}  // namespace

Stream::Stream(const Device& device, Kind kind, hsa::QueueOptions options, hsa::Queue* own)
    : kind_(kind),
      may_serialize_(settings().kernels != Serialization() || settings().copies != Serialization()),
      timeline_(make_ref<Timeline>(device, std::move(options), kind == Kind::blocking, own)) {}

Stream& Stream::null(const Device& device) { return *device.state<StreamState>().null_stream; }

Status Stream::submit(const Operation& operation) {
  if (const Ref<Recorder> capturing = recorder()) [[unlikely]]
    return capturing->record(*this, operation);
  return run(operation);
}

Status Stream::run(const Operation& operation) {
  const auto enqueue = [&] { return std::visit([&](const auto& each) { return submit_to(*this, each); }, operation); };
  const auto work = [&] {
    return as_work([&] { return observed() ? timeline_->observe(operation, enqueue) : enqueue(); });
  };
  if (may_serialize_) [[unlikely]]
    return serialized(serialization_of(operation), std::function<Status()>(work));
  return work();
}

Status Stream::dispatch(const Launch& launch, std::span<const RefCounted* const> keep) {
  if (is_exclusive(launch)) [[unlikely]]
    return device().state<StreamState>().exclusive_launches.submit(*this, launch);
  return timeline_->write([&](Timeline::Writer& writer) -> Status {
    writer.write(TRY(writer.encode(launch)));
    writer.retain(*launch.function);
    for (const RefCounted* object : keep) {
      if (object) writer.retain(*object);
    }
    return {};
  });
}

void Stream::close() {
  if (const Ref<Recorder> capturing = recorder()) capturing->abandon();
  if (!timeline_->close_if_idle()) retire_unasked();
}

void Stream::retire_unasked() {
  (void)after_work([timeline = timeline_] { timeline->retire(); });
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

}  // namespace coxa
