// Whose turn it is, with workgroups that follow a script and count their slices.
#include <catch2/catch_test_macros.hpp>
#include <functional>

#include "softgpu/cpu/engine.h"

namespace coxa::cpu {
namespace {

using State = Workgroup::State;

constexpr uint64_t kWaveSlots = 128;

// One slice of a workgroup, given its index, how many slices it has had, and a word of its own.
using Script = std::function<State(uint64_t index, uint64_t slice, uint64_t& own)>;

struct ScriptedLaunch final : Launch {
  uint64_t workgroup_count() const override { return count; }
  const char* engine() const override { return "scripted"; }

  uint64_t count = 0;
  const Script* script = nullptr;
};

class ScriptedWorkgroup final : public Workgroup {
 public:
  void start(const Launch& launch, uint64_t index) override {
    script_ = static_cast<const ScriptedLaunch&>(launch).script;
    index_ = index;
    slices_ = 0;
  }
  State run(uint32_t /*slice*/, Batch& /*rest*/) override { return (*script_)(index_, slices_++, own_); }
  const Fault& fault() const override { return fault_; }

 private:
  const Script* script_ = nullptr;
  uint64_t index_ = 0, slices_ = 0, own_ = 0;
  Fault fault_;
};

struct ScriptedExecutor final : Executor {
  std::unique_ptr<Launch> prepare(const Dispatch& dispatch, DispatchObserver* /*observer*/) override {
    auto launch = std::make_unique<ScriptedLaunch>();
    launch->count = dispatch.packet.grid_size_x;
    launch->script = static_cast<const Script*>(dispatch.packet.kernarg_address);
    return launch;
  }
  std::unique_ptr<Workgroup> make_workgroup() override { return std::make_unique<ScriptedWorkgroup>(); }
  void invalidate_code() override {}
};

// An engine that only the test's thread drives.
class Rig {
 public:
  Rig() { engine_ = make_engine(std::make_unique<ScriptedExecutor>(), workers_, {.room = {kWaveSlots}}); }

  std::shared_ptr<Execution> start(Script& script, uint32_t workgroups, uint64_t waves = 1) {
    auto execution = engine_->take({.packet = {.grid_size_x = workgroups, .kernarg_address = &script},
                                    .resident_workgroups = kWaveSlots / waves,
                                    .workgroup_room = {waves}});
    execution->start();
    return execution;
  }

  // False if it takes more turns than any of these tests should.
  bool run_until(const std::function<bool()>& condition) {
    for (int turn = 0; turn < 20'000; ++turn) {
      if (condition()) return true;
      workers_.take_turn();
    }
    return false;
  }
  bool finish(Execution& execution) {
    return run_until([&] { return execution.poll(); });
  }

 private:
  GracePeriod grace_{1};
  std::unique_ptr<isa::Engine> engine_;
  WorkerPool workers_{grace_, [] {}};  // its jobs must go before their engine
};

// Its workgroups stay until it opens.
struct Gate {
  uint64_t arrived = 0;
  bool open = false;
  Script script = [this](uint64_t, uint64_t slice, uint64_t&) {
    arrived += slice == 0;
    return open ? State::done : State::waiting;
  };
};

Script done_at_once = [](uint64_t, uint64_t, uint64_t&) { return State::done; };

TEST_CASE("a line at a ticket lock drains once its holder goes on") {
  constexpr uint32_t kWorkgroups = 20'000;
  // A holder that stays away for 20 slices lets the GPU fill with waiters, as one does whose thread loses its core.
  for (const uint64_t absence : {1, 20}) {
    uint64_t next = 0, serving = 0, slices = 0;
    Script lock = [&](uint64_t, uint64_t slice, uint64_t& ticket) {
      ++slices;
      if (slice == 0) ticket = next++;
      if (ticket != serving || (ticket % 5000 == 7 && slice < absence)) return State::preempted;
      ++serving;
      return State::done;
    };
    Rig rig;
    REQUIRE(rig.finish(*rig.start(lock, kWorkgroups)));
    CHECK(serving == kWorkgroups);
    CHECK(slices <= kWorkgroups + kWorkgroups / 5000 * absence * kWaveSlots);
  }
}

TEST_CASE("workgroups that look back at their predecessors need about one slice each") {
  constexpr uint32_t kWorkgroups = 20'000;
  uint64_t published = 0, slices = 0;
  Script scan = [&](uint64_t index, uint64_t slice, uint64_t&) {
    ++slices;
    if (index != published || (index % 5000 == 7 && slice < 20)) return State::waiting;
    ++published;
    return State::done;
  };
  Rig rig;
  REQUIRE(rig.finish(*rig.start(scan, kWorkgroups)));
  CHECK(slices <= kWorkgroups + kWorkgroups / 5000 * 20 * kWaveSlots);
}

TEST_CASE("a barrier across the whole GPU is met in a few slices for each workgroup") {
  uint64_t arrived = 0, slices = 0;
  Script meet = [&](uint64_t, uint64_t slice, uint64_t&) {
    ++slices;
    arrived += slice == 0;
    return arrived == kWaveSlots ? State::done : State::preempted;
  };
  Rig rig;
  REQUIRE(rig.finish(*rig.start(meet, kWaveSlots)));
  CHECK(slices <= 4 * kWaveSlots);
}

TEST_CASE("dispatches have the GPU's room in the order in which they came") {
  Gate first, second, third;
  Rig rig;
  const auto executions = {rig.start(first.script, 100), rig.start(second.script, kWaveSlots),
                           rig.start(third.script, kWaveSlots)};
  CHECK_FALSE(rig.run_until([&] { return first.arrived + second.arrived + third.arrived > kWaveSlots; }));
  CHECK(first.arrived == 100);
  CHECK(second.arrived == 28);

  first.open = true;
  CHECK(rig.run_until([&] { return second.arrived == kWaveSlots; }));
  CHECK(third.arrived == 0);
  executions.begin()[1]->cancel();
  CHECK(rig.run_until([&] { return third.arrived == kWaveSlots; }));
}

TEST_CASE("a dispatch that fits passes one that does not") {
  Gate holder, large;
  Rig rig;
  [[maybe_unused]] const auto waiting = {rig.start(holder.script, kWaveSlots - 2), rig.start(large.script, 1, 16)};
  CHECK(rig.finish(*rig.start(done_at_once, 1000)));

  // Each of these waits for the next, which needs the place that the one before has left.
  uint64_t started = 0;
  Script window = [&](uint64_t index, uint64_t slice, uint64_t&) {
    started += slice == 0;
    return started > index + 1 || started == 50 ? State::done : State::waiting;
  };
  CHECK(rig.finish(*rig.start(window, 50)));
  CHECK(large.arrived == 0);
}

TEST_CASE("a long dispatch of small workgroups makes room for a large one") {
  Script slow = [](uint64_t index, uint64_t slice, uint64_t&) {
    return slice < 8 + index % 5 ? State::preempted : State::done;
  };
  Rig rig;
  const auto endless = rig.start(slow, UINT32_MAX);
  CHECK(rig.finish(*rig.start(done_at_once, 3, 16)));
  endless->cancel();
}

}  // namespace
}  // namespace coxa::cpu
