// Tells the checker of one launch of a graph. It goes by the graph's edges, since a schedule orders more than they do.
#pragma once

#include "base/checked_order.h"
#include "graph/schedule.h"

namespace coxa::graph {

// Items must be told of after those they depend on, as the schedule's steps have them.
class CheckedLaunch {
 public:
  CheckedLaunch(const Outline& outline, const Schedule& schedule, Stream& stream);
  ~CheckedLaunch();

  // Copies of the step's packets, with their tags. They last until the next call.
  std::span<const hsa::Packet> tag(const Schedule::Step& step, std::span<const hsa::Packet> packets);
  // The point that the item's work must join.
  const checked::Point& reach(uint32_t item);

 private:
  void enter(uint32_t item);

  const Outline& outline_;
  const checked::Point& stream_;
  std::vector<checked::Point> points_;
  std::vector<bool> reached_;
  std::vector<uint32_t> item_of_packet_;
  std::vector<hsa::Packet> tagged_;
};

}  // namespace coxa::graph
