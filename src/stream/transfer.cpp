// Chooses who does a copy or fill: a kernel, an SDMA engine, the host, or several in turn.
#include "stream/transfer.h"

#include "hsa/device_memory.h"
#include "hsa/fault.h"
#include "stream/builtin_kernels.h"
#include "stream/staging.h"
#include "stream/stream.h"

namespace coxa {
namespace {

// Every call that frees memory waits for the work on it, or is ordered after that work. Unloading a module does not.
Ref<Allocation> if_needs_keeping(const Operand& operand) {
  return operand.allocation->kind == MemoryKind::variable ? operand.allocation : nullptr;
}

Status dispatch(Stream& stream, const BuiltinLaunch& builtin) {
  return stream.dispatch(builtin.launch(),
                         std::array<const RefCounted*, 2>{builtin.touched[0].get(), builtin.touched[1].get()});
}

bool can_access_all(const Device& device, const LocatedCopy& copy) {
  return !copy.to.pageable() && copy.from.open_to(device, false) && copy.to.open_to(device, true);
}

Result<BuiltinLaunch> builtin_launch(const Device& device, const LocatedCopy& copy) {
  BuiltinLaunch builtin = TRY(copy_launch(device, copy.to.for_device(), copy.from.for_device(), copy.box));
  builtin.touched = {if_needs_keeping(copy.to), if_needs_keeping(copy.from)};
  return builtin;
}

Result<BuiltinLaunch> builtin_launch(const Device& device, const Fill& fill, const Operand& target) {
  const uint32_t pattern = fill.element_bytes == 1   ? (fill.value & 0xff) * 0x01010101
                           : fill.element_bytes == 2 ? (fill.value & 0xffff) * 0x00010001
                                                     : fill.value;
  kernels::Rows rows = target.for_device(), same = rows;
  const Box box = flatten(fill.box, rows, same);
  BuiltinLaunch builtin = TRY(fill_launch(device, rows, box, pattern));
  builtin.touched[0] = if_needs_keeping(target);
  return builtin;
}

Result<Operand> locate_for(const Device& device, const Place& place, Box box, bool writing) {
  Operand operand = TRY(Operand::locate(place, box));
  if (operand.open_to(device, writing)) return operand;
  return invalid("device {} cannot access the memory at {}", device.index, place.base);
}

// Engines leave the compute units free and fill a PCIe link, but are slow within a device.
bool suits_engine(const LocatedCopy& copy, hipMemcpyKind kind) {
  if (!copy.contiguous() || copy.to.allocation->managed || copy.from.allocation->managed) return false;
  const int on_host = copy.to.stays_on_host() + copy.from.stays_on_host();
  return (on_host == 1 && copy.bytes() >= kMinEngineBytes) || (on_host == 0 && kind == hipMemcpyDeviceToDeviceNoCU);
}

// An engine serves all streams in one order, so a copy reaches it only once it is free to run.
Status submit_to_engine(Stream& stream, const LocatedCopy& copy) {
  const auto start = [&device = stream.device(), to = copy.to.for_device().start, from = copy.from.for_device().start,
                      to_host = copy.to.stays_on_host(), from_host = copy.from.stays_on_host(),
                      size = copy.bytes()](const Marker& done) {
    return hsa::start_engine_copy(to, to_host ? device.host_agent : device.agent, from,
                                  from_host ? device.host_agent : device.agent, size, done.signal());
  };
  Timeline& timeline = stream.timeline();
  notify(&Observer::engine_copy, timeline.frontier.joined(), copy.to.for_device().start, copy.from.for_device().start,
         copy.bytes());
  if (TRY(timeline.query())) {
    const Ref<Marker> done = TRY(Marker::create(stream.device()));
    TRY(start(*done));
    timeline.wait_for(done);
  } else {
    TRY(stream.hand_over([start](const Ref<Marker>& done) {
      if (const Status started = hsa::health().ok() ? start(*done) : hsa::health(); !started.ok()) {
        hsa::report_fault(started);
        done->complete();
      }
    }));
  }
  for (const Operand* side : {&copy.to, &copy.from}) {
    if (const Ref<Allocation> kept = if_needs_keeping(*side)) timeline.retain(*kept);
  }
  return {};
}

}  // namespace

Status submit_to(Stream& stream, const Copy& copy) {
  if (copy.box.empty()) return {};
  const LocatedCopy located = TRY(LocatedCopy::locate(copy));
  const bool accessible = can_access_all(stream.device(), located);
  if (located.to.stays_on_host() && located.from.stays_on_host() && (!accessible || copy.kind == hipMemcpyHostToHost)) {
    TRY(stream.timeline().synchronize());
    copy_on_host(located.to.rows, located.from.rows, located.box);
    return {};
  }
  if (!accessible) return stage(stream, located);
  if (suits_engine(located, copy.kind)) return submit_to_engine(stream, located);
  return dispatch(stream, TRY(builtin_launch(stream.device(), located)));
}

Status submit_to(Stream& stream, const Fill& fill) {
  if (fill.box.empty()) return {};
  const Operand target = TRY(Operand::locate(fill.to, fill.box));
  const Device& device = *TRY(target.accessor(stream.device(), true));
  const BuiltinLaunch builtin = TRY(builtin_launch(device, fill, target));
  if (&device == &stream.device()) [[likely]]
    return dispatch(stream, builtin);

  const auto helper = make_ref<Stream>(device, Stream::Kind::non_blocking);
  TRY(stream.timeline().synchronize());
  TRY(dispatch(*helper, builtin));
  return helper->synchronize();
}

Status submit_to(Stream& stream, const MemoryWord& word) {
  const BuiltinLaunch builtin = TRY(builtin_launch(stream.device(), word));
  const Launch launch = builtin.launch();
  return stream.timeline().write([&](Timeline::Writer& writer) -> Status {
    // Whoever sees the word change, or changes it in answer, must also see the stream's earlier work.
    TRY(writer.mark_if_busy());
    writer.write(TRY(launch.encode(TRY(writer.arguments(launch.encoded_bytes(), launch.encoded_alignment())))));
    if (builtin.touched[0]) writer.retain(*builtin.touched[0]);
    if (word.waits()) writer.may_stall();
    return {};
  });
}

Result<std::optional<BuiltinLaunch>> builtin_launch(const Device& device, const Copy& copy) {
  const LocatedCopy located = TRY(LocatedCopy::locate(copy));
  if (!can_access_all(device, located)) return std::nullopt;
  return TRY(builtin_launch(device, located));
}

Result<BuiltinLaunch> builtin_launch(const Device& device, const Fill& fill) {
  return builtin_launch(device, fill, TRY(locate_for(device, fill.to, fill.box, true)));
}

Result<BuiltinLaunch> builtin_launch(const Device& device, const MemoryWord& word) {
  const Operand target = TRY(locate_for(device, {word.address}, {word.bytes}, !word.waits()));
  if (word.action >= MemoryWord::Action::add && target.allocation->on_host && !device.host_atomics) {
    return fail(hipErrorNotSupported, "adding to host memory needs PCIe atomics, and the link to device {} has none",
                device.index)
        .loud();
  }
  BuiltinLaunch builtin =
      TRY(word_launch(device, {target.for_device().start, word.value, word.mask, word.action, word.bytes}));
  builtin.touched[0] = if_needs_keeping(target);
  return builtin;
}

Status copy_blocking(const Device& device, const Copy& copy) {
  const auto stream = make_ref<Stream>(device, Stream::Kind::non_blocking);
  TRY(submit_to(*stream, copy));
  return stream->synchronize();
}

}  // namespace coxa
