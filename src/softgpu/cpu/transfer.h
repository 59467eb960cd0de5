// The fast paths of loads and stores: a whole wave at once, within a range that has already been checked.
#pragma once

#include <cstdint>
#include <cstring>

#include "base/bits.h"
#include "softgpu/cpu/lanes.h"

namespace coxa::cpu {

// Calls visit(first lane, its 8 bits of `exec`) for each host vector that has active lanes.
template <class Visit>
[[gnu::always_inline]] inline void for_each_vector(uint64_t exec, Visit visit) {
#pragma nounroll
  for (size_t first = 0; exec != 0; first += kVectorLanes, exec >>= kVectorLanes)
    if (exec % 256 != 0) visit(first, static_cast<uint32_t>(exec % 256));
}

// Whether every active lane holds a value from `least` to `least + span`.
[[gnu::always_inline]] inline bool all_within(const uint32_t* lanes, uint64_t exec, uint32_t least, uint32_t span) {
  constexpr uint32_t kParts = kHalfWave / kVectorLanes;
#pragma nounroll
  for (; exec != 0; lanes += kHalfWave, exec >>= kHalfWave) {
    const auto outside = [&](U32x8 values) { return sign_bits(values > span); };
    U32x8 distances[kParts];
    U32x8 farthest = {};
    for (uint32_t part = 0; part < kParts; ++part) {
      distances[part] = vector_at(lanes + part * kVectorLanes) - least;
      farthest = __builtin_elementwise_max(farthest, distances[part]);
    }
    if (outside(farthest) == 0) continue;
    for (uint32_t part = 0; part < kParts; ++part)
      if ((outside(distances[part]) & exec >> part * kVectorLanes) != 0) return false;
  }
  return true;
}

// Items of kBytes at `host + offset`, and the registers that hold them. A load may overwrite the offsets.
template <uint32_t kBytes>
class Transfer {
 public:
  static constexpr uint32_t kWords = (kBytes + 3) / 4;

  [[gnu::always_inline]] static void load_lane(uint32_t* registers, uint64_t address) {
    const U32x4 item = load_one(address);
    for (uint32_t word = 0; word < kWords; ++word) registers[word * kMaxLanes] = item[word];
  }

  [[gnu::always_inline]] static void store_lane(const uint32_t* registers, uint64_t address) {
    U32x4 item = {};
    for (uint32_t word = 0; word < kWords; ++word) item[word] = registers[word * kMaxLanes];
    std::memcpy(pointer_to(address), &item, kBytes);
  }

  static void load(uint32_t* registers, uint64_t host, const uint32_t* offsets, uint64_t exec) {
    if (is_whole(exec) && vectors_step_by(offsets, exec, 0)) return load_repeated(registers, host, offsets, exec);
    if (kWords == 1 && is_whole(exec) && vectors_step_by(offsets, exec, kBytes))
      return load_consecutive(registers, host, offsets, exec);
    for_each_vector(exec, [=](size_t first, uint32_t active) __attribute__((always_inline)) {
      if (active == 0xff) return gather(registers + first, host, offsets + first);
      for_each_lane(active, [&](size_t lane) { load_lane(registers + first + lane, host + offsets[first + lane]); });
    });
  }

  static void store(const uint32_t* registers, uint64_t host, const uint32_t* offsets, uint64_t exec) {
    if (kWords == 1 && is_whole(exec) && vectors_step_by(offsets, exec, kBytes)) {
      return for_whole_halves(exec, [&](size_t first) {
        const Items items = __builtin_convertvector(vector_at(registers + first), Items);
        std::memcpy(pointer_to(host + offsets[first]), &items, sizeof items);
      });
    }
    for_each_vector(exec, [=](size_t first, uint32_t active) __attribute__((always_inline)) {
      const auto one = [&](size_t lane) { store_lane(registers + first + lane, host + offsets[first + lane]); };
      if (active != 0xff) return for_each_lane(active, one);
      for (size_t lane = 0; lane < kVectorLanes; ++lane) one(lane);
    });
  }

