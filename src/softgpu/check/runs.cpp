#include "softgpu/check/runs.h"

#include <bit>
#include <cstring>

#include "softgpu/cpu/lanes.h"

namespace coxa::check {
namespace {

// The lanes whose address is `step` more than that of the lane kDistance before, where both are among `lanes`.
template <uint32_t kDistance>
uint64_t stepping(const LaneAddresses& addresses, uint64_t lanes, uint64_t step) {
  using U64x4 = uint64_t __attribute__((vector_size(32)));
  using F64x4 = double __attribute__((vector_size(32)));
  const uint64_t pairs = lanes & lanes << kDistance;
  if (pairs == 0) return 0;
  uint64_t found = 0;
#pragma unroll
  for (uint32_t next = kDistance; next < isa::kMaxLanes; next += 4) {
    const uint32_t lane = next + 4 <= isa::kMaxLanes ? next : isa::kMaxLanes - 4;
    U64x4 these, those;
    std::memcpy(&these, &addresses[lane], sizeof these);
    std::memcpy(&those, &addresses[lane - kDistance], sizeof those);
    found |= static_cast<uint64_t>(__builtin_ia32_movmskpd256(F64x4(these - those == step))) << lane;
  }
  return found & pairs;
}

}  // namespace

std::span<const Run> find_runs(const LaneAddresses& addresses, uint64_t lanes, uint32_t bytes, bool merge, Runs& room) {
  uint64_t continuing = merge ? stepping<1>(addresses, lanes, bytes) : 0;
  if (!std::has_single_bit(lanes & ~continuing)) {
    // These are the repeats of a broadcast, and of a tile that is 16 or 32 threads wide.
    lanes &= ~stepping<1>(addresses, lanes, 0);
    lanes &= ~stepping<16>(addresses, lanes, 0);
    lanes &= ~stepping<32>(addresses, lanes, 0);
    continuing &= lanes & lanes << 1;
  }
  size_t count = 0;
  cpu::for_each_lane(lanes & ~continuing, [&](uint32_t lane) {
    room[count++] = {addresses[lane], (1 + std::countr_one(continuing >> lane >> 1)) * bytes, lane};
  });
  return std::span(room).first(count);
}

}  // namespace coxa::check
