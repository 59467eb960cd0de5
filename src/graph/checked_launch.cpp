#include "graph/checked_launch.h"

#include "graph/memory.h"

namespace coxa::graph {

CheckedLaunch::CheckedLaunch(const Outline& outline, const Schedule& schedule, Stream& stream)
    : outline_(outline),
      stream_(checked::next_on(stream.timeline().point)),
      points_(outline.items.size()),
      reached_(outline.items.size()),
      item_of_packet_(schedule.items_by_packet()) {}

CheckedLaunch::~CheckedLaunch() {
  for (uint32_t item = 0; item < points_.size(); ++item) reach(item);
  for (const checked::Point& point : points_) stream_.follow(point);
}

std::span<const hsa::Packet> CheckedLaunch::tag(const Schedule::Step& step, std::span<const hsa::Packet> packets) {
  tagged_.clear();
  for (uint32_t index = step.first_packet; const hsa::Packet& packet : packets)
    tagged_.push_back(tagged_for_checker(packet, reach(item_of_packet_[index++])));
  return tagged_;
}

// Items that queue nothing are in no step, so they are reached through those that depend on them.
const checked::Point& CheckedLaunch::reach(uint32_t wanted) {
  for (std::vector<uint32_t> stack = {wanted}; !stack.empty();) {
    const uint32_t item = stack.back();
    const size_t depth = stack.size();
    if (!reached_[item]) {
      for (const uint32_t dependency : outline_.dependencies_of(outline_.items[item]))
        if (!reached_[dependency]) stack.push_back(dependency);
      if (stack.size() != depth) continue;
      enter(item);
    }
    stack.pop_back();
  }
  return points_[wanted];
}

void CheckedLaunch::enter(uint32_t index) {
  const Outline::Item& item = outline_.items[index];
  const checked::Point& point = points_[index];
  reached_[index] = true;
  if (item.dependency_count == 0) point.follow(stream_);
  for (const uint32_t dependency : outline_.dependencies_of(item)) point.follow(points_[dependency]);
  if (const auto* allocation = item.work->as<AllocationWork>()) {
    checker->add_allocation(&point, address_of(allocation->params.dptr), allocation->params.bytesize,
                            Checker::Memory::graph);
  } else if (const auto* free = item.work->as<FreeWork>()) {
    checker->add_free(&point, address_of(free->block()->address()));
  }
}

}  // namespace coxa::graph