 private:
  using U32x4 = uint32_t __attribute__((vector_size(16)));
  using Item = std::conditional_t<kBytes == 1, uint8_t, std::conditional_t<kBytes == 2, uint16_t, uint32_t>>;
  using Items [[gnu::vector_size(kVectorLanes * sizeof(Item))]] = Item;

  static bool is_whole(uint64_t exec) { return exec == UINT64_MAX || exec == UINT32_MAX; }

  template <class Visit>
  [[gnu::always_inline]] static void for_whole_halves(uint64_t exec, Visit visit) {
#pragma nounroll
    for (size_t half = 0; exec != 0; half += kHalfWave, exec >>= kHalfWave) {
#pragma unroll
      for (size_t first = 0; first < kHalfWave; first += kVectorLanes) visit(half + first);
    }
  }

  // Whether within each host vector the offsets rise by `step`. The checked range never holds both ends of a run that
  // wraps around.
  [[gnu::always_inline]] static bool vectors_step_by(const uint32_t* offsets, uint64_t exec, uint32_t step) {
    if (offsets[1] - offsets[0] != step) return false;
    U32x8 errors = {};
    for_whole_halves(exec, [&](size_t first) {
      errors |= (vector_at(offsets + first) - U32x8{0, 1, 2, 3, 4, 5, 6, 7} * step) ^ offsets[first];
    });
    return sign_bits(errors == 0) == 0xff;
  }

  static U32x4 load_one(uint64_t address) {
    U32x4 item = {};
    std::memcpy(&item, pointer_to(address), kBytes);
    return item;
  }

  [[gnu::always_inline]] static void load_repeated(uint32_t* registers, uint64_t host, const uint32_t* offsets,
                                                   uint64_t exec) {
    for_whole_halves(exec, [&](size_t first) {
      const U32x4 item = load_one(host + offsets[first]);
      for (uint32_t word = 0; word < kWords; ++word)
        vector_at(registers + word * kMaxLanes + first) = U32x8{} + item[word];
    });
  }

  [[gnu::always_inline]] static void load_consecutive(uint32_t* registers, uint64_t host, const uint32_t* offsets,
                                                      uint64_t exec) {
    for_whole_halves(exec, [&](size_t first) {
      Items items;
      std::memcpy(&items, pointer_to(host + offsets[first]), sizeof items);
      vector_at(registers + first) = __builtin_convertvector(items, U32x8);
    });
  }

  [[gnu::always_inline]] static void gather(uint32_t* registers, uint64_t host, const uint32_t* offsets) {
    if constexpr (kWords == 1) {
      U32x8 items;
#pragma unroll
      for (uint32_t lane = 0; lane < kVectorLanes; ++lane) items[lane] = load_one(host + offsets[lane])[0];
      vector_at(registers) = items;
    } else {
      transpose(registers, host, offsets);
    }
  }

  [[gnu::always_inline]] static void transpose(uint32_t* registers, uint64_t host, const uint32_t* offsets) {
    U32x8 rows[4];
    for (int i = 0; i < 4; ++i)
      rows[i] =
          __builtin_shufflevector(load_one(host + offsets[i]), load_one(host + offsets[i + 4]), 0, 1, 2, 3, 4, 5, 6, 7);
    const auto unpack_low = [](U32x8 a, U32x8 b) { return __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13); };
    const auto unpack_high = [](U32x8 a, U32x8 b) { return __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15); };
    const U32x8 columns[] = {unpack_low(unpack_low(rows[0], rows[2]), unpack_low(rows[1], rows[3])),
                             unpack_high(unpack_low(rows[0], rows[2]), unpack_low(rows[1], rows[3])),
                             unpack_low(unpack_high(rows[0], rows[2]), unpack_high(rows[1], rows[3])),
                             unpack_high(unpack_high(rows[0], rows[2]), unpack_high(rows[1], rows[3]))};
    for (uint32_t word = 0; word < kWords; ++word) vector_at(registers + word * kMaxLanes) = columns[word];
  }
};

}  // namespace coxa::cpu
