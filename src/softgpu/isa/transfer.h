// The fast paths of memory access: half a wave at once, within a range that has already been checked.
#pragma once

#include <cstdint>
#include <cstring>

#include "base/bits.h"
#include "softgpu/isa/lanes.h"

namespace coxa::isa {

// The offsets of half a wave. Inactive lanes repeat an active one's, so it is safe to load for them too.
struct Spread {
  alignas(32) uint32_t offsets[kHalfWave];
  uint32_t least, greatest;

  [[gnu::always_inline]] Spread(const uint32_t* lanes, uint32_t mask) {
    const U32x8 filler = U32x8{} + lanes[std::countr_zero(mask)];
    U32x8 lower = filler;
    U32x8 upper = filler;
    for (uint32_t lane = 0; lane < kHalfWave; lane += kVectorLanes) {
      const U32x8 some = mask == ~0u ? vector_at(lanes + lane) : blend(mask >> lane, vector_at(lanes + lane), filler);
      vector_at(offsets + lane) = some;
      lower = __builtin_elementwise_min(lower, some);
      upper = __builtin_elementwise_max(upper, some);
    }
    least = __builtin_reduce_min(lower);
    greatest = __builtin_reduce_max(upper);
  }
};

// Whether every active lane holds what the first does.
inline bool all_equal(const uint32_t* lanes, uint32_t mask) {
  const uint32_t first = lanes[std::countr_zero(mask)];
  uint32_t equal = 0;
  for (uint32_t lane = 0; lane < kHalfWave; lane += kVectorLanes)
    equal |= sign_bits(vector_at(lanes + lane) == first) << lane;
  return (mask & ~equal) == 0;
}

// Items of kBytes at `host + offset`, and the registers that hold them, from the first lane of the half wave on.
template <uint32_t kBytes>
class Transfer {
 public:
  static void load(uint32_t* registers, uint64_t host, const Spread& spread, uint32_t mask) {
    for (uint32_t lane = 0; lane < kHalfWave; lane += kVectorLanes) {
      const uint32_t some = mask >> lane & 0xff;
      if (some == 0) continue;
      const Words words = load_eight(host, spread.offsets + lane);
      for (uint32_t word = 0; word < kWords; ++word) {
        U32x8& to = vector_at(registers + word * kMaxLanes + lane);
        to = some == 0xff ? words[word] : blend(some, words[word], to);
      }
    }
  }

  static void store(const uint32_t* registers, uint64_t host, const Spread& spread, uint32_t mask) {
    for (uint32_t first = 0; first < kHalfWave; first += kVectorLanes) {
      const uint32_t some = mask >> first & 0xff;
      if (kBytes == 4 && some == 0xff && steps_by(spread.offsets + first, 4)) {
        vector_at(pointer_to<uint32_t>(host + spread.offsets[first])) = vector_at(registers + first);
        continue;
      }
      for_each_lane(some << first, [&](uint32_t lane) {
        U32x4 item = {};
        for (uint32_t word = 0; word < kWords; ++word) item[word] = registers[word * kMaxLanes + lane];
        std::memcpy(pointer_to(host + spread.offsets[lane]), &item, kBytes);
      });
    }
  }

 private:
  static constexpr uint32_t kWords = (kBytes + 3) / 4;
  using U32x4 = uint32_t __attribute__((vector_size(16)));
  struct Words {
    U32x8 all[kWords];
    U32x8& operator[](uint32_t word) { return all[word]; }
    U32x8 operator[](uint32_t word) const { return all[word]; }
  };

  static bool steps_by(const uint32_t* offsets, uint32_t step) {
    // Offsets that would wrap around are not consecutive.
    const U32x8 wanted = U32x8{0, 1, 2, 3, 4, 5, 6, 7} * step + offsets[0];
    return sign_bits(vector_at(offsets) == wanted) == 0xff && offsets[7] >= offsets[0];
  }

  static U32x4 load_one(uint64_t address) {
    U32x4 item = {};
    std::memcpy(&item, pointer_to(address), kBytes);
    return item;
  }

  [[gnu::always_inline]] static Words load_eight(uint64_t host, const uint32_t* offsets) {
    Words words;
    if (kBytes == 4 && steps_by(offsets, 4)) {
      words[0] = vector_at(pointer_to<uint32_t>(host + offsets[0]));
    } else if (steps_by(offsets, 0)) {
      const U32x4 item = load_one(host + offsets[0]);
      for (uint32_t word = 0; word < kWords; ++word) words[word] = U32x8{} + item[word];
    } else if constexpr (kWords == 1) {
#pragma unroll
      for (uint32_t lane = 0; lane < kVectorLanes; ++lane) words[0][lane] = load_one(host + offsets[lane])[0];
    } else {
      transpose(host, offsets, words);
    }
    return words;
  }

  [[gnu::always_inline]] static void transpose(uint64_t host, const uint32_t* offsets, Words& words) {
    U32x8 rows[4];
    for (int i = 0; i < 4; ++i)
      rows[i] =
          __builtin_shufflevector(load_one(host + offsets[i]), load_one(host + offsets[i + 4]), 0, 1, 2, 3, 4, 5, 6, 7);
    const auto lower = [](U32x8 a, U32x8 b) { return __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13); };
    const auto upper = [](U32x8 a, U32x8 b) { return __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15); };
    const U32x8 columns[] = {lower(lower(rows[0], rows[2]), lower(rows[1], rows[3])),
                             upper(lower(rows[0], rows[2]), lower(rows[1], rows[3])),
                             lower(upper(rows[0], rows[2]), upper(rows[1], rows[3])),
                             upper(upper(rows[0], rows[2]), upper(rows[1], rows[3]))};
    for (uint32_t word = 0; word < kWords; ++word) words[word] = columns[word];
  }
};

}  // namespace coxa::isa
