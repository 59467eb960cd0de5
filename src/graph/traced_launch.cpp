#include "graph/traced_launch.h"

#include "stream/traced_work.h"

namespace coxa::graph {
namespace {

std::optional<TracedWork::Label> label_of(const Work& work) {
  if (const auto* kernel = work.as<KernelWork>()) return TracedWork::label(kernel->launch);
  if (const auto* copy = work.as<CopyWork>()) return TracedWork::label(copy->copy);
  if (const auto* fill = work.as<FillWork>()) return TracedWork::label(fill->fill);
  if (const auto* host = work.as<HostWork>()) return TracedWork::label(host->call);
  if (work.type == hipGraphNodeTypeBatchMemOp) return TracedWork::Label{"other", "memory operations"};
  return std::nullopt;  // it only orders other work; a conditional node's bodies are launches of their own
}

}  // namespace

TracedLaunch::TracedLaunch(const Outline& outline, const Schedule& schedule, Stream& stream)
    : outline_(outline),
      stream_(stream.timeline().traced),
      first_number_(trace::take_numbers(2 * outline.items.size() + 1)),
      item_of_packet_(schedule.items_by_packet()) {
  for (uint32_t item = 0; item < outline.items.size(); ++item) {
    std::vector<uint64_t> awaited;
    for (const uint32_t dependency : outline.dependencies_of(outline.items[item])) awaited.push_back(after(dependency));
    if (awaited.empty()) awaited.push_back(stream_.get());
    trace::link(before(item), awaited);
    trace::link(after(item), std::array{before(item)});
  }
}

TracedLaunch::~TracedLaunch() {
  std::vector<uint64_t> all(outline_.items.size());
  for (uint32_t item = 0; item < all.size(); ++item) all[item] = after(item);
  const uint64_t whole = before(all.size());
  trace::link(whole, all);
  stream_.set(whole);
}

template <class Enqueue>
void TracedLaunch::queue(Stream& lane, uint32_t item, Enqueue enqueue) {
  Timeline& timeline = lane.timeline();
  timeline.traced.set(before(item));
  std::optional<TracedWork> timed;
  if (const auto label = label_of(*outline_.items[item].work)) timed.emplace(timeline, *label);
  enqueue();
  timed.reset();
  trace::link(after(item), std::array{timeline.traced.get()});  // the later of two links holds
}

void TracedLaunch::write(Stream& lane, const Schedule::Step& step, std::span<const hsa::Packet> packets) {
  for (uint32_t index = 0; index < packets.size(); ++index) {
    queue(lane, item_of_packet_[step.first_packet + index],
          [&] { Timeline::Writer(lane.timeline()).write(packets.subspan(index, 1)); });
  }
}

Status TracedLaunch::submit(Stream& lane, uint32_t item) {
  Status status;
  queue(lane, item, [&] { status = outline_.items[item].work->submit(lane); });
  return status;
}

}  // namespace coxa::graph
