// The helpers of accesses whose addresses have no pattern. Scalar moves are as quick as the host's gathers, which some
// processors' microcode makes far slower.
#include <cstring>

#include "softgpu/cpu/atomics.h"
#include "softgpu/jit/scattered.h"

namespace coxa::jit {
namespace {

using cpu::Wave;
using isa::Access;

template <class Offset, class Index>
struct Irregular {
  static void go_slowly(Wave& wave, void* out, const Site& site, uint64_t exec, uint64_t base, const Index* indices,
                        const void* data, const void* second) {
    access_slowly(wave, out, site, exec, static_cast<const uint32_t*>(data), static_cast<const uint32_t*>(second),
                  [=, scale = uint64_t{site.scale}](uint32_t lane) { return base + indices[lane] * scale; });
  }

  template <uint32_t kBytes>
  static void load(Wave& wave, uint32_t* __restrict out, const Site& site, Window& window, uint64_t exec, uint64_t base,
                   const Index* indices) {
    if (exec == 0) return;
    Scattered<Offset> lanes;
    if (site.access.coherent || !lanes.find(wave, site, window, kBytes, exec, base, indices))
      return go_slowly(wave, out, site, exec, base, indices, nullptr, nullptr);
    for_each_of_many<true>(exec, [&, at = lanes.places()](size_t lane) {
      uint32_t item[kWords<kBytes>] = {};
      std::memcpy(item, at[lane], kBytes);
      std::memcpy(out + lane * kWords<kBytes>, item, sizeof item);
    });
  }

  template <uint32_t kBytes>
  static void store(Wave& wave, void*, const Site& site, Window& window, uint64_t exec, uint64_t base,
                    const Index* indices, const uint32_t* data) {
    if (exec == 0) return;
    Scattered<Offset> lanes;
    if (!lanes.find(wave, site, window, kBytes, exec, base, indices))
      return go_slowly(wave, nullptr, site, exec, base, indices, data, nullptr);
    for_each_of_many<false>(
        exec, [&, at = lanes.places()](size_t lane) { std::memcpy(at[lane], data + lane * kWords<kBytes>, kBytes); });
  }

  template <class Bits>
  static void update(Wave& wave, Bits* out, const Site& site, Window& window, uint64_t exec, uint64_t base,
                     const Index* indices, const Bits* data, const Bits* second) {
    if (exec == 0) return;
    const Access& access = site.access;
    Scattered<Offset> lanes;
    const bool together = !access.system_scope && access.space != isa::Space::scratch &&
                          lanes.find(wave, site, window, sizeof(Bits), exec, base, indices);
    const auto at = lanes.places();
    uint64_t address_bits = together ? address_of(at[std::countr_zero(exec)]) : 1;
    if (together && site.scale % sizeof(Bits) != 0)
      for_each_of_many<true>(exec, [&](size_t lane) { address_bits |= address_of(at[lane]); });
    if (address_bits % sizeof(Bits) != 0) return go_slowly(wave, out, site, exec, base, indices, data, second);

    const bool in_lds = is_in_lds(access, window.begin);
    if (in_lds && access.atomic == isa::Atomic::add && !is_float(access.type) && !out)
      return cpu::for_each_lane(exec, [&](size_t lane) { *reinterpret_cast<Bits*>(at[lane]) += data[lane]; });
    cpu::for_each_lane(exec, [&](uint32_t lane) {
      const Bits old = cpu::update_atomically(access, at[lane], data[lane], second ? second[lane] : 0, !in_lds);
      if (out) out[lane] = old;
    });
  }

  static uint64_t helper(const Access& access) {
    if (access.kind == Access::Kind::atomic)
      return access.bytes == 8 ? helper_offset(update<uint64_t>) : helper_offset(update<uint32_t>);
    return by_size(access.bytes, [&](auto bytes) {
      return access.writes() ? helper_offset(store<bytes>) : helper_offset(load<bytes>);
    });
  }
};

// Counting in LDS is common, and only this thread reaches it.
void add_in_lds(Wave& wave, uint32_t* out, const Site& site, Window& window, uint64_t exec, uint64_t base,
                const uint32_t* indices, const uint32_t* data) {
  constexpr uint32_t kRun = cpu::kHalfWave;
  auto* const words = reinterpret_cast<uint32_t*>(wave.group->lds);
  const uint32_t count = wave.group->lds_bytes / 4, origin = base, scale = site.scale;
  for (uint32_t first = 0; first < isa::kMaxLanes && static_cast<uint32_t>(exec >> first) == UINT32_MAX;
       first += kRun) {
    uint32_t places[kRun], greatest = 0;
    for (size_t lane = 0; lane < kRun; ++lane)
      greatest = std::max(greatest, places[lane] = std::rotr(origin + indices[first + lane] * scale, 2));
    if (greatest >= count) break;
    asm("" : "+m"(places));  // taking them out of vectors is slower than loading them
#pragma unroll
    for (size_t lane = 0; lane < kRun; lane += 4) {
      uint64_t at[2], add[2];
      std::memcpy(at, places + lane, sizeof at);
      std::memcpy(add, data + first + lane, sizeof add);
      asm("" : "+r"(at[0]), "+r"(at[1]), "+r"(add[0]), "+r"(add[1]));
      for (int i = 0; i < 4; ++i) words[static_cast<uint32_t>(at[i / 2] >> i % 2 * 32)] += add[i / 2] >> i % 2 * 32;
    }
    exec ^= uint64_t{UINT32_MAX} << first;
  }
  if (exec != 0) Irregular<uint32_t, uint32_t>::update(wave, out, site, window, exec, base, indices, data, data);
}

}  // namespace

uint64_t irregular_helper(const Access& access, isa::Type index) {
  const bool counts = access.kind == Access::Kind::atomic && access.atomic == isa::Atomic::add && access.bytes == 4 &&
                      !is_float(access.type) && !access.returns;
  if (access.space == isa::Space::shared && counts) return helper_offset(add_in_lds);
  if (access.space == isa::Space::shared) return Irregular<uint32_t, uint32_t>::helper(access);
  if (is_wide(index)) return Irregular<uint64_t, int64_t>::helper(access);
  return is_signed(index) ? Irregular<uint64_t, int32_t>::helper(access)
                          : Irregular<uint64_t, uint32_t>::helper(access);
}

}  // namespace coxa::jit
