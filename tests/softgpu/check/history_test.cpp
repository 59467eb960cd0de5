// Random accesses go through the footprints, the journals and the shadows, and through a list of all earlier accesses.
#include "softgpu/check/history/history.h"

#include <algorithm>
#include <bitset>
#include <catch2/catch_test_macros.hpp>
#include <memory>
#include <random>

#include "softgpu/check/history/lds_history.h"

namespace coxa::check {
namespace {

constexpr uint32_t kBytes = 3 * 4096;
using Bytes = std::bitset<kBytes>;

struct Made {
  Moment moment;
  bool writes;
  Bytes bytes;
};

class Accesses {
 public:
  explicit Accesses(uint64_t seed) : random(seed) {}

  uint32_t below(uint32_t limit) { return random() % limit; }

  // In a row, strided, all alike, in the rows of a tile, or scattered.
  Made make(const Moment& moment, bool writes, isa::Space space, uint64_t base) {
    const uint8_t size = 1 << below(5);
    const uint32_t start = below(kBytes / size), shape = below(5), stride = shape == 0 ? 1 : shape == 1 ? 3 : 0;
    const uint64_t exec = (below(2) != 0 ? UINT64_MAX >> below(64) : random() & random() & random()) | 1ull
                                                                                                           << below(64);
    std::memcpy(&wave_->sgpr[isa::kExec], &exec, sizeof exec);
    Made made = {moment, writes, {}};
    isa::LaneTable offsets;
    for (uint32_t lane = 0; lane < isa::kMaxLanes; ++lane) {
      const uint32_t item = start + lane * stride + (shape == 3 ? lane % 16 : shape == 4 ? below(200) : 0);
      offsets[lane] = item % (kBytes / size) * size;
      for (uint32_t byte = 0; byte < size && exec >> lane & 1; ++byte) made.bytes.set(offsets[lane] + byte);
    }
    const auto kind = writes ? isa::Access::Kind::store : isa::Access::Kind::load;
    reach.take(*wave_, {.kind = kind, .space = space, .bytes = size}, {.base = base, .low = offsets.data()});
    return made;
  }

  bool has_conflict(Shadow& shadow, HappensBefore& view, bool writes, uint64_t base) {
    Runs room;
    std::vector<Conflict> conflicts;
    shadow.check(view, writes, reach.runs(room), base, reach.footprint()->bytes, conflicts);
    return !conflicts.empty();
  }

  std::mt19937_64 random;
  Reach reach;

