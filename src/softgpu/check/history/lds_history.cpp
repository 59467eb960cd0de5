#include "softgpu/check/history/lds_history.h"

#include <algorithm>
#include <utility>

namespace coxa::check {
namespace {

using Bits [[gnu::vector_size(32), gnu::may_alias]] = uint64_t;

constexpr uint32_t kParts = 256;
constexpr uint32_t kMostEntries = 8192;
constexpr int kMostRuns = 4;  // that are mapped one by one; more count with their gaps

Bits& bits(auto& parts) { return *reinterpret_cast<Bits*>(parts.words.data()); }

// A shift by 64 or more gives zero.
Bits parts_from(uint32_t first) {
  using Signed [[gnu::vector_size(32)]] = long long;
  const Signed skipped = __builtin_elementwise_max(first - Signed{0, 64, 128, 192}, Signed{});
  return Bits(__builtin_ia32_psllv4di(~Signed{}, skipped));
}

}  // namespace

void LdsHistory::begin(const Operations& operations, uint32_t size) {
  operations_ = &operations;
  part_shift_ = std::bit_width((std::max(size, 1u) - 1) / kParts);
  barrier_time_ = 0;
  written.clear(std::min(size, cpu::Lds::kMostBytes));
  start_epoch();
}

void LdsHistory::start_epoch() {
  uses_shadow_ = false;
  entries_ = 0;
  journal_.rewind();
  for (Map* map : {&reads_, &writes_, &updates_}) {
    map->by_any = map->by_several = {};
    map->waves = 0;
  }
}

void LdsHistory::move_to(uint32_t barrier_time) {
  if (std::exchange(barrier_time_, barrier_time) != barrier_time) start_epoch();
}

bool LdsHistory::note(const Moment& moment, bool writes, const Footprint& print) {
  move_to(moment.barrier_time);
  const Manner manner = moment.stamp.manner();
  if (uses_shadow_ || manner == Manner::flag || entries_ == kMostEntries) return false;

  Bits reached = {};
  const auto reach = [&](uint32_t offset, uint32_t size) {
    reached |= parts_from(offset >> part_shift_) & ~parts_from(((offset + size - 1) >> part_shift_) + 1);
  };
  if (std::popcount(print.starts) <= kMostRuns) {
    print.for_each_run([&](Run run) { reach(run.address, run.size); });
  } else {
    reach(print.begin(), print.extent());
  }

  const uint32_t wave = moment.stamp.wave % kWavesPerGroup;
  const auto own = [&](Map& map) { return map.waves >> wave & 1 ? bits(map.by_wave[wave]) : Bits{}; };
  const auto others = [&](Map& map) { return bits(map.by_several) | (bits(map.by_any) & ~own(map)); };
  Bits rivals = others(writes_);
  if (writes) rivals |= others(reads_);
  if (manner == Manner::plain) rivals |= others(updates_);
  if (__builtin_reduce_or(reached & rivals) != 0) return false;

  Map& map = !writes ? reads_ : manner == Manner::plain ? writes_ : updates_;
  bits(map.by_several) |= reached & others(map);
  bits(map.by_any) |= reached;
  bits(map.by_wave[wave]) = own(map) | reached;
  map.waves |= 1u << wave;
  ++entries_;
  journal_.add(moment, writes, print);
  return true;
}

Shadow& LdsHistory::shadow_at(const Moment& moment) {
  move_to(moment.barrier_time);
  if (!std::exchange(uses_shadow_, true)) journal_.replay(shadow_, isa::kSharedAperture, *operations_, Knowledge());
  return shadow_;
}

}  // namespace coxa::check
