#include "graph/schedule.h"

#include <algorithm>
#include <bit>

#include "base/settings.h"

namespace coxa::graph {
namespace {

using Manner = Work::Manner;
constexpr uint32_t kNone = Schedule::kNone;

// Branches get this many lanes for the sake of overlap. They get more only to stay out of the way of work that waits.
constexpr uint32_t kLanesForOverlap = 3;  // as many as may wait in queues, by default
constexpr uint32_t kLanesForWaits = 16;

// An item's level is the length of the longest path to it.
struct Levels {
  std::vector<uint32_t> of_item;
  std::vector<uint32_t> order;  // the items, level by level
  // Each item depends on the whole level before its own, so one lane loses no overlap.
  bool lockstep = true;
};

// Depth first, on a stack of its own.
Status find_levels(const Outline& outline, std::vector<uint32_t>& levels, hipGraphNode_t& culprit) {
  constexpr uint32_t kUnseen = kNone, kOpen = kNone - 1;
  struct Visit {
    uint32_t item;
    uint32_t next = 0;
    uint32_t level = 0;
  };
  levels.assign(outline.items.size(), kUnseen);
  std::vector<Visit> stack;
  for (uint32_t root = 0; root < levels.size(); ++root) {
    if (levels[root] == kUnseen) stack.push_back({root});
    while (!stack.empty()) {
      Visit& visit = stack.back();
      levels[visit.item] = kOpen;
      const std::span dependencies = outline.dependencies_of(outline.items[visit.item]);
      for (; visit.next < dependencies.size() && levels[dependencies[visit.next]] < kOpen; ++visit.next) {
        visit.level = std::max(visit.level, levels[dependencies[visit.next]] + 1);
      }
      if (visit.next == dependencies.size()) {
        levels[visit.item] = visit.level;
        stack.pop_back();
      } else if (const uint32_t dependency = dependencies[visit.next]; levels[dependency] == kUnseen) {
        stack.push_back({dependency});
      } else {
        culprit = outline.items[dependency].node;
        return invalid("the graph has a cycle");
      }
    }
  }
  return {};
}

Result<Levels> sort_by_level(const Outline& outline, hipGraphNode_t& culprit) {
  Levels levels;
  TRY(find_levels(outline, levels.of_item, culprit));
  std::vector<uint32_t> counts(std::ranges::max(levels.of_item) + 1);
  for (const uint32_t level : levels.of_item) ++counts[level];

  for (uint32_t item = 1; item < outline.items.size() && levels.lockstep; ++item) {
    const uint32_t before = levels.of_item[item] - 1;
    const auto is_just_before = [&](uint32_t each) { return levels.of_item[each] == before; };
    levels.lockstep =
        std::ranges::count_if(outline.dependencies_of(outline.items[item]), is_just_before) == counts[before];
  }

  uint32_t start = 0;
  for (uint32_t& count : counts) start += std::exchange(count, start);
  levels.order.resize(outline.items.size());
  for (uint32_t item = 0; item < outline.items.size(); ++item) levels.order[counts[levels.of_item[item]]++] = item;
  return levels;
}

// What the planner needs to know of the items' work, gathered so that it reads no work itself.
struct Needs {
  struct OfItem {
    Manner manner;
    int8_t device;  // negative if any will do
  };

  explicit Needs(const Outline& outline) {
    items.reserve(outline.items.size());
    for (const Outline::Item& item : outline.items) {
      outline.prefetch_after(items.size());
      const Device* device = item.work->manner == Manner::nothing ? nullptr : item.work->device;
      items.push_back({item.work->manner, static_cast<int8_t>(device ? device->index : -1)});
      any_waits |= item.work->manner == Manner::waits;
      if (device && std::ranges::count(devices, device) == 0) devices.push_back(device);
    }
  }

  std::vector<OfItem> items;
  std::vector<const Device*> devices;
  bool any_waits = false;
};

// Gives out items to lanes, level by level. Each item has a clock: for every lane, how much of that lane has surely
// finished once the item has. Comparing clocks, not edges, drops every wait that others imply, and empty items with it.
class Planner {
 public:
  Planner(const Outline& outline, const Levels& levels, const Needs& needs, uint32_t lanes_for_overlap)
      : outline_(outline),
        levels_(levels),
        needs_(needs),
        lanes_for_overlap_(lanes_for_overlap),
        spare_lanes_((needs.any_waits ? kLanesForWaits : lanes_for_overlap) - 1),
        width_(spare_lanes_ + std::max<size_t>(needs.devices.size(), 1)),
        start_(outline.items.size()),
        end_(start_ + 1),
        clocks_((end_ + size_t{1}) * width_),
        assignments_(end_ + 1) {}

  // False if that takes more than `max_waits` waits between lanes.
  bool assign_lanes(size_t max_waits);
  Schedule steps() const;

