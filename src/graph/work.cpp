#include "graph/work.h"

#include "base/quirks.h"
#include "hsa/fault.h"
#include "memory/address_map.h"
#include "stream/exclusive_launch.h"

namespace coxa::graph {
namespace {

// The device that owns the memory at a place, or null for the host's.
const Device* owner_of(const Place& place) {
  const Ref<Allocation> allocation = AddressMap::find(place.start());
  return allocation && !allocation->on_host ? allocation->device : nullptr;
}

const Device& device_for(const Device& near, const Copy& copy) {
  const Device *from = owner_of(copy.from), *to = owner_of(copy.to);
  return *(from ? from : to ? to : &near);
}

hipGraphExecUpdateResult parameters_if(bool compatible) {
  return compatible ? hipGraphExecUpdateSuccess : hipGraphExecUpdateErrorParametersChanged;
}

WorkResult work_of(const Stream& stream, const Launch& launch) {
  return KernelWork::make(Launch(launch),
                          {.cooperative = launch.cooperative, .priority = stream.timeline().options().priority});
}
WorkResult work_of(const Stream& stream, const Copy& copy) { return CopyWork::make(stream.device(), copy); }
WorkResult work_of(const Stream& stream, const Fill& fill) {
  return FillWork::make(stream.device(), fill, fill.box.height == 1 ? 0 : fill.to.pitch);
}
WorkResult work_of(const Stream&, const HostCall& call) { return make_ref<HostWork>(call); }
WorkResult work_of(const Stream& stream, const MemoryWord& word) { return WordsWork::make(stream.device(), {word}); }

}  // namespace

const Ref<const Work>& Work::empty() {
  [[clang::no_destroy]] static const Ref<const Work> instance = make_ref<Work>(hipGraphNodeTypeEmpty);
  return instance;
}

Status PacketWork::encode(const Launch& launch) {
  device = &launch.function->device;
  arguments = TRY(ArgumentBlock::allocate(*device, launch.encoded_bytes(), launch.encoded_alignment()));
  packet = TRY(launch.encode(arguments.data(), Launch::Landing::later));
  manner = Manner::packet;
  return {};
}

Status BuiltinWork::encode(const BuiltinLaunch& builtin) {
  touched_ = builtin.touched;
  return PacketWork::encode(builtin.launch());
}

WorkResult KernelWork::make(Launch&& launch, const KernelAttributes& attributes) {
  auto work = Ref<KernelWork>::first(new KernelWork(std::move(launch), attributes));
  Launch& own = work->launch;
  own.cooperative = own.any_order = false;
  TRY(work->encode(own));
  own.arguments = nullptr;
  own.packed_arguments = {work->arguments.data(), own.function->info.parameter_bytes};
  own.cooperative = attributes.cooperative != 0;
  if (is_exclusive(own)) {
    // Each launch needs a grid barrier of its own, and its turn among the launches that have the device to themselves.
    work->manner = Manner::submitted;
    TRY(own.validate());
  }
  return work;
}

hipGraphExecUpdateResult KernelWork::may_replace(const Work& old) const {
  return device == old.device ? hipGraphExecUpdateSuccess : hipGraphExecUpdateErrorUnsupportedFunctionChange;
}

WorkResult CopyWork::make(const Device& near, const Copy& copy, const Given& as_given) {
  Ref work(new CopyWork(device_for(near, copy), copy, as_given));
  if (copy.box.empty()) return work;
  // Each launch of a copy on an engine costs the host far more than a packet does.
  work->on_engine_ = copy.box.bytes() >= kMiB && TRY(suits_engine(*work->device, copy));
  if (const std::optional<BuiltinLaunch> builtin = TRY(builtin_launch(*work->device, copy));
      builtin && !work->on_engine_) {
    TRY(work->encode(*builtin));
  } else {
    work->manner = Manner::submitted;
  }
  return work;
}

// Unlike a stream's copy, it reads and writes pageable memory when its turn comes, not when it is submitted.
Status CopyWork::submit(Stream& stream) const {
  if (on_engine_) return submit_to(stream, copy);
  return stream.call_on_host([this] {
    if (!hsa::health().ok()) return;
    if (const Status copied = copy_blocking(*device, copy); !copied.ok()) hsa::report_fault(copied);
  });
}

hipGraphExecUpdateResult CopyWork::may_replace(const Work& old) const {
  return parameters_if(device == old.device && copy.kind == old.as<CopyWork>()->copy.kind);
}

WorkResult FillWork::make(const Device& near, const Fill& fill, size_t given_pitch) {
  const Device* owner = owner_of(fill.to);
  Ref work(new FillWork(owner ? *owner : near, fill, given_pitch));
  if (!fill.box.empty()) TRY(work->encode(TRY(builtin_launch(*work->device, fill))));
  return work;
}

hipGraphExecUpdateResult FillWork::may_replace(const Work& old) const {
  const Fill& before = old.as<FillWork>()->fill;
  const bool both_linear = fill.box.height == 1 && before.box.height == 1;
  const bool same_shape = fill.box == before.box && fill.element_bytes == before.element_bytes;
  return parameters_if(device == old.device && (both_linear || same_shape || !quirk::kPitchedFillKeepsShape));
}

WorkResult WordsWork::make(const Device& device, std::vector<MemoryWord> words, Given given) {
  Ref work(new WordsWork(device, std::move(words), std::move(given)));
  for (const MemoryWord& word : work->words) {
    TRY(builtin_launch(device, word));
    if (word.waits()) work->manner = Manner::waits;
  }
  return work;
}

Status WordsWork::submit(Stream& stream) const {
  for (const MemoryWord& word : words) TRY(submit_to(stream, word));
  return {};
}

WorkResult make_work(const Stream& stream, const Operation& operation) {
  return std::visit([&](const auto& each) { return work_of(stream, each); }, operation);
}

}  // namespace coxa::graph
