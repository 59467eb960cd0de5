#include "graph/program.h"

#include <algorithm>

#include "graph/checked_launch.h"
#include "graph/conditional.h"
#include "graph/traced_launch.h"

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
  const std::unique_ptr<CheckedLaunch> checked =
      checker ? std::make_unique<CheckedLaunch>(outline_, schedule_, stream) : nullptr;
  const std::unique_ptr<TracedLaunch> traced =
      trace::active() ? std::make_unique<TracedLaunch>(outline_, schedule_, stream) : nullptr;
  const Device& home = device(stream);
  if (&home == &stream.device()) [[likely]]
    return submit_steps(stream, completion, scratch, checked.get(), traced.get());
  Stream& deputy = stream.branch(home, 0);
  deputy.timeline().wait_for(TRY(stream.timeline().mark()));
  TRY(submit_steps(deputy, completion, scratch, checked.get(), traced.get()));
  stream.timeline().wait_for(TRY(deputy.timeline().mark()));
  return {};
}

Status Program::submit_steps(Stream& origin, const Marker* completion, Markers& markers, CheckedLaunch* checked,
                             TracedLaunch* traced) const {
  const std::vector<Schedule::Step>& steps = schedule_.steps;
  if (!schedule_.waits.empty()) markers.resize(steps.size());
  for (size_t index = 0; index < steps.size(); ++index) {
    const Schedule::Step& step = steps[index];
    const Device* device = schedule_.lanes[step.lane];
    Stream& lane = step.lane == 0 ? origin : origin.branch(device ? *device : origin.device(), step.lane);
    {
      std::optional<Timeline::Writer> writer(lane.timeline());
      for (const uint32_t awaited : std::span(schedule_.waits).subspan(step.first_wait, step.wait_count)) {
        if (markers[awaited] && !markers[awaited]->reached()) writer->wait_for(markers[awaited]);
      }
      std::span packets = std::span(packets_).subspan(step.first_packet, step.packet_count);
      if (checked) packets = checked->tag(step, packets);
      if (traced) [[unlikely]] {
        writer.reset();
        traced->write(lane, step, std::exchange(packets, {}));
        writer.emplace(lane.timeline());
      }
      if (completion && index + 1 == steps.size()) {
        write_last_step(*writer, packets, *completion);
      } else {
        writer->write(packets);
      }
      if (step.awaited && step.item == Schedule::kNone) markers[index] = TRY(writer->mark_if_busy());
    }
    if (step.item == Schedule::kNone) continue;
    std::optional<checked::Strand> strand;
    if (checked) strand.emplace(checked->reach(step.item));
    if (is_enabled(step.item)) TRY(traced ? traced->submit(lane, step.item) : work(step.item).submit(lane));
    if (step.awaited) markers[index] = TRY(lane.timeline().mark());
  }
  markers.clear();
  return {};
}

void Program::lower(Stream& stream, const Marker& completion) {
  Timeline::Writer writer(stream.timeline());
  write_last_step(writer, {}, completion);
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

void Program::settle() {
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