 private:
  using Clock = std::span<uint32_t>;

  struct Lane {
    const Device* device = nullptr;
    std::vector<uint32_t> items;
    uint32_t finished = 0;   // how many of them have finished before the last one starts
    uint32_t last_wait = 0;  // where the last one that may wait is, counting from 1
    uint32_t level = 0;      // of the last one
  };
  struct Assignment {
    uint8_t lane = 0;
    uint8_t wait_count = 0;
    bool in_order = true;
    bool awaited = false;
  };

  Clock clock(uint32_t item) { return {&clocks_[size_t{item} * width_], width_}; }
  Clock clock_of(const Lane& lane) { return clock(lane.items.back()); }
  void merge(Clock into, Clock from) const {
    for (uint32_t lane = 0; lane < width_; ++lane) into[lane] = std::max(into[lane], from[lane]);
  }

  uint32_t choose_lane(Clock need, int device);
  uint32_t add_lane(int device);
  bool would_stall(const Lane& lane, Clock need);
  uint32_t missing_lanes(uint32_t lane, Clock need);
  void add_waits(uint32_t item, uint32_t lane);
  void assign(uint32_t item, uint32_t lane, Manner manner);

  const Outline& outline_;
  const Levels& levels_;
  const Needs& needs_;
  const uint32_t lanes_for_overlap_;
  uint32_t spare_lanes_;  // beyond one for each device
  const uint32_t width_;
  const uint32_t start_, end_;  // two items more, which are the fork and the join

