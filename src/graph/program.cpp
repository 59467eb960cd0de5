#include "graph/program.h"

#include <algorithm>

#include "graph/conditional.h"
#include "graph/observed_launch.h"

namespace coxa::graph {
namespace {

constexpr uint32_t kInOrderBit = hsa::packet_header({}, hsa::Scope::none, hsa::Scope::none, true);

hsa::BarrierPacket no_operation(bool in_order) {
  return {.header = hsa::packet_header(hsa::PacketType::barrier_and, hsa::Scope::none, hsa::Scope::none, in_order)};
}

// The signal rides on the last packet if that one finishes last, so that a chain costs no packet more than its kernels.
void write_last_step(Timeline::Writer& writer, std::span<const hsa::Packet> packets, const Marker& completion) {
  hsa::Packet last = no_operation(true);
  if (!packets.empty() && (packets.back().words[0] & kInOrderBit)) {
    last = packets.back();
    packets = packets.first(packets.size() - 1);
  }
  writer.write(packets);
  auto signalling = std::bit_cast<hsa::BarrierPacket>(last);  // both kinds keep their signal in the same place
  signalling.completion = completion.signal().handle();
  writer.write(signalling);
}

// `offset` is added to the second's items. The order of the edges does not matter.
bool same_dependencies(std::span<const uint32_t> ours, std::span<const uint32_t> theirs, uint32_t offset) {
  const auto equal = [&](uint32_t our, uint32_t their) { return our == their + offset; };
  if (std::ranges::equal(ours, theirs, equal)) return true;
  std::vector our_set(ours.begin(), ours.end()), their_set(theirs.begin(), theirs.end());
  std::ranges::sort(our_set);
  std::ranges::sort(their_set);
  return std::ranges::equal(our_set, their_set, equal);
}

std::optional<Mismatch> compare_work(const Work& old, const Outline::Item& item) {
  const Work& work = *item.work;
  if (work.type != old.type) return Mismatch{hipGraphExecUpdateErrorNodeTypeChanged, item.node};
  if (const auto* conditional = work.as<ConditionalRun>())
    return old.as<ConditionalRun>()->compare(*conditional, item.node);
  const hipGraphExecUpdateResult verdict = work.may_replace(old);
  if (verdict == hipGraphExecUpdateSuccess) return std::nullopt;
  return Mismatch{verdict, item.node};
}

std::vector<std::pair<hipGraphNode_t, uint32_t>> index_nodes(const Outline& outline) {
  std::vector<std::pair<hipGraphNode_t, uint32_t>> index;
  for (uint32_t item = 1; item < outline.items.size(); ++item) {
    const hipGraphNode_t node = outline.items[item].node;
    if (node && address_of(node) != address_of(outline.items[item - 1].node) + 1) index.emplace_back(node, item);
  }
  std::ranges::sort(index);
  return index;
}

}  // namespace

Result<Program> Program::compile(Outline outline, hipGraphNode_t& culprit) {
  Schedule schedule = TRY(Schedule::of(outline, culprit));
  return Program(std::move(outline), std::move(schedule));
}

Program::Program(Outline outline, Schedule schedule)
    : outline_(std::move(outline)), schedule_(std::move(schedule)), index_(index_nodes(outline_)) {
  write_packets();
}

void Program::write_packet(uint32_t item) {
  const auto [index, in_order] = schedule_.slots[item];
  if (index == Schedule::kNone) return;
  hsa::Packet& packet = packets_[index];
  if (is_enabled(item)) {
    packet = static_cast<const PacketWork&>(work(item)).packet;
    if (!in_order) packet.words[0] &= ~kInOrderBit;
  } else {
    packet = no_operation(in_order);
  }
}

void Program::write_packets() {
  packets_.resize(schedule_.packet_count);
  for (uint32_t item = 0; item < outline_.items.size(); ++item) {
    outline_.prefetch_after(item);
    write_packet(item);
  }
}

Status Program::submit(Stream& stream, const Marker* completion, Markers& scratch) const {
  const bool is_away = &device(stream) != &stream.device();
  Stream& origin = is_away ? stream.branch(device(stream), 0) : stream;
  if (is_away) origin.timeline().wait_for(TRY(stream.timeline().mark()));
  if (!schedule_.waits.empty()) scratch.resize(schedule_.steps.size());
  TRY(observed() ? submit_observed(stream, origin, completion, scratch) : submit_steps(origin, completion, scratch));
  scratch.clear();
  if (is_away) stream.timeline().wait_for(TRY(origin.timeline().mark()));
  return {};
}

Stream& Program::lane_of(const Schedule::Step& step, Stream& origin) const {
  const Device* device = schedule_.lanes[step.lane];
  return step.lane == 0 ? origin : origin.branch(device ? *device : origin.device(), step.lane);
}

Status Program::submit_steps(Stream& origin, const Marker* completion, Markers& markers) const {
  const auto is_away = [&](const Device* device) { return device && device != &origin.device(); };
  const Audience audience =
      std::ranges::any_of(schedule_.lanes, is_away) ? Audience::other_device : Audience::own_device;
  for (size_t index = 0; const Schedule::Step& step : schedule_.steps) {
    Stream& lane = lane_of(step, origin);
    TRY(lane.timeline().write([&](Timeline::Writer& writer) -> Status {
      for (const uint32_t awaited : schedule_.waits_of(step)) writer.wait_for(markers[awaited]);
      const std::span packets = std::span(packets_).subspan(step.first_packet, step.packet_count);
      if (completion && &step == &schedule_.steps.back()) {
        write_last_step(writer, packets, *completion);
      } else {
        writer.write(packets);
      }
      if (step.awaited && step.item == Schedule::kNone) markers[index] = TRY(writer.mark_if_busy(audience));
      return {};
    }));
    if (step.item != Schedule::kNone) {
      if (is_enabled(step.item)) TRY(work(step.item).submit(lane));
      if (step.awaited) markers[index] = TRY(lane.timeline().mark(audience));
    }
    ++index;
  }
  return {};
}

// The same steps, an item at a time.
Status Program::submit_observed(const Stream& launcher, Stream& origin, const Marker* completion,
                                Markers& markers) const {
  ObservedLaunch launch(outline_, launcher);
  const std::vector<uint32_t> items = schedule_.items_by_packet();
  for (size_t index = 0; const Schedule::Step& step : schedule_.steps) {
    Stream& lane = lane_of(step, origin);
    for (const uint32_t awaited : schedule_.waits_of(step)) lane.timeline().wait_for(markers[awaited]);
    for (uint32_t at = step.first_packet; at < step.first_packet + step.packet_count; ++at) {
      TRY(launch.queue(items[at], lane, [&] { return lane.timeline().write(packets_[at]), Status(); }));
    }
    if (step.item != Schedule::kNone && is_enabled(step.item))
      TRY(launch.queue(step.item, lane, [&] { return work(step.item).submit(lane); }));
    if (step.awaited) markers[index] = TRY(lane.timeline().mark());
    ++index;
  }
  if (completion) signal_completion(origin, *completion);
  return {};
}

void Program::signal_completion(Stream& stream, const Marker& completion) {
  hsa::BarrierPacket packet = no_operation(true);
  packet.completion = completion.signal().handle();
  stream.timeline().write(packet);
}

std::optional<uint32_t> Program::find(hipGraphNode_t node) const {
  const auto after = std::ranges::upper_bound(index_, std::pair(node, UINT32_MAX));
  if (after == index_.begin()) return std::nullopt;
  const auto [first_node, first_item] = *std::prev(after);
  const uint64_t item = first_item + (address_of(node) - address_of(first_node));
  if (item >= outline_.items.size() || outline_.items[item].node != node) return std::nullopt;
  return item;
}

std::optional<Mismatch> Program::compare(const Outline& other, uint32_t first, uint32_t length) const {
  if (other.items.size() != length) return Mismatch{hipGraphExecUpdateErrorTopologyChanged};
  for (uint32_t index = 0; index < length; ++index) {
    const Outline::Item &ours = outline_.items[first + index], &theirs = other.items[index];
    if (ours.work != theirs.work) {
      if (const std::optional<Mismatch> mismatch = compare_work(*ours.work, theirs)) return mismatch;
    }
    // The run's entry has the dependencies of the node that owns it.
    if (index > 0 && (!ours.node != !theirs.node ||
                      !same_dependencies(outline_.dependencies_of(ours), other.dependencies_of(theirs), first))) {
      return Mismatch{hipGraphExecUpdateErrorTopologyChanged, theirs.node};
    }
  }
  return std::nullopt;
}

Ref<const Work> Program::replace(uint32_t item, Ref<const Work> work) {
  Ref<const Work>& current = outline_.items[item].work;
  stale_ |= work->manner != current->manner || work->device != current->device;
  std::swap(current, work);
  if (!stale_) write_packet(item);
  return work;
}

void Program::reschedule() {
  if (!stale_) return;
  hipGraphNode_t culprit = nullptr;
  schedule_ = *Schedule::of(outline_, culprit);  // only a cycle can fail, and the edges have not changed
  write_packets();
  stale_ = false;
}

void Program::set_enabled(uint32_t item, bool enabled) {
  disabled_.resize(outline_.items.size());
  disabled_[item] = !enabled;
  write_packet(item);
}

void Program::inherit(const Program& old) {
  index_ = old.index_;
  disabled_ = old.disabled_;
  for (uint32_t item = 0; item < outline_.items.size(); ++item) {
    outline_.items[item].node = old.outline_.items[item].node;
    if (const auto* conditional = work(item).as<ConditionalRun>()) {
      outline_.items[item].work = conditional->succeeding(*old.work(item).as<ConditionalRun>());
    }
  }
  write_packets();
}

}  // namespace coxa::graph
