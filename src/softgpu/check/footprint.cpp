#include "softgpu/check/footprint.h"

#include <algorithm>

#include "base/bits.h"

namespace coxa::check {
namespace {

using cpu::kVectorLanes;
using cpu::U32x8;
using cpu::vector_at;
using isa::Space;

constexpr isa::LaneTable kZeros{};

// The lanes for which test(first lane of a vector) holds.
template <uint32_t kLanes, class Test>
[[gnu::always_inline]] inline uint64_t lanes_where(Test test, uint32_t from = 0) {
  uint64_t found = 0;
#pragma unroll
  for (uint32_t first = from; first < kLanes; first += kVectorLanes)
    found |= uint64_t{cpu::sign_bits(test(first))} << first;
  return found;
}

template <uint32_t kLanes>
void find_bounds(Footprint& print) {
  U32x8 least = ~U32x8{}, most = {};
#pragma unroll
  for (uint32_t first = 0; first < kLanes; first += kVectorLanes) {
    const U32x8 these = vector_at(&print.offsets[first]);
    least = __builtin_elementwise_min(least, cpu::blend(print.lanes >> first, these, least));
    most = __builtin_elementwise_max(most, cpu::blend(print.lanes >> first, these, most));
  }
  print.least = __builtin_reduce_min(least);
  print.most = __builtin_reduce_max(most);
}

// Fills in the lanes, the runs and the bounds, for the offsets `low + added`.
template <uint32_t kLanes>
void find_runs(Footprint& print, uint64_t lanes, const uint32_t* low, uint32_t added) {
  U32x8 steps[kLanes / kVectorLanes], before = {};
#pragma unroll
  for (uint32_t first = 0; first < kLanes; first += kVectorLanes) {
    const U32x8 these = vector_at(low + first) + added;
    vector_at(&print.offsets[first]) = these;
    steps[first / kVectorLanes] = these - __builtin_shufflevector(before, these, 7, 8, 9, 10, 11, 12, 13, 14);
    before = these;
  }
  const auto stepping = [&](uint32_t step) {
    return lanes & lanes << 1 &
           lanes_where<kLanes>([&](uint32_t first) { return steps[first / kVectorLanes] == step; });
  };
  const auto repeating = [&](uint32_t distance) {
    const auto same = [&](uint32_t first) { return vector_at(low + first) == vector_at(low + first - distance); };
    return lanes & lanes << distance & lanes_where<kLanes>(same, distance);
  };

  // These are the repeats of a broadcast, and of a tile that is 16 or 32 threads wide.
  const uint64_t continuing = stepping(print.bytes);
  print.lanes =
      std::has_single_bit(lanes & ~continuing) ? lanes : lanes & ~(stepping(0) | repeating(16) | repeating(32));
  print.starts = print.lanes & ~(continuing & print.lanes << 1);

  print.least = low[std::countr_zero(print.lanes)] + added;
  print.most = low[std::bit_width(print.lanes) - 1] + added;
  if (std::has_single_bit(print.starts) && print.least <= print.most) return;
  find_bounds<kLanes>(print);
  if (print.most > UINT32_MAX - print.bytes) print.starts = print.lanes;  // a run might wrap
}

void find_runs(Footprint& print, uint64_t lanes, const uint32_t* low, uint32_t added) {
  if (std::has_single_bit(lanes)) {
    const uint32_t lane = std::countr_zero(lanes);
    print.lanes = print.starts = lanes;
    print.least = print.most = print.offsets[lane] = low[lane] + added;
  } else {
    lanes >> cpu::kHalfWave ? find_runs<isa::kMaxLanes>(print, lanes, low, added)
                            : find_runs<cpu::kHalfWave>(print, lanes, low, added);
  }
}

bool are_alike(const uint32_t* words, uint64_t lanes) {
  const uint32_t word = words[std::countr_zero(lanes)];
  const auto differs = [&](uint32_t first) { return vector_at(words + first) != word; };
  return std::has_single_bit(lanes) || (lanes & lanes_where<isa::kMaxLanes>(differs)) == 0;
}

}  // namespace

std::span<const Run> Footprint::runs(Runs& room) const {
  size_t count = 0;
  for_each_run([&](Run run) { room[count++] = run; });
  return std::span(room).first(count);
}

void Reach::take(const cpu::Wave& wave, const isa::Access& access, const cpu::Addresses& addresses) {
  const bool is_scalar = access.kind == isa::Access::Kind::scalar_load;
  lanes_ = is_scalar ? 1 : wave.exec();
  if (lanes_ == 0) return;
  footprint_.bytes = access.bytes;
  compact_ = true;
  const uint32_t* low = addresses.low ? addresses.low : kZeros.data();
  if (is_scalar) {
    footprint_.origin = align_down(addresses.base, 4);
    find_runs(footprint_, lanes_, kZeros.data(), 0);
  } else if (access.space == Space::shared || access.space == Space::scratch) {
    footprint_.origin = access.space == Space::shared ? isa::kSharedAperture : isa::kPrivateAperture;
    find_runs(footprint_, lanes_, low, addresses.base);
  } else if (access.space != Space::buffer && (!addresses.high || are_alike(addresses.high, lanes_))) {
    footprint_.origin = addresses.base + (addresses.high ? uint64_t{addresses.high[first_lane()]} << 32 : 0);
    find_runs(footprint_, lanes_, low, 0);
  } else {
    take_flat(wave, access, addresses);
  }
}

void Reach::take_flat(const cpu::Wave& wave, const isa::Access& access, const cpu::Addresses& addresses) {
  lanes_ = cpu::flat_addresses(wave, access, addresses, flat_);
  if (lanes_ == 0) return;
  isa::LaneTable low, high;
  std::ranges::transform(flat_, low.begin(), isa::primitive::low);
  std::ranges::transform(flat_, high.begin(), isa::primitive::high);
  compact_ = are_alike(high.data(), lanes_);
  footprint_.origin = uint64_t{high[first_lane()]} << 32;
  if (compact_) find_runs(footprint_, lanes_, low.data(), 0);
}

std::span<const Run> Reach::runs(Runs& room) const {
  if (compact_) return footprint_.runs(room);
  size_t count = 0;
  cpu::for_each_lane(lanes_, [&](uint32_t lane) { room[count++] = {flat_[lane], footprint_.bytes, lane}; });
  return std::span(room).first(count);
}

}  // namespace coxa::check
