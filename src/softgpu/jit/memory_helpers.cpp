// The helpers of regular, private and buffer accesses.
#include <bit>
#include <cstring>

#include "base/bits.h"
#include "softgpu/jit/scattered.h"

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

// For lanes that have left their pattern. Each plane holds kBytes of every item.
template <uint32_t kBytes, bool kStores>
bool move_planes(Wave& wave, std::byte* items, const Site& site, Window& window, uint64_t exec,
                 const int64_t* addresses) {
  const Layout layout = site.layout;
  Scattered<uint64_t> lanes;
  if (layout.stride == 0 || layout.bytes % kBytes != 0 ||
      !lanes.find(wave, site, window, site.piece_extent(), exec, 0, addresses))
    return false;
  for (size_t skip = 0; skip < layout.bytes; skip += kBytes, items += layout.plane_stride()) {
    for_each_of_many<!kStores>(exec, [items, skip, at = lanes.places(), stride = size_t{layout.stride}](size_t lane) {
      std::byte *item = items + lane * stride, *host = at[lane] + skip;
      std::memcpy(kStores ? host : item, kStores ? item : host, kBytes);
    });
  }
  return true;
}

// Bit 0 of `mask` is an active lane, whose item lies at `host` and at `items`.
template <uint32_t kBytes, bool kStores>
void move_piece(std::byte* host, std::byte* items, Layout layout, uint64_t mask) {
  const uint32_t last = (std::bit_width(mask) - 1) * layout.stride;
  if constexpr (!kStores) {
    for (uint32_t skip = 0; skip < layout.bytes; skip += kBytes, items += layout.plane_stride())
      std::memcpy(items, host + skip, last + std::min(kBytes, layout.bytes - skip));
  } else if (layout.stride == kBytes && (mask & (mask + 1)) == 0) {
    std::memcpy(host, items, last + kBytes);
  } else {
    for_each_lane(
        mask, [&](uint32_t lane) { std::memcpy(host + lane * layout.stride, items + lane * layout.stride, kBytes); });
  }
}

template <uint32_t kBytes, bool kStores>
void access_regular(Wave& wave, std::byte* items, const Site& site, Window& window, uint64_t exec, uint64_t base,
                    uint64_t piece_stride, const int64_t* addresses) {
  if (exec == 0) return;
  wave.group->running = &wave;
  const Layout layout = site.layout;
  const auto address = [=](uint32_t lane) -> uint64_t {
    if (addresses) return addresses[lane];
    return base + (lane >> std::countr_zero(layout.piece)) * piece_stride + (lane & (layout.piece - 1)) * layout.stride;
  };
  const auto go_slowly = [&](uint64_t lanes) {
    access_slowly(wave, kStores ? nullptr : items, site, lanes, kStores ? reinterpret_cast<uint32_t*>(items) : nullptr,
                  nullptr, address);
  };
  if (addresses)
    return move_planes<kBytes, kStores>(wave, items, site, window, exec, addresses) ? void() : go_slowly(exec);
  open_window(*wave.group, site, window, address(std::countr_zero(exec)), site.piece_extent());
  for (uint32_t start = 0; start < kMaxLanes; start += layout.piece) {
    const uint64_t active = exec & low_lanes(layout.piece) << start;
    if (active == 0) continue;
    const uint32_t first = std::countr_zero(active);
    const uint64_t extent = (std::bit_width(active) - 1 - first) * layout.stride + layout.bytes;
    std::byte* host = locate(*wave.group, site, address(first), extent);
    host ? move_piece<kBytes, kStores>(host, items + layout.offset(first, 0), layout, active >> first)
         : go_slowly(active);
  }
}

void load_scalars(Wave& wave, void* out, const Site& site, Window& window, uint64_t, uint64_t address) {
  wave.group->running = &wave;
  open_window(*wave.group, site, window, address, site.access.bytes);
  cpu::load_scalars(wave, site.access, address);
  std::memcpy(out, &wave.sgpr[kSpareScalars], site.access.bytes);
}