  std::vector<uint32_t> clocks_;
  std::vector<Assignment> assignments_;
  std::vector<Lane> lanes_;
  std::vector<uint32_t> waits_;  // the awaited items, in the order that their waiters were assigned
};

bool Planner::assign_lanes(size_t max_waits) {
  lanes_.push_back({.device = needs_.devices.empty() ? nullptr : needs_.devices.front()});
  lanes_[0].items.reserve(assignments_.size());
  lanes_[0].items.push_back(start_);
  clock(start_)[0] = clock(0)[0] = 1;

  for (const uint32_t item : levels_.order) {
    const Clock need = clock(item);
    for (const uint32_t dependency : outline_.dependencies_of(outline_.items[item])) merge(need, clock(dependency));
    const auto [manner, device] = needs_.items[item];
    if (manner == Manner::nothing) continue;
    const uint32_t lane = width_ == 1 ? 0 : choose_lane(need, device);
    assign(item, lane, manner);
    lanes_[lane].level = levels_.of_item[item];
    if (waits_.size() > max_waits) return false;
  }
  for (const Lane& lane : lanes_) merge(clock(end_), clock_of(lane));
  assign(end_, 0, Manner::nothing);
  return true;
}

// Best is a lane that the item has to wait for anyway, then a new one, then the one that needs the fewest waits.
uint32_t Planner::choose_lane(Clock need, int device) {
  uint32_t continued = kNone, shared = kNone, stalled = kNone;
  std::pair<uint32_t, size_t> lowest_cost;
  for (uint32_t index = 0; index < lanes_.size(); ++index) {
    const Lane& lane = lanes_[index];
    if (device >= 0 && lane.device->index != device) continue;
    if (need[index] == lane.items.size()) {
      if (continued == kNone || lane.level > lanes_[continued].level) continued = index;
    } else if (would_stall(lane, need)) {
      if (stalled == kNone || lane.level < lanes_[stalled].level) stalled = index;
    } else if (const std::pair cost(missing_lanes(index, need), lane.items.size());
               shared == kNone || cost < lowest_cost) {
      shared = index;
      lowest_cost = cost;
    }
  }
  if (continued != kNone) return continued;
  if (shared == kNone && stalled == kNone) return add_lane(device);
  if (spare_lanes_ > 0 && (shared == kNone || lanes_.size() < lanes_for_overlap_)) {
    --spare_lanes_;
    return add_lane(device);
  }
  return shared != kNone ? shared : stalled;
}

uint32_t Planner::add_lane(int device) {
  const auto found = std::ranges::find(needs_.devices, device, &Device::index);
  lanes_.push_back({.device = found == needs_.devices.end() ? lanes_[0].device : *found});
  return lanes_.size() - 1;
}

// Whether the lane may be held up by waiting work that the item does not depend on.
bool Planner::would_stall(const Lane& lane, Clock need) {
  if (!needs_.any_waits) return false;
  const Clock behind = clock_of(lane);
  for (uint32_t other = 0; other < lanes_.size(); ++other) {
    if (std::min(behind[other], lanes_[other].last_wait) > need[other]) return true;
  }
  return false;
}

uint32_t Planner::missing_lanes(uint32_t lane, Clock need) {
  const Clock known = clock_of(lanes_[lane]);
  uint32_t count = 0;
  for (uint32_t other = 0; other < lanes_.size(); ++other) count += need[other] > known[other];
  return count;
}

void Planner::add_waits(uint32_t item, uint32_t lane) {
  const Clock need = clock(item);
  const auto is_missing = [&](uint32_t other) {
    const uint32_t known = lanes_[lane].items.empty() ? 0 : clock_of(lanes_[lane])[other];
    return other != lane && need[other] > known;
  };
  const auto awaited_on = [&](uint32_t other) { return lanes_[other].items[need[other] - 1]; };
  for (uint32_t other = 0; other < lanes_.size(); ++other) {
    if (!is_missing(other)) continue;
    bool implied = false;
    for (uint32_t third = 0; third < lanes_.size() && !implied; ++third) {
      implied = third != other && is_missing(third) && clock(awaited_on(third))[other] >= need[other];
    }
    if (implied) continue;
    waits_.push_back(awaited_on(other));
    assignments_[waits_.back()].awaited = true;
    ++assignments_[item].wait_count;
  }
}

void Planner::assign(uint32_t item, uint32_t index, Manner manner) {
  if (lanes_.size() > 1) add_waits(item, index);
  Lane& lane = lanes_[index];
  Assignment& assigned = assignments_[item];
  const Clock own = clock(item);
  assigned.lane = index;
  assigned.in_order = own[index] > lane.finished || assigned.wait_count > 0 || manner != Manner::packet;
  if (assigned.in_order) lane.finished = lane.items.size();
  if (!lane.items.empty()) merge(own, clock_of(lane));
  lane.items.push_back(item);
  own[index] = lane.items.size();
  if (manner == Manner::waits) lane.last_wait = own[index];
}

Schedule Planner::steps() const {
  Schedule schedule;
  schedule.slots.resize(start_);
  for (const Lane& lane : lanes_) schedule.lanes.push_back(lane.device);
  // Each lane's packets lie together, so that a step's do.
  std::vector<uint32_t> next_packet(lanes_.size());
  for (uint32_t item = 0; item < start_; ++item)
    next_packet[assignments_[item].lane] += needs_.items[item].manner == Manner::packet;
  for (uint32_t& count : next_packet) schedule.packet_count += std::exchange(count, schedule.packet_count);

  std::vector<uint32_t> open_step(lanes_.size(), kNone), step_of(waits_.empty() ? 0 : assignments_.size());
  const auto add = [&](uint32_t item, Manner manner) {
    const Assignment assigned = assignments_[item];
    uint32_t& open = open_step[assigned.lane];
    if (open == kNone || assigned.wait_count > 0) {
      open = schedule.steps.size();
      const uint32_t first_wait = schedule.waits.size();
      schedule.steps.push_back({assigned.lane, first_wait, assigned.wait_count, next_packet[assigned.lane]});
      for (uint32_t at = 0; at < assigned.wait_count; ++at) schedule.waits.push_back(step_of[waits_[first_wait + at]]);
    }
    Schedule::Step& step = schedule.steps[open];
    if (manner == Manner::packet) {
      schedule.slots[item] = {next_packet[assigned.lane]++, assigned.in_order || step.packet_count == 0};
      ++step.packet_count;
    }
    step.awaited = assigned.awaited;
    if (assigned.awaited) step_of[item] = open;
    if (manner > Manner::packet) step.item = item;
    if (assigned.awaited || manner > Manner::packet) open = kNone;
  };

  if (assignments_[start_].awaited) add(start_, Manner::nothing);
  for (const uint32_t item : levels_.order) {
    const Manner manner = needs_.items[item].manner;
    if (manner == Manner::nothing) continue;
    // A submitted item starts a step, so that events are recorded and waited for in the graph's order.
    if (manner != Manner::packet) open_step[assignments_[item].lane] = kNone;
    add(item, manner);
  }
  if (lanes_.size() > 1) open_step[0] = kNone;
  add(end_, Manner::nothing);
  return schedule;
}

}  // namespace

Result<Schedule> Schedule::of(const Outline& outline, hipGraphNode_t& culprit) {
  const Levels levels = TRY(sort_by_level(outline, culprit));
  const Needs needs(outline);
  // A wait between queues costs a device several packets' time, so a tangled graph does better in one queue.
  const size_t max_waits = std::min<size_t>(16 + outline.items.size() / 16, 128);
  if (const uint32_t lanes = std::min(kLanesForOverlap, settings().hardware_queues - 1);
      lanes > 1 && !levels.lockstep) {
    Planner wide(outline, levels, needs, lanes);
    if (wide.assign_lanes(max_waits)) return wide.steps();
  }
  Planner narrow(outline, levels, needs, 1);
  narrow.assign_lanes(SIZE_MAX);
  return narrow.steps();
}

}  // namespace coxa::graph
