// The helpers that reach memory. Each has a fast path for lanes that all lie in LDS or in one region, and leaves the
// rest, with every fault, to the code that the interpreter uses.
#include <bit>
#include <cstring>

#include "base/bits.h"
#include "softgpu/cpu/access.h"
#include "softgpu/cpu/atomics.h"
#include "softgpu/cpu/lanes.h"
#include "softgpu/jit/helpers.h"

namespace coxa::jit {
namespace {

using cpu::for_each_lane;
using cpu::Wave;
using isa::Access;
using isa::kMaxLanes;
using isa::Space;

constexpr uint16_t kSpareData = isa::kFirstSpare;
constexpr uint16_t kSpareSecond = kSpareData + 4;
constexpr uint16_t kSpareResult = kSpareSecond + 4;
constexpr uint16_t kSpareScalars = isa::kAddressableScalars;

uint64_t low_lanes(uint32_t count) { return UINT64_MAX >> (kMaxLanes - count); }

void access_through_registers(Wave& wave, void* out, const Site& site, uint64_t exec, const cpu::Addresses& addresses,
                              const uint32_t* data, const uint32_t* second) {
  const Access& access = site.access;
  const uint32_t words = access.registers();
  const auto stage = [&](uint16_t first, const uint32_t* items) {
    for (uint32_t word = 0; items && word < words; ++word)
      for (uint32_t lane = 0; lane < kMaxLanes; ++lane) wave.vgpr[first + word][lane] = items[lane * words + word];
  };
  stage(kSpareData, data);
  stage(kSpareSecond, second);
  std::memcpy(&wave.sgpr[isa::kExec], &exec, sizeof exec);
  access_memory(wave, access, addresses);
  if (!out) return;
  if (site.layout == Layout::dense(4)) return read_register(wave, static_cast<uint32_t*>(out), kSpareResult);
  for_each_lane(exec, [&](uint32_t lane) {
    for (uint32_t word = 0; word < words; ++word) {
      std::memcpy(static_cast<std::byte*>(out) + site.layout.offset(lane, word), &wave.vgpr[kSpareResult + word][lane],
                  std::min<uint32_t>(site.layout.bytes, 4));
    }
  });
}

template <class AddressOf>
[[gnu::noinline]] void access_slowly(Wave& wave, void* out, const Site& site, uint64_t exec, const uint32_t* data,
                                     const uint32_t* second, AddressOf address_of_lane) {
  isa::LaneTable low{}, high{};
  for_each_lane(exec, [&](uint32_t lane) {
    const uint64_t address = address_of_lane(lane);
    low[lane] = address;
    high[lane] = address >> 32;
  });
  const bool wide = site.access.space == Space::global || site.access.space == Space::flat;
  access_through_registers(wave, out, site, exec, {.low = low.data(), .high = wide ? high.data() : nullptr}, data,
                           second);
}

bool is_in_lds(const Access& access, uint64_t address) {
  return access.space == Space::shared || (access.space == Space::flat && address >> 32 == isa::kSharedAperture >> 32);
}

// Where the host has these bytes; null unless they are all there, and together.
[[gnu::always_inline]] inline std::byte* locate(cpu::Group& group, const Site& site, uint64_t address, uint64_t bytes) {
  if (is_in_lds(site.access, address)) {
    const auto offset = static_cast<uint32_t>(address);
    return fits(offset, bytes, group.lds_bytes) ? reinterpret_cast<std::byte*>(group.lds) + offset : nullptr;
  }
  if (site.access.space == Space::scratch || address >> 32 == isa::kPrivateAperture >> 32) return nullptr;
  group.access = &site.access;
  const cpu::Region& region = group.regions.find(*group.memory, address, site.slot);
  const bool allowed =
      fits(address - region.begin, bytes, region.end - region.begin) && (region.writable || !site.access.writes());
  return allowed ? pointer_to<std::byte>(address + region.host_offset) : nullptr;
}

// Calls move(first, mask, host) for each piece with active lanes: bit 0 of `mask` is the active lane `first`, whose
// item lies at `host`.
template <class Move>
[[gnu::always_inline]] inline void by_pieces(Wave& wave, void* out, const Site& site, uint64_t exec, uint64_t base,
                                             uint64_t piece_stride, const uint64_t* addresses, const uint32_t* data,
                                             Move move) {
  if (addresses)
    return access_slowly(wave, out, site, exec, data, nullptr, [=](uint32_t lane) { return addresses[lane]; });
  const Layout layout = site.layout;
  for (uint32_t start = 0; start < kMaxLanes; start += layout.piece, base += piece_stride) {
    const uint64_t active = exec >> start & low_lanes(layout.piece);
    if (active == 0) continue;
    const uint32_t skipped = std::countr_zero(active);
    const uint64_t mask = active >> skipped;
    const uint64_t extent = (std::bit_width(mask) - 1) * layout.stride + layout.bytes;
    if (std::byte* host = locate(*wave.group, site, base + skipped * layout.stride, extent)) {
      move(start + skipped, mask, host);
    } else {
      const auto address = [=](uint32_t lane) { return base + uint64_t{lane - start} * layout.stride; };
      access_slowly(wave, out, site, active << start, data, nullptr, address);
    }
  }
}

void load_regular(Wave& wave, std::byte* out, const Site& site, uint64_t exec, uint64_t base, uint64_t piece_stride,
                  const uint64_t* addresses) {
  const Layout layout = site.layout;
  by_pieces(wave, out, site, exec, base, piece_stride, addresses, nullptr,
            [&](uint32_t first, uint64_t mask, const std::byte* host) {
              const uint32_t last = (std::bit_width(mask) - 1) * layout.stride;
              if (!layout.split) return void(std::memcpy(out + layout.offset(first, 0), host, last + layout.bytes));
              for (uint32_t word = 0; word < layout.words(); ++word)
                std::memcpy(out + layout.offset(first, word), host + 4 * word, last + 4);
            });
}

void load_scalars(Wave& wave, void* out, const Site& site, uint64_t, uint64_t address) {
  locate(*wave.group, site, address, site.access.bytes);  // so that the site finds its region next time
  cpu::load_scalars(wave, site.access, address);
  std::memcpy(out, &wave.sgpr[kSpareScalars], site.access.bytes);
}

template <uint32_t kBytes>
constexpr uint32_t kWords = (kBytes + 3) / 4;

template <uint32_t kBytes>
[[gnu::always_inline]] inline void store_eight(std::byte* host, const uint32_t* items) {
  if constexpr (kBytes >= 4) {
    std::memcpy(host, items, 8 * kBytes);
  } else {
    using Narrow [[gnu::vector_size(8 * kBytes)]] = std::conditional_t<kBytes == 1, uint8_t, uint16_t>;
    const Narrow narrow = __builtin_convertvector(cpu::vector_at(items), Narrow);
    std::memcpy(host, &narrow, sizeof narrow);
  }
}

template <uint32_t kBytes>
[[gnu::noinline]] void store_by_pieces(Wave& wave, const Site& site, uint64_t exec, uint64_t base,
                                       uint64_t piece_stride, const uint64_t* addresses, const uint32_t* data) {
  const uint32_t stride = site.layout.stride;
  by_pieces(
      wave, nullptr, site, exec, base, piece_stride, addresses, data,
      [&](uint32_t first, uint64_t mask, std::byte* host) {
        const uint32_t* items = data + first * kWords<kBytes>;
        for (; stride == kBytes && (mask & 0xff) == 0xff; mask >>= 8, host += 8 * kBytes, items += 8 * kWords<kBytes>)
          store_eight<kBytes>(host, items);
        for_each_lane(mask,
                      [&](uint32_t lane) { std::memcpy(host + lane * stride, items + lane * kWords<kBytes>, kBytes); });
      });
}

// Most often every lane stores, and the items of a piece lie side by side.
template <uint32_t kBytes>
void store_regular(Wave& wave, void*, const Site& site, uint64_t exec, uint64_t base, uint64_t piece_stride,
                   const uint64_t* addresses, const uint32_t* data) {
  const uint32_t lanes = wave.lanes;
  const uint32_t piece = site.layout.piece;
  const bool is_plain =
      exec == low_lanes(lanes) && site.layout.stride == kBytes && !addresses && piece_stride < kFarthestPiece;
  const uint64_t extent = ((lanes >> std::countr_zero(piece)) - 1) * piece_stride + piece * kBytes;
  std::byte* host = is_plain ? locate(*wave.group, site, base, extent) : nullptr;
  if (!host) return store_by_pieces<kBytes>(wave, site, exec, base, piece_stride, addresses, data);
  for (const uint32_t* end = data + lanes * kWords<kBytes>; data != end; host += piece_stride) {
#pragma nounroll
    for (uint32_t lane = 0; lane < piece; lane += 8, data += 8 * kWords<kBytes>)
      store_eight<kBytes>(host + lane * kBytes, data);
  }
}

// The addresses of an irregular access.
template <class Index>
class Scattered {
 public:
  Scattered(const Site& site, uint64_t base, const Index* indices)
      : site_(site), scale_(site.scale), base_(base), indices_(indices) {}