// Word w of lane l lies at [w * kMaxLanes + l].
template <uint32_t kBytes, bool kStores>
void access_private(Wave& wave, uint32_t* __restrict out, const Site& site, Window&, uint64_t exec, uint64_t base,
                    const uint32_t* indices, const uint32_t* data) {
  constexpr uint32_t kPart = std::min<uint32_t>(kBytes, 4);
  const uint32_t scale = site.scale,
                 limit = wave.group->private_bytes - std::min(wave.group->private_bytes, kBytes - 1);
  const auto offset = [=](uint32_t lane) { return static_cast<uint32_t>(base) + indices[lane] * scale; };
  alignas(32) uint32_t places[kMaxLanes];
  uint64_t plain = 0;
  for (uint32_t first = 0; first < wave.lanes; first += cpu::kVectorLanes) {
    const cpu::U32x8 offsets = cpu::vector_at(indices + first) * scale + static_cast<uint32_t>(base);
    const cpu::I32x8 is_plain = (offsets % kPart == 0) & (offsets < limit);
    const cpu::U32x8 lanes = cpu::U32x8{0, 1, 2, 3, 4, 5, 6, 7} + first;
    cpu::vector_at(places + first) = is_plain ? offsets / 4 * kRowBytes + offsets % 4 + 4 * lanes : cpu::U32x8{};
    plain |= uint64_t{cpu::sign_bits(is_plain)} << first;
  }
  if ((exec & ~plain) != 0) return access_slowly(wave, out, site, exec, kStores ? data : nullptr, nullptr, offset);

  auto* const scratch = reinterpret_cast<std::byte*>(wave.scratch);
  for_each_of_many<!kStores>(exec, [&](size_t lane) {
    std::byte* host = scratch + places[lane];
    for (size_t word = lane * kWords<kBytes>; word < (lane + 1) * kWords<kBytes>; ++word, host += kRowBytes) {
      if (!kStores) out[word] = 0;
      kStores ? std::memcpy(host, data + word, kPart) : std::memcpy(out + word, host, kPart);
    }
  });
}

}  // namespace

void access_through_registers(Wave& wave, void* out, const Site& site, uint64_t exec, const cpu::Addresses& addresses,
                              const uint32_t* data, const uint32_t* second) {
  const Access& access = site.access;
  const uint32_t words = access.registers();
  const auto stage = [&](uint16_t first, const uint32_t* items) {
    for_each_lane(items ? exec : 0, [&](uint32_t lane) {
      for (uint32_t word = 0; word < words; ++word) {
        std::memcpy(&wave.vgpr[first + word][lane],
                    reinterpret_cast<const std::byte*>(items) + site.layout.offset(lane, word),
                    std::min<uint32_t>(site.layout.bytes, 4));
      }
    });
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

void open_window(cpu::Group& group, const Site& site, Window& window, uint64_t address, uint32_t extent) {
  const cpu::Region lds = {.begin = isa::kSharedAperture,
                           .end = isa::kSharedAperture + group.lds_bytes,
                           .host_offset = address_of(group.lds) - isa::kSharedAperture,
                           .writable = true,
                           .on_host = false};
  const cpu::Region& region =
      is_in_lds(site.access, address) ? lds : group.regions.find(*group.memory, address, site.slot);
  const uint64_t size = region.writable || !site.access.writes() ? region.end - region.begin : 0;
  window.begin = region.begin;
  window.whole_wave_limit = size - std::min<uint64_t>(size, extent - 1);
  window.partial_wave_limit = region.on_host ? 0 : window.whole_wave_limit;
  window.host_offset = region.host_offset;
}

Access on_spare_registers(Access access) {
  access.result = access.kind == Access::Kind::scalar_load ? kSpareScalars : kSpareResult;
  access.data = kSpareData;
  access.second = kSpareSecond;
  access.descriptor = kSpareScalars;
  return access;
}

uint64_t regular_helper(const Site& site) {
  if (site.access.kind == Access::Kind::scalar_load) return helper_offset(load_scalars);
  return by_size(site.layout.part != 0 ? site.layout.part : site.layout.bytes, [&](auto bytes) {
    return helper_offset(site.access.writes() ? access_regular<bytes, true> : access_regular<bytes, false>);
  });
}

uint64_t private_helper(const Access& access) {
  return by_size(access.bytes, [&](auto bytes) {
    return helper_offset(access.writes() ? access_private<bytes, true> : access_private<bytes, false>);
  });
}

void access_private_rows(Wave& wave, uint32_t* items, const Site& site, Window&, uint64_t exec, uint64_t offset) {
  wave.group->running = &wave;
  const bool stores = site.access.writes();
  access_slowly(wave, stores ? nullptr : items, site, exec, stores ? items : nullptr, nullptr,
                [=](uint32_t) { return offset; });
}

void access_buffer(Wave& wave, void* out, const Site& site, Window&, uint64_t exec, const uint32_t* offsets,
                   const uint32_t* data, const uint32_t* second, uint64_t scalar_offset, const uint32_t* indices,
                   uint64_t descriptor_low, uint64_t descriptor_high) {
  const uint64_t descriptor[] = {descriptor_low, descriptor_high};
  std::memcpy(&wave.sgpr[kSpareScalars], descriptor, sizeof descriptor);
  access_through_registers(wave, out, site, exec, {.base = scalar_offset, .low = offsets, .index = indices}, data,
                           second);
}

}  // namespace coxa::jit