 private:
  const std::unique_ptr<cpu::Wave> wave_ = std::make_unique<cpu::Wave>();
};

template <class IsOrdered>
bool races(const std::vector<Made>& earlier, const Made& made, IsOrdered is_ordered) {
  return std::ranges::any_of(earlier, [&](const Made& other) {
    return (other.writes || made.writes) && !is_ordered(other.moment) && (other.bytes & made.bytes).any();
  });
}

TEST_CASE("a footprint's runs cover the bytes that its lanes reach, and no others") {
  Accesses accesses(1);
  for (int round = 0; round < 1000; ++round) {
    const Made made = accesses.make({}, false, isa::Space::global, 0);
    const Footprint& print = *accesses.reach.footprint();
    Bytes covered;
    print.for_each_run([&](Run run) {
      for (uint32_t byte = 0; byte < run.size; ++byte) covered.set(run.address + byte);
    });
    REQUIRE(covered == made.bytes);
    REQUIRE((made.bytes[print.begin()] && (made.bytes << (kBytes - print.begin())).none()));
    REQUIRE((made.bytes >> (print.begin() + print.extent() - 1)) == 1);
  }
}

TEST_CASE("written bytes are those that were added and not removed") {
  Accesses accesses(2);
  for (int trial = 0; trial < 20; ++trial) {
    WrittenBytes written(kBytes, false, Users::many);
    Bytes model;
    const uint32_t filled = 1 + accesses.below(kBytes);
    written.add(0, filled);
    model = ~Bytes() >> (kBytes - filled);
    for (int round = 0; round < 60; ++round) {
      const Made made = accesses.make({}, false, isa::Space::global, 0);
      REQUIRE(written.has(*accesses.reach.footprint(), 0) == (made.bytes & ~model).none());
      if (round % 8 == 7) {
        const uint32_t offset = accesses.below(kBytes - 8);
        written.remove(offset, 0b1001);
        model &= ~(Bytes(0b1001) << offset);
      } else {
        written.add(*accesses.reach.footprint(), 0);
        model |= made.bytes;
      }
    }
  }
}

TEST_CASE("the first race in LDS is found, and none before it") {
  const auto operations = std::make_unique<Operations>();
  const auto lds = std::make_unique<LdsHistory>();
  const Knowledge nothing;
  Accesses accesses(3);
  int noted = 0;
  for (int trial = 0; trial < 300; ++trial) {
    lds->begin(*operations, kBytes);
    std::vector<Made> earlier;
    Moment now = {{.operation = operations->add({})}};
    for (bool raced = false; !raced; ++now.stamp.time) {
      if (accesses.below(6) == 0) now.barrier_time = now.stamp.time;
      now.stamp.wave = accesses.below(4);
      const Made made = accesses.make(now, accesses.below(3) == 0, isa::Space::shared, 0);
      HappensBefore view(*operations, 0, nothing);
      view.move_to(now);
      view.in_lds = true;
      if (lds->note(now, made.writes, *accesses.reach.footprint())) {
        ++noted;
      } else {
        raced = accesses.has_conflict(lds->shadow_at(now), view, made.writes, isa::kSharedAperture);
      }
      REQUIRE(raced == races(earlier, made, [&](const Moment& other) {
                return other.stamp.wave == now.stamp.wave || other.stamp.time < now.barrier_time;
              }));
      earlier.push_back(made);
    }
  }
  CHECK(noted > 1000);
}

// Kernels of a few workgroups, on two streams of which one sometimes waits for the other.
TEST_CASE("the first race in an allocation is found, and none before it") {
  constexpr uint64_t kBase = 0x7f00'0000'0000;
  const auto operations = std::make_unique<Operations>();
  Accesses accesses(4);
  int noted = 0;
  for (int trial = 0; trial < 300; ++trial) {
    History history(kBase, kBytes, true);
    std::array<Knowledge, 2> streams;
    std::vector<Made> earlier;
    for (bool raced = false; !raced;) {
      const uint32_t stream = accesses.below(2), writes_in_four = accesses.below(5);
      Knowledge& known = streams[stream];
      if (accesses.below(3) != 0) known.join(*operations, streams[1 - stream]);
      const User user = {*operations, operations->add({.chain = stream}), known};
      for (uint32_t left = 1 + accesses.below(4); left != 0 && !raced; --left) {
        const Moment now = {{.operation = user.operation, .wave = accesses.below(3) * kWavesPerGroup}};
        const Made made = accesses.make(now, accesses.below(4) < writes_in_four, isa::Space::global, kBase);
        HappensBefore view(*operations, 0, known);
        view.move_to(now);
        const auto lease = history.lease(user, made.writes, nullptr);
        if (lease && history.note(*lease, now, *accesses.reach.footprint())) {
          ++noted;
        } else {
          raced = accesses.has_conflict(history.shadow_for(user, made.writes), view, made.writes, kBase);
        }
        REQUIRE(raced == races(earlier, made, [&](const Moment& other) {
                  const bool same_wave = other.stamp.operation == user.operation && other.stamp.wave == now.stamp.wave;
                  return same_wave || known.has_whole(*operations, other.stamp.operation);
                }));
        earlier.push_back(made);
      }
      known.add_whole(*operations, user.operation);
    }
  }
  CHECK(noted > 1000);
}

TEST_CASE("journals that outgrow their memory are settled, and none of their accesses is lost") {
  const auto operations = std::make_unique<Operations>();
  const Knowledge nothing;
  const auto history = std::make_shared<History>(0, kBytes, true);
  const User reader = {*operations, operations->add({}), nothing};
  Backlog backlog;
  const auto lease = history->lease(reader, false, nullptr);
  backlog.add(reader.operation, history);
  const Moment moment = {{.operation = reader.operation}};
  REQUIRE(history->note(*lease, moment, Footprint::of_range(8, 4)));
  const Footprint other = Footprint::of_range(4096, 4096);
  uint64_t most = 0;
  while (history->note(*lease, moment, other) && most < 128 << 20) {
    most = std::max(most, Journal::total_bytes());
    backlog.limit();
  }
  CHECK(most >> 20 == 64);
  CHECK(Journal::total_bytes() == 0);

  HappensBefore writer(*operations, operations->add({.chain = 1}), nothing);
  CHECK(history->settle().unordered_accesses(writer, 8, 12).size() == 1);
  CHECK(history->settle().unordered_accesses(writer, 12, 4096).empty());
}

}  // namespace
}  // namespace coxa::check
