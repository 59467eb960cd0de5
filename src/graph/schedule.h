// Which queue runs each item of an outline, and the fewest waits that keep its order.
//
// A lane is a run of work in one queue, where packets that do not depend on each other overlap. Lane 0 is the stream
// that the graph is launched on; the others fork from it and join it again.
#pragma once

#include "graph/outline.h"

namespace coxa::graph {

struct Schedule {
  static constexpr uint32_t kNone = UINT32_MAX;

  // On one lane: wait for other steps, then write packets or submit one item, then place a marker if any step waits.
  struct Step {
    uint32_t lane = 0;
    uint32_t first_wait = 0, wait_count = 0;
    uint32_t first_packet = 0, packet_count = 0;
    uint32_t item = kNone;
    bool awaited = false;
  };
  struct Slot {
    uint32_t packet = kNone;
    bool in_order = true;  // it starts only after the lane's earlier packets have finished
  };

  // Fails if there is a cycle, and then `culprit` is a node on it.
  static Result<Schedule> of(const Outline& outline, hipGraphNode_t& culprit);

  std::span<const uint32_t> waits_of(const Step& step) const {
    return {waits.data() + step.first_wait, step.wait_count};
  }
  std::vector<uint32_t> items_by_packet() const {
    std::vector<uint32_t> items(packet_count);
    for (uint32_t item = 0; item < slots.size(); ++item) {
      if (slots[item].packet != kNone) items[slots[item].packet] = item;
    }
    return items;
  }

  std::vector<const Device*> lanes;  // null for the launching stream's own
  std::vector<Step> steps;           // each after those that it waits for; the last is on lane 0, and ends the graph
  std::vector<uint32_t> waits;       // steps
  std::vector<Slot> slots;           // by item
  uint32_t packet_count = 0;
};

}  // namespace coxa::graph
