#include "stream/staging.h"

#include <algorithm>

#include "base/move_bytes.h"
#include "hsa/device_memory.h"
#include "memory/address_map.h"
#include "memory/heap.h"
#include "stream/builtin_kernels.h"
#include "stream/state.h"
#include "stream/stream.h"

namespace coxa {
namespace {

using kernels::Rows;

// A piece hides an engine's start, and three keep the host and the engine both busy.
constexpr size_t kPieceBytes = kMiB;
constexpr size_t kPiecesInFlight = 3;
constexpr size_t kMaxInlineBytes = 32 * kKiB;

Rows packed_at(uint64_t address, Box box) { return {address, box.width, box.width * box.height}; }

Rows moved(Rows rows, hipPos by) {
  rows.start += by.z * rows.slice + by.y * rows.pitch + by.x;
  return rows;
}

// Whether the stream's unfinished work could change pageable memory: through a host function, or on a device that
// reaches such memory.
bool may_write_pageable(Timeline& timeline) {
  if (!timeline.device().pageable_access) return timeline.waits_on_others();
  timeline.retire();
  return !timeline.idle();
}

// The bytes travel with the kernel's arguments, so nothing waits.
Status copy_inline(Stream& stream, const LocatedCopy& copy) {
  const Device& device = stream.device();
  BuiltinLaunch builtin = TRY(copy_launch(device, copy.to.for_device(), packed_at(0, copy.box), copy.box));
  const Launch launch = builtin.launch();
  const size_t argument_bytes = align_up(launch.encoded_bytes(), kernels::kVectorBytes);

  return stream.timeline().write([&](Timeline::Writer& writer) -> Status {
    std::byte* space = TRY(writer.arguments(argument_bytes + copy.bytes(), launch.encoded_alignment()));
    const uint64_t bytes = address_of(space + argument_bytes);
    copy_on_host(packed_at(bytes, copy.box), copy.from.rows, copy.box);
    std::memcpy(&builtin.arguments[offsetof(kernels::Transfer, from.start)], &bytes, sizeof(bytes));
    writer.write(hsa::Packet(TRY(launch.encode(space))).acquiring_system());
    if (const Ref<Allocation> kept = copy.to.to_keep()) writer.retain(*kept);
    return {};
  });
}

// Moves pieces between one side of a copy and pinned memory.
class Leg {
 public:
  static Result<Leg> open(Stream& stream, const Operand& side, bool writing) {
    if (side.stays_on_host()) return Leg(side, writing, nullptr);
    const Device& device = *TRY(side.accessor(stream.device(), writing));
    return Leg(side, writing,
               &device == &stream.device() ? Ref(&stream) : make_ref<Stream>(device, Stream::Kind::non_blocking));
  }

  bool on_host() const { return !stream_; }
  bool runs_on(const Stream& stream) const { return stream_.get() == &stream; }

  // The marker is null if the piece has already arrived.
  Result<Ref<Marker>> start(uint64_t buffer, hipPos at, Box box) const {
    Rows to = packed_at(buffer, box), from = moved(on_host() ? side_.rows : side_.for_device(), at);
    if (writing_) std::swap(to, from);
    if (on_host()) {
      copy_on_host(to, from, box);
      return nullptr;
    }
    const Device& device = stream_->device();
    if (box.width >= kMinEngineBytes && box == Box{box.width} && !side_.allocation->on_host) {
      const hsa::EngineCopy copy = {to.start, writing_ ? device.agent : device.host_agent, from.start,
                                    writing_ ? device.host_agent : device.agent, box.width};
      if (Ref<Marker> done = TRY(device.state<StreamState>().engines.start(stream_->timeline(), copy, nullptr)))
        return done;
    }
    TRY(stream_->dispatch(TRY(copy_launch(device, to, from, box, true)).launch()));
    return stream_->timeline().mark();
  }

  // Every piece has arrived, which only an observer has yet to learn.
  Status close() const { return observed() && stream_ ? stream_->timeline().synchronize() : Status(); }

 private:
  Leg(const Operand& side, bool writing, Ref<Stream> stream)
      : side_(side), writing_(writing), stream_(std::move(stream)) {}

  const Operand& side_;
  bool writing_;
  Ref<Stream> stream_;  // null if the host does it
};

// A pinned buffer, and the piece that is passing through it.
class Slot {
 public:
  Slot() = default;
  Slot(const Slot&) = delete;
  ~Slot() {
    (void)wait();  // only after a failure, which has been reported
    if (block_.chunk) heap_->give_back(*block_.chunk, block_.address);
  }

