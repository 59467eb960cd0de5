// Chooses who does a copy or fill: a kernel, an SDMA engine, the host, or several in turn.
#include "stream/transfer.h"

#include "hsa/device_memory.h"
#include "hsa/fault.h"
#include "stream/builtin_kernels.h"
#include "stream/staging.h"
#include "stream/state.h"
#include "stream/stream.h"

namespace coxa {
namespace {

Status dispatch(Stream& stream, const BuiltinLaunch& builtin) {
  return stream.dispatch(builtin.launch(),
                         std::array<const RefCounted*, 2>{builtin.touched[0].get(), builtin.touched[1].get()});
}

bool can_access_all(const Device& device, const LocatedCopy& copy) {
  return !copy.to.pageable() && copy.from.open_to(device, false) && copy.to.open_to(device, true);
}

Result<BuiltinLaunch> builtin_launch(const Device& device, const LocatedCopy& copy) {
  const auto is_remote = [&](const Operand& side) {
    return (side.allocation->on_host && !side.allocation->managed) || side.allocation->device != &device;
  };
  const bool remote = !device.integrated && (is_remote(copy.to) || is_remote(copy.from));
  BuiltinLaunch builtin = TRY(copy_launch(device, copy.to.for_device(), copy.from.for_device(), copy.box, remote));
  builtin.touched = {copy.to.to_keep(), copy.from.to_keep()};
  return builtin;
}

Result<BuiltinLaunch> builtin_launch(const Device& device, const Fill& fill, const Operand& target) {
  const uint32_t pattern = fill.element_bytes == 1   ? (fill.value & 0xff) * 0x01010101
                           : fill.element_bytes == 2 ? (fill.value & 0xffff) * 0x00010001
                                                     : fill.value;
  kernels::Rows rows = target.for_device(), same = rows;
  const Box box = flatten(fill.box, rows, same);
  BuiltinLaunch builtin = TRY(fill_launch(device, rows, box, pattern));
  builtin.touched[0] = target.to_keep();
  return builtin;
}

Result<Operand> locate_for(const Device& device, const Place& place, Box box, bool writing) {
  Operand operand = TRY(Operand::locate(place, box));
  if (operand.open_to(device, writing)) return operand;
  return invalid("device {} cannot access the memory at {}", device.index, place.base);
}

// Engines leave the compute units free and fill a link, but are slow within a device.
bool suits_engine(const LocatedCopy& copy, hipMemcpyKind kind) {
  const Allocation &to = *copy.to.allocation, &from = *copy.from.allocation;
  if (!copy.contiguous() || to.managed || from.managed || (to.on_host && from.on_host)) return false;
  if (to.on_host || from.on_host) return copy.bytes() >= kMinEngineBytes;
  if (to.device == from.device) return kind == hipMemcpyDeviceToDeviceNoCU;
  // ROCR may use the engines of either.
  return (copy.bytes() >= kMiB || kind == hipMemcpyDeviceToDeviceNoCU) && can_access_all(*to.device, copy) &&
         can_access_all(*from.device, copy);
}

// The engine waits for the stream's earlier work, and later packets for the engine, so the host has no part in it.
// False if some of that work is still on the host, or the engines are waiting for another stream's.
Result<bool> try_engine(Stream& stream, const LocatedCopy& copy) {
  const Allocation &to = *copy.to.allocation, &from = *copy.from.allocation;
  const Device &first = *(from.on_host ? to : from).device, &second = *(to.on_host ? from : to).device;
  if (!can_access_all(first, copy)) return false;
  const hsa::EngineCopy job = {copy.to.for_device().start, to.on_host ? first.host_agent : second.agent,
                               copy.from.for_device().start, from.on_host ? first.host_agent : first.agent,
                               copy.bytes()};
  CopyEngines* peer = &first == &second ? nullptr : &second.state<StreamState>().engines;
  return stream.timeline().write([&](Timeline::Writer& writer) -> Result<bool> {
    if (!writer.flush()) return false;
    const Ref<Marker> after = TRY(writer.mark_if_busy(Audience::other_device));
    if (!writer.flush()) return false;
    const Ref<Marker> awaited = after && !after->reached() ? after : nullptr;
    if (awaited && awaited->source() != Marker::Source::queued) return false;
    const Ref<Marker> done = TRY(first.state<StreamState>().engines.start(stream.timeline(), job, awaited, peer));
    if (!done) return false;
    writer.add_outside_work(done);
    if (awaited) writer.retain(*awaited);
    for (const Operand* side : {&copy.to, &copy.from}) {
      if (const Ref<Allocation> kept = side->to_keep()) writer.retain(*kept);
    }
    return true;
  });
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
  if (suits_engine(located, copy.kind) && TRY(try_engine(stream, located))) return {};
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
  const auto write = [&](bool may_wait) {
    return stream.timeline().write([&](Timeline::Writer& writer) -> Result<bool> {
      // Whoever sees the word change, or changes it in answer, must also see the stream's earlier work.
      TRY(writer.mark_if_busy(Audience::other_device));
      const auto packet = TRY(writer.encode(launch));
      if (!may_wait) writer.write(packet);
      const bool written = !may_wait || TRY(writer.try_waiting_dispatch(packet));
      if (written && builtin.touched[0]) writer.retain(*builtin.touched[0]);
      return written;
    });
  };
  if (TRY(write(word.waits()))) return {};
  TRY(stream.device().state<StreamState>().word_poller.wait(stream, word));
  // An observer of memory learns the order from the kernel's read.
  return memory_observer ? write(false).status() : Status();
}

Result<bool> suits_engine(const Device& device, const Copy& copy) {
  const LocatedCopy located = TRY(LocatedCopy::locate(copy));
  return can_access_all(device, located) && suits_engine(located, copy.kind);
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
  builtin.touched[0] = target.to_keep();
  return builtin;
}

Status copy_blocking(const Device& device, const Copy& copy) {
  const auto stream = make_ref<Stream>(device, Stream::Kind::non_blocking);
  TRY(submit_to(*stream, copy));
  return stream->synchronize();
}

}  // namespace coxa
