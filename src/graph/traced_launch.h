// Queues one launch of a graph for `coxa trace`: node by node, each timed, and linked by the graph's own edges.
#pragma once

#include "graph/schedule.h"

namespace coxa::graph {

class TracedLaunch {
 public:
  TracedLaunch(const Outline& outline, const Schedule& schedule, Stream& stream);
  ~TracedLaunch();

  // `packets` are the step's own.
  void write(Stream& lane, const Schedule::Step& step, std::span<const hsa::Packet> packets);
  Status submit(Stream& lane, uint32_t item);

 private:
  // The links for what an item waits for, and for that with the item's own work.
  uint64_t before(uint32_t item) const { return first_number_ + 2 * uint64_t{item}; }
  uint64_t after(uint32_t item) const { return before(item) + 1; }
  template <class Enqueue>
  void queue(Stream& lane, uint32_t item, Enqueue enqueue);

  const Outline& outline_;
  trace::Point& stream_;
  const uint64_t first_number_;
  std::vector<uint32_t> item_of_packet_;
};

}  // namespace coxa::graph