  // Whether all active lanes' items are together in the host. There must be an active lane. From now on, the indices
  // are those in `harmless`, where an inactive lane near an active one repeats an active lane's.
  [[gnu::always_inline]] bool find_host(Wave& wave, uint64_t exec, Index* harmless) {
    using Eight [[gnu::vector_size(8 * sizeof(Index)), gnu::aligned(4), gnu::may_alias]] = Index;
    const Eight first = Eight{} + indices_[std::countr_zero(exec)];
    Eight lower = first;
    Eight upper = first;
    for (uint32_t lane = 0; exec != 0; lane += 8, exec >>= 8) {
      const Eight bits = (Eight{} + static_cast<Index>(exec)) & Eight{1, 2, 4, 8, 16, 32, 64, 128};
      const Eight some = bits == 0 ? first : *reinterpret_cast<const Eight*>(indices_ + lane);
      *reinterpret_cast<Eight*>(harmless + lane) = some;
      lower = __builtin_elementwise_min(lower, some);
      upper = __builtin_elementwise_max(upper, some);
    }
    const Index least = __builtin_reduce_min(lower);
    const Index most = __builtin_reduce_max(upper);
    indices_ = harmless;
    const uint64_t spread = static_cast<uint64_t>(most) - static_cast<uint64_t>(least);
    if (spread > UINT32_MAX * uint64_t{64}) return false;
    const uint64_t lowest = base_ + least * scale_;
    const std::byte* host = locate(*wave.group, site_, lowest, spread * scale_ + site_.access.bytes);
    host_base_ = address_of(host) - least * scale_;
    in_lds_ = is_in_lds(site_.access, lowest);
    return host != nullptr;
  }

