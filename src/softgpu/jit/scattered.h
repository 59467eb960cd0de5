// Finds where the host has each lane's item, for addresses with no pattern.
#pragma once

#include <bit>

#include "base/bits.h"
#include "softgpu/cpu/host_vectors.h"
#include "softgpu/jit/memory_helpers.h"

namespace coxa::jit {

// Offsets have 32 bits in LDS, where addresses wrap, and otherwise 64.
template <class Offset>
class Scattered {
 public:
  // Whether all active lanes' items lie in LDS or in the window, which moves if it must. There must be an active lane.
  // A lane's address is base + site.scale * its index; an index of 64 bits is not scaled.
  template <class Index>
  [[gnu::always_inline]] bool find(cpu::Wave& wave, const Site& site, Window& window, uint32_t extent, uint64_t exec,
                                   uint64_t base, const Index* indices) {
    cpu::Group& group = *wave.group;
    const int32_t scale = sizeof(Index) == 8 ? 1 : site.scale;
    const Offset first = base + static_cast<Offset>(indices[std::countr_zero(exec)]) * scale;
    Offset begin = 0, limit = group.lds_bytes - std::min(group.lds_bytes, extent - 1);
    host_ = address_of(group.lds);
    if constexpr (sizeof(Offset) == 8) {
      if (first - window.begin >= window.whole_wave_limit) open_window(group, site, window, first, extent);
      group.access = &site.access;
      begin = window.begin;
      limit = window.whole_wave_limit;
      host_ = begin + window.host_offset;
    }
    return (cpu::has_avx512() ? find_wide<Index> : find_narrow<Index>)(offsets_, indices, exec, base - begin, scale,
                                                                       first - begin) < limit;
  }

  // An inactive lane repeats an active one, if its half of the wave has any. As a value, this stays in registers.
  struct Places {
    uint64_t host;
    const Offset* offsets;
    std::byte* operator[](size_t lane) const { return pointer_to<std::byte>(host) + offsets[lane]; }
  };
  Places places() const { return {host_, offsets_}; }

 private:
  // Returns the greatest offset.
  template <uint32_t kCount, class Index>
  [[gnu::always_inline]] static Offset find_offsets(Offset* offsets, const Index* indices, uint64_t exec, Offset origin,
                                                    int32_t scale, Offset first) {
    using Offsets [[gnu::vector_size(kCount * sizeof(Offset))]] = Offset;
    using Indices [[gnu::vector_size(kCount * sizeof(Index)), gnu::aligned(4), gnu::may_alias]] = Index;
    const Offset factor = sizeof(Index) == 8 ? 1 : static_cast<Index>(scale);
    Offsets greatest = {}, bits = {};
    for (uint32_t lane = 0; lane < kCount; ++lane) bits[lane] = 1 << lane;
#pragma nounroll
    for (; exec != 0; exec >>= cpu::kHalfWave, offsets += cpu::kHalfWave, indices += cpu::kHalfWave) {
      const Offsets active = Offsets{} + static_cast<uint32_t>(exec);
#pragma unroll
      for (uint32_t lane = 0; lane < cpu::kHalfWave; lane += kCount) {
        const Offsets all =
            __builtin_convertvector(*reinterpret_cast<const Indices*>(indices + lane), Offsets) * factor + origin;
        const Offsets some = (active & bits << lane) != 0 ? all : Offsets{} + first;
        std::memcpy(offsets + lane, &some, sizeof some);
        greatest = __builtin_elementwise_max(greatest, some);
      }
    }
    return __builtin_reduce_max(greatest);
  }

  template <class Index>
  [[gnu::noinline]] static Offset find_narrow(Offset* offsets, const Index* indices, uint64_t exec, Offset origin,
                                              int32_t scale, Offset first) {
    return find_offsets<32 / sizeof(Offset)>(offsets, indices, exec, origin, scale, first);
  }

  template <class Index>
  COXA_AVX512 static Offset find_wide(Offset* offsets, const Index* indices, uint64_t exec, Offset origin,
                                      int32_t scale, Offset first) {
    return find_offsets<64 / sizeof(Offset)>(offsets, indices, exec, origin, scale, first);
  }

  alignas(64) Offset offsets_[isa::kMaxLanes];
  uint64_t host_ = 0;
};

// Like for_each_lane(), but quicker where most lanes are active. If it is harmless, some inactive ones are visited too.
template <bool kHarmless, class Visit>
[[gnu::always_inline]] inline void for_each_of_many(uint64_t mask, Visit visit) {
  constexpr int kEnough = 12;
#pragma nounroll
  for (size_t first = 0; mask != 0; mask >>= cpu::kHalfWave, first += cpu::kHalfWave) {
    if (const auto half = static_cast<uint32_t>(mask);
        kHarmless ? std::popcount(half) >= kEnough : half == UINT32_MAX) {
#pragma unroll
      for (size_t lane = 0; lane < cpu::kHalfWave; ++lane) visit(first + lane);
    } else {
      cpu::for_each_lane(half, [&](size_t lane) { visit(first + lane); });
    }
  }
}

}  // namespace coxa::jit
