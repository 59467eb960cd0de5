// The cooperative groups within one wave: tiles and coalesced threads, how they are made, and their collectives.
#pragma once

#include <hip/device/groups.h>
#include <hip/device/integer.h>
#include <hip/device/library.h>

namespace cooperative_groups {

namespace internal {

__COXA_DEVICE ullong lowest_bits(unsigned count) { return count < 64 ? (1ull << count) - 1 : ~0ull; }

__COXA_DEVICE Membership of_lanes(ullong lanes, unsigned meta_size = 1, unsigned meta_rank = 0) {
  return {cg_coalesced_group, __popcll(lanes), __popcll(lanes & (__lanemask_eq() - 1)), lanes, meta_size, meta_rank};
}

// The calling thread's tile, when the parent is cut into runs of `tile_size` ranks. The last run may be shorter.
__COXA_DEVICE Membership tile_of(const Membership& parent, unsigned tile_size) {
  __hip_assert(tile_size != 0 && (tile_size & (tile_size - 1)) == 0);
  const unsigned rank = parent.rank & (tile_size - 1), first = parent.rank - rank;
  const unsigned size = parent.size - first < tile_size ? parent.size - first : tile_size;
  const unsigned meta_size = (parent.size + tile_size - 1) / tile_size, meta_rank = parent.rank / tile_size;
  if (parent.type == cg_coalesced_group) {
    const ullong up_to_last = lowest_bits(__fns64(parent.lanes, 0, first + size) + 1);
    return of_lanes(parent.lanes & up_to_last & ~lowest_bits(__fns64(parent.lanes, 0, first + 1)), meta_size,
                    meta_rank);
  }
  __hip_assert(size <= static_cast<unsigned>(warpSize));
  return {cg_tiled_group, size, rank, lowest_bits(size) << (__lane_id() - rank), meta_size, meta_rank};
}

// What tiles and coalesced groups share. In the masks that it returns, a bit stands for a rank, not a lane.
class LaneGroup : public thread_group {
 public:
  using thread_group::thread_group;

  __COXA_DEVICE unsigned meta_group_size() const { return self_.meta_size; }
  __COXA_DEVICE unsigned meta_group_rank() const { return self_.meta_rank; }
  static __COXA_DEVICE void sync() { __syncwarp(); }

  __COXA_DEVICE int any(int predicate) const { return (__ballot(predicate) & self_.lanes) != 0; }
  __COXA_DEVICE int all(int predicate) const { return !any(!predicate); }
  __COXA_DEVICE ullong ballot(int predicate) const { return ranks_of(__ballot(predicate)); }
  template <class T>
  __COXA_DEVICE ullong match_any(T value) const {
    return ranks_of(__match_any(value));
  }
  template <class T>
  __COXA_DEVICE ullong match_all(T value, int& all_same) const {
    return ranks_of(__coxa::match_all(__coxa::members(self_.lanes), value, &all_same));
  }

 private:
  __COXA_DEVICE ullong ranks_of(ullong lanes) const {
    if (self_.type == cg_tiled_group) return (lanes & self_.lanes) >> __builtin_ctzll(self_.lanes);
    ullong ranks = 0, rank_bit = 1;
    for (ullong rest = self_.lanes; rest; rest &= rest - 1, rank_bit <<= 1) {
      if (lanes >> __builtin_ctzll(rest) & 1) ranks |= rank_bit;
    }
    return ranks;
  }
};

}  // namespace internal

template <unsigned size>
using is_valid_tile_size = __hip_internal::bool_constant<size != 0 && size <= 64 && (size & (size - 1)) == 0>;

class tiled_group : public internal::LaneGroup {
 public:
  using LaneGroup::LaneGroup;
};

// Shuffles take references, because in a member function clang applies __COXA_MAYBE_UNSET to the wrong argument.
class coalesced_group : public internal::LaneGroup {
 public:
  using LaneGroup::LaneGroup;

  template <class T>
  __COXA_DEVICE T shfl(const T& value, int rank) const {
    return read_rank(value, static_cast<unsigned>(rank) % size());
  }
  template <class T>
  __COXA_DEVICE T shfl_up(const T& value, unsigned delta) const {
    return read_rank(value, delta <= thread_rank() ? thread_rank() - delta : thread_rank());
  }
  template <class T>
  __COXA_DEVICE T shfl_down(const T& value, unsigned delta) const {
    return read_rank(value, delta < size() - thread_rank() ? thread_rank() + delta : thread_rank());
  }

 private:
  template <class T>
  __COXA_DEVICE T read_rank(const T& value, unsigned rank) const {
    return __coxa::read_lane(value, __fns64(self_.lanes, 0, static_cast<int>(rank) + 1));
  }
};

template <unsigned tile_size, class Parent = void>
class thread_block_tile : public thread_block_tile<tile_size, void> {
 public:
  using thread_block_tile<tile_size, void>::thread_block_tile;
};

template <unsigned tile_size>
class thread_block_tile<tile_size, void> : public tiled_group {
  static_assert(is_valid_tile_size<tile_size>::value,
                "A tile's size must be a power of two, and no more than a wave's.");

 public:
  using tiled_group::tiled_group;

  static __COXA_DEVICE constexpr unsigned size() { return tile_size; }
  static __COXA_DEVICE constexpr unsigned num_threads() { return tile_size; }
  static __COXA_DEVICE unsigned thread_rank() { return __lane_id() & (tile_size - 1); }

  template <class T>
  __COXA_DEVICE T shfl(const T& value, int rank) const {
    return __coxa::shuffle(value, rank, tile_size);
  }
  template <class T>
  __COXA_DEVICE T shfl_up(const T& value, unsigned delta) const {
    return __coxa::shuffle_up(value, delta, tile_size);
  }
  template <class T>
  __COXA_DEVICE T shfl_down(const T& value, unsigned delta) const {
    return __coxa::shuffle_down(value, delta, tile_size);
  }
  template <class T>
  __COXA_DEVICE T shfl_xor(const T& value, unsigned flip) const {
    return __coxa::shuffle_xor(value, static_cast<int>(flip), tile_size);
  }
};

__COXA_DEVICE coalesced_group coalesced_threads() { return coalesced_group(internal::of_lanes(__activemask())); }
__COXA_DEVICE thread_group this_thread() { return thread_group(internal::of_lanes(__lanemask_eq())); }

template <unsigned tile_size, class Parent>
__COXA_DEVICE thread_block_tile<tile_size, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<tile_size, Parent>(internal::tile_of(parent.__membership(), tile_size));
}
__COXA_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned tile_size) {
  return thread_group(internal::tile_of(parent.__membership(), tile_size));
}
__COXA_DEVICE tiled_group tiled_partition(const tiled_group& parent, unsigned tile_size) {
  return tiled_group(internal::tile_of(parent.__membership(), tile_size));
}
__COXA_DEVICE coalesced_group tiled_partition(const coalesced_group& parent, unsigned tile_size) {
  return coalesced_group(internal::tile_of(parent.__membership(), tile_size));
}

// The members that pass the same label as the caller.
template <class Label>
__COXA_DEVICE coalesced_group labeled_partition(const internal::LaneGroup& parent, Label label) {
  return coalesced_group(internal::of_lanes(__match_any(label) & parent.__membership().lanes));
}
__COXA_DEVICE coalesced_group binary_partition(const internal::LaneGroup& parent, bool side) {
  return labeled_partition(parent, side);
}

}  // namespace cooperative_groups