  std::byte* host(size_t lane) const { return pointer_to<std::byte>(host_base_ + indices_[lane] * scale_); }
  bool in_lds() const { return in_lds_; }

  void go_slowly(Wave& wave, void* out, uint64_t exec, const uint32_t* data, const uint32_t* second) const {
    access_slowly(
        wave, out, site_, exec, data, second,
        [base = base_, indices = indices_, scale = scale_](uint32_t lane) { return base + indices[lane] * scale; });
  }

 private:
  const Site& site_;
  uint64_t scale_;
  uint64_t base_;
  const Index* indices_;
  uint64_t host_base_ = 0;
  bool in_lds_ = false;
};

// Like for_each_lane(), but quicker where the active lanes come in runs.
template <class Visit>
[[gnu::always_inline]] inline void for_each_of_many(uint64_t mask, Visit visit) {
  uint32_t first = 0;
  for (; (mask & 0xff) == 0xff; mask >>= 8, first += 8) {
#pragma unroll
    for (uint32_t lane = 0; lane < 8; ++lane) visit(size_t{first} + lane);
  }
  for_each_lane(mask, [&](uint32_t lane) { visit(first + lane); });
}

template <uint32_t kBytes, class Index>
void load_irregular(Wave& wave, uint32_t* out, const Site& site, uint64_t exec, uint64_t base, const Index* indices) {
  if (exec == 0) return;
  Scattered<Index> lanes(site, base, indices);
  Index harmless[kMaxLanes];
  if (site.access.coherent || !lanes.find_host(wave, exec, harmless))
    return lanes.go_slowly(wave, out, exec, nullptr, nullptr);
  // Loading for a few inactive lanes too is quicker than picking them out.
  const uint32_t covered = align_up(std::bit_width(exec), 8);
  for_each_of_many(3 * std::popcount(exec) >= static_cast<int>(covered) ? low_lanes(covered) : exec, [&](size_t lane) {
    uint32_t item[kWords<kBytes>] = {};
    std::memcpy(item, lanes.host(lane), kBytes);
    std::memcpy(out + lane * kWords<kBytes>, item, sizeof item);
  });
}

template <uint32_t kBytes, class Index>
void store_irregular(Wave& wave, void*, const Site& site, uint64_t exec, uint64_t base, const Index* indices,
                     const uint32_t* data) {
  if (exec == 0) return;
  Scattered<Index> lanes(site, base, indices);
  Index harmless[kMaxLanes];
  if (!lanes.find_host(wave, exec, harmless)) return lanes.go_slowly(wave, nullptr, exec, data, nullptr);
  for_each_of_many(exec, [&](size_t lane) { std::memcpy(lanes.host(lane), data + lane * kWords<kBytes>, kBytes); });
}

template <class Bits, class Index>
void update_irregular(Wave& wave, Bits* out, const Site& site, uint64_t exec, uint64_t base, const Index* indices,
                      const Bits* data, const Bits* second) {
  if (exec == 0) return;
  const Access& access = site.access;
  Scattered<Index> lanes(site, base, indices);
  Index harmless[kMaxLanes];
  const bool together = !access.system_scope && lanes.find_host(wave, exec, harmless);
  uint64_t address_bits = together ? address_of(lanes.host(std::countr_zero(exec))) : 1;
  if (together && site.scale % sizeof(Bits) != 0)
    for_each_lane(exec, [&](uint32_t lane) { address_bits |= address_of(lanes.host(lane)); });
  if (address_bits % sizeof(Bits) != 0)
    return lanes.go_slowly(wave, out, exec, reinterpret_cast<const uint32_t*>(data),
                           reinterpret_cast<const uint32_t*>(second));

  // Counting in LDS is common, and only this thread reaches it.
  if (lanes.in_lds() && access.atomic == isa::Atomic::add && !is_float(access.type) && !out)
    return for_each_of_many(exec, [&](size_t lane) { *reinterpret_cast<Bits*>(lanes.host(lane)) += data[lane]; });
  for_each_lane(exec, [&](uint32_t lane) {
    const Bits old =
        cpu::update_atomically(access, lanes.host(lane), data[lane], second ? second[lane] : 0, !lanes.in_lds());
    if (out) out[lane] = old;
  });
}

// Word w of lane l lies at [w * kMaxLanes + l], so where all lanes have one offset, their words make a row.
template <uint32_t kBytes, bool kStores>
void access_private(Wave& wave, uint32_t* out, const Site& site, uint64_t exec, uint64_t base, const int32_t* indices,
                    const uint32_t* data) {
  constexpr uint32_t kPart = std::min<uint32_t>(kBytes, 4);
  const uint32_t scale = site.scale;
  const uint32_t size = wave.group->private_bytes;
  const auto offset = [=](uint32_t lane) {
    return static_cast<uint32_t>(base) + (indices ? indices[lane] * scale : 0);
  };
  bool is_plain = true;
  for_each_lane(indices ? exec : 1,
                [&](uint32_t lane) { is_plain &= offset(lane) % kPart == 0 && fits(offset(lane), kBytes, size); });
  if (!is_plain) return access_slowly(wave, out, site, exec, kStores ? data : nullptr, nullptr, offset);

  uint32_t* const scratch = wave.scratch;
  if (kBytes == 4 && !indices) {
    uint32_t* row = scratch + offset(0) / 4 * kMaxLanes;
    if (!kStores) return void(std::memcpy(out, row, kRowBytes));
    for (uint32_t half = 0; half < wave.lanes; half += cpu::kHalfWave)
      cpu::merge_half(row + half, data + half, exec >> half);
    return;
  }
  for_each_lane(exec, [&](uint32_t lane) {
    auto* host = reinterpret_cast<std::byte*>(scratch + offset(lane) / 4 * kMaxLanes + lane) + offset(lane) % 4;
    for (uint32_t word = lane * kWords<kBytes>; word < (lane + 1) * kWords<kBytes>; ++word, host += kRowBytes) {
      if (!kStores) out[word] = 0;
      kStores ? std::memcpy(host, data + word, kPart) : std::memcpy(out + word, host, kPart);
    }
  });
}

// Calls choose() with the access's size as a constant.
template <class Choose>
uint64_t by_size(const Access& access, Choose choose) {
  uint64_t chosen = 0;
  [&]<uint32_t... kBytes>(std::integer_sequence<uint32_t, kBytes...>) {
    ((chosen = access.bytes == kBytes ? choose(std::integral_constant<uint32_t, kBytes>()) : chosen), ...);
  }(std::integer_sequence<uint32_t, 1, 2, 4, 8, 12, 16>());
  return chosen;
}

template <class Index>
uint64_t irregular_helper_for(const Access& access) {
  if (access.kind == Access::Kind::atomic)
    return access.bytes == 8 ? helper_address(update_irregular<uint64_t, Index>)
                             : helper_address(update_irregular<uint32_t, Index>);
  return by_size(access, [&](auto bytes) {
    return access.writes() ? helper_address(store_irregular<bytes, Index>)
                           : helper_address(load_irregular<bytes, Index>);
  });
}

}  // namespace

Access on_spare_registers(Access access) {
  access.result = access.kind == Access::Kind::scalar_load ? kSpareScalars : kSpareResult;
  access.data = kSpareData;
  access.second = kSpareSecond;
  access.descriptor = kSpareScalars;
  return access;
}

uint64_t regular_helper(const Access& access) {
  if (access.kind == Access::Kind::scalar_load) return helper_address(load_scalars);
  if (access.kind == Access::Kind::load) return helper_address(load_regular);
  return by_size(access, [](auto bytes) { return helper_address(store_regular<bytes>); });
}

uint64_t private_helper(const Access& access) {
  return by_size(access, [&](auto bytes) {
    return helper_address(access.writes() ? access_private<bytes, true> : access_private<bytes, false>);
  });
}

uint64_t irregular_helper(const Access& access, isa::Type index) {
  if (is_wide(index)) return irregular_helper_for<int64_t>(access);
  return is_signed(index) ? irregular_helper_for<int32_t>(access) : irregular_helper_for<uint32_t>(access);
}

void access_buffer(Wave& wave, void* out, const Site& site, uint64_t exec, const uint32_t* offsets,
                   const uint32_t* data, const uint32_t* second, uint64_t scalar_offset, const uint32_t* indices,
                   uint64_t descriptor_low, uint64_t descriptor_high) {
  const uint64_t descriptor[] = {descriptor_low, descriptor_high};
  std::memcpy(&wave.sgpr[kSpareScalars], descriptor, sizeof descriptor);
  access_through_registers(wave, out, site, exec, {.base = scalar_offset, .low = offsets, .index = indices}, data,
                           second);
}

}  // namespace coxa::jit
