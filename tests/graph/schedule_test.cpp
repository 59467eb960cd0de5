// The planner by itself: its schedules, read as a device would run them, against the graph's own edges.
#include "graph/schedule.h"

#include <bitset>
#include <catch2/catch_test_macros.hpp>
#include <random>

namespace coxa::graph {
namespace {

using Manner = Work::Manner;
using Items = std::bitset<64>;

// Item 0 is the entry.
struct Sketch {
  Sketch() { outline.items.push_back({make_ref<Work>(hipGraphNodeTypeEmpty)}); }

  uint32_t add(std::vector<uint32_t> after, Manner manner = Manner::packet, const Device* device = nullptr) {
    if (after.empty()) after = {0};
    const auto item = static_cast<uint32_t>(outline.items.size());
    outline.items.push_back({make_ref<Work>(hipGraphNodeTypeKernel, manner, device), NodeName{1, item}.handle(),
                             static_cast<uint32_t>(outline.dependencies.size()), static_cast<uint32_t>(after.size())});
    outline.dependencies.insert(outline.dependencies.end(), after.begin(), after.end());
    return item;
  }

  Schedule plan() const {
    hipGraphNode_t culprit = nullptr;
    Result<Schedule> schedule = Schedule::of(outline, culprit);
    REQUIRE(schedule.ok());
    return *std::move(schedule);
  }

  // For each item, its ancestors that queue something.
  std::vector<Items> ancestors() const {
    std::vector<Items> all(outline.items.size());
    for (uint32_t item = 0; item < all.size(); ++item) {
      for (const uint32_t dependency : outline.dependencies_of(outline.items[item])) {
        all[item] |= all[dependency];
        if (outline.items[dependency].work->manner != Manner::nothing) all[item].set(dependency);
      }
    }
    return all;
  }

  Outline outline;
};

// What has surely finished before each item starts, and at the end, by the rules of AQL queues.
struct Run {
  explicit Run(const Schedule& schedule) : before(schedule.slots.size()), lane_of(schedule.slots.size()) {
    struct Lane {
      Items finished, started;
    };
    std::vector<Lane> lanes(schedule.lanes.size());
    std::vector<Items> marked;
    const std::vector<uint32_t> items = schedule.items_by_packet();
    for (const Schedule::Step& step : schedule.steps) {
      Lane& lane = lanes[step.lane];
      for (const uint32_t awaited : schedule.waits_of(step)) {
        REQUIRE(schedule.steps[awaited].awaited);
        lane.finished = lane.started |= marked.at(awaited);
      }
      const auto start = [&](uint32_t item, bool in_order) {
        REQUIRE(!queued[item]);
        if (in_order) lane.finished = lane.started;
        before[item] = lane.finished;
        lane_of[item] = step.lane;
        lane.started.set(item);
        queued.set(item);
      };
      for (const uint32_t item : std::span(items).subspan(step.first_packet, step.packet_count))
        start(item, schedule.slots[item].in_order);
      if (step.item != Schedule::kNone) start(step.item, true);
      marked.push_back(lane.started);
    }
    REQUIRE(schedule.steps.back().lane == 0);
    at_end = marked.back();
  }

  std::vector<Items> before;
  std::vector<uint32_t> lane_of;
  Items queued, at_end;
};

}  // namespace

TEST_CASE("A chain is one step on one lane") {
  Sketch sketch;
  for (uint32_t last = 0; last < 20;) last = sketch.add({last});
  const Schedule schedule = sketch.plan();
  CHECK(schedule.steps.size() == 1);
  CHECK(schedule.packet_count == 20);
}

TEST_CASE("A fork and a join overlap in one lane, with no wait") {
  Sketch sketch;
  const uint32_t root = sketch.add({}), left = sketch.add({root}), right = sketch.add({root});
  sketch.add({left, right});
  const Schedule schedule = sketch.plan();
  CHECK(schedule.waits.empty());
  CHECK(!Run(schedule).before[right][left]);
}

TEST_CASE("Work that waits holds up nothing that does not depend on it") {
  Sketch sketch;
  const uint32_t waiting = sketch.add({}, Manner::waits), after = sketch.add({waiting});
  const uint32_t free = sketch.add({sketch.add({sketch.add({})})});
  const Run run(sketch.plan());
  CHECK(run.before[after][waiting]);
  CHECK(!run.before[free][waiting]);
}

TEST_CASE("A cycle is refused, with a node that is on it") {
  Sketch sketch;
  sketch.add({});
  sketch.add({1, 3});
  sketch.add({2});
  hipGraphNode_t culprit = nullptr;
  CHECK(Schedule::of(sketch.outline, culprit).status().code() == hipErrorInvalidValue);
  CHECK(NodeName::of(culprit).index >= 2);
}

TEST_CASE("Random graphs keep their order and their devices, and end with all their work") {
  const std::array<Device, 2> devices = {Device{.index = 0}, Device{.index = 1}};
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Sketch sketch;
    Items queuing;
    for (uint32_t item = 1, count = 2 + random() % 60; item < count; ++item) {
      std::vector<uint32_t> after;
      for (uint32_t earlier = 1; earlier < item; ++earlier)
        if (random() % item < 1 + seed % 3) after.push_back(earlier);
      const auto manner = seed % 2 && random() % 3 == 0 ? static_cast<Manner>(random() % 4) : Manner::packet;
      sketch.add(after, manner, manner == Manner::packet ? &devices[seed % 5 == 0 && random() % 2] : nullptr);
      queuing[item] = manner != Manner::nothing;
    }
    const Schedule schedule = sketch.plan();
    const Run run(schedule);
    const std::vector<Items> ancestors = sketch.ancestors();
    REQUIRE(run.at_end == queuing);
    for (uint32_t item = 1; item < ancestors.size(); ++item) {
      if (!queuing[item]) continue;
      REQUIRE((ancestors[item] & ~run.before[item]).none());
      if (const Device* device = sketch.outline.items[item].work->device)
        REQUIRE(schedule.lanes[run.lane_of[item]] == device);
    }
  }
}

}  // namespace coxa::graph