  // The host does its half as late as it can, so that it overlaps the device's half of other pieces.
  Status begin(Heap& heap, const Leg& in, const Leg& out, hipPos at, Box box, size_t capacity) {
    if (!block_.chunk) {
      heap_ = &heap;
      block_ = TRY(heap.take(capacity));
    }
    at_ = at;
    box_ = box;
    pending_ = TRY(in.start(block_.address, at_, box_));
    second_leg_ = &out;
    return in.on_host() ? start_second_leg() : Status();
  }

  Status finish() {
    TRY(wait());
    if (second_leg_) TRY(start_second_leg());
    return wait();
  }

 private:
  Status start_second_leg() {
    pending_ = TRY(std::exchange(second_leg_, nullptr)->start(block_.address, at_, box_));
    return {};
  }
  Status wait() { return pending_ ? std::exchange(pending_, nullptr)->wait() : Status(); }

  Heap* heap_ = nullptr;
  HeapBlock block_;
  hipPos at_ = {};
  Box box_;
  Ref<Marker> pending_;
  const Leg* second_leg_ = nullptr;
};

Status run_pipeline(Heap& heap, const Leg& in, const Leg& out, Box box) {
  const auto as_many = [](size_t wanted, size_t each) { return std::clamp<size_t>(kPieceBytes / each, 1, wanted); };
  const Box step = {as_many(box.width, 1), as_many(box.height, box.width), as_many(box.depth, box.width * box.height)};
  std::array<Slot, kPiecesInFlight> slots;
  size_t begun = 0;
  for (size_t z = 0; z < box.depth; z += step.depth) {
    for (size_t y = 0; y < box.height; y += step.height) {
      for (size_t x = 0; x < box.width; x += step.width) {
        const Box piece = {std::min(step.width, box.width - x), std::min(step.height, box.height - y),
                           std::min(step.depth, box.depth - z)};
        Slot& slot = slots[begun++ % slots.size()];
        TRY(slot.finish());
        // Few sizes of buffer, so that few are cached.
        const bool small = step.bytes() <= kMinEngineBytes;
        TRY(slot.begin(heap, in, out, {x, y, z}, piece, small ? kMinEngineBytes : kPieceBytes));
      }
    }
  }
  for (size_t each = 0; each < slots.size(); ++each) TRY(slots[(begun + each) % slots.size()].finish());
  return {};
}

}  // namespace

Status stage(Stream& stream, LocatedCopy copy) {
  Timeline& timeline = stream.timeline();
  if (copy.from.pageable() && copy.bytes() <= kMaxInlineBytes && copy.to.open_to(stream.device(), true)) {
    if (may_write_pageable(timeline)) TRY(timeline.synchronize());
    return copy_inline(stream, copy);
  }
  const Leg in = TRY(Leg::open(stream, copy.from, false)), out = TRY(Leg::open(stream, copy.to, true));
  // A kernel on the stream itself takes its turn with no help.
  if (!in.runs_on(stream) || copy.bytes() >= kMinEngineBytes) TRY(timeline.synchronize());
  const size_t copied = TRY(copy_locked_in_place(stream, copy));
  copy.to.rows.start += copied;
  copy.from.rows.start += copied;
  copy.box.width -= copied;
  if (!copy.box.empty()) TRY(run_pipeline(Heap::of_host(stream.device()), in, out, copy.box));
  TRY(in.close());
  TRY(out.close());
  timeline.retire();
  return {};
}

Result<Ref<Allocation>> take_snapshot(const Device& device, Copy& copy) {
  const Operand source = TRY(Operand::locate(copy.from, copy.box));
  // Heap::allocate would first clear what is about to be overwritten.
  Heap& heap = Heap::of_host(device);
  const size_t bytes = copy.box.bytes();
  Ref<Allocation> snapshot = heap.list(TRY(heap.take(bytes)), {.size = bytes, .kind = MemoryKind::pinned});
  if (!snapshot) return stale_registration();
  copy_on_host(packed_at(snapshot->address, copy.box), source.rows, copy.box);
  copy.from = {pointer_to(snapshot->address), copy.box.width, copy.box.height};
  return snapshot;
}

void copy_on_host(const Rows& to, const Rows& from, Box box) {
  for (size_t z = 0; z < box.depth; ++z) {
    for (size_t y = 0; y < box.height; ++y) {
      move_bytes(pointer_to(moved(to, {0, y, z}).start), pointer_to(moved(from, {0, y, z}).start), box.width);
    }
  }
}

}  // namespace coxa
