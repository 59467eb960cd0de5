// Finds where each lane's address leads. A wave whose lanes lie in one region is checked once; anything else goes lane
// by lane.
#include "softgpu/cpu/access.h"

#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "softgpu/cpu/atomics.h"
#include "softgpu/cpu/transfer.h"
#include "softgpu/isa/family.h"

namespace coxa::cpu {
namespace {

constexpr LaneTable kZeros{};

Space resolve(Space space, uint64_t address) {
  if (space != Space::flat) return space;
  if (address >> 32 == kSharedAperture >> 32) return Space::shared;
  return address >> 32 == kPrivateAperture >> 32 ? Space::scratch : Space::global;
}

const Region& region_for(Group& group, uint64_t address, uint64_t pc) {
  return group.regions.find(*group.memory, address, pc / 8);
}

bool allows(const Region& region, uint64_t address, uint64_t bytes, bool write) {
  return fits(address - region.begin, bytes, region.end - region.begin) && (region.writable || !write);
}

// The descriptor of a buffer, and its rules for addresses and bounds.
class Buffer {
 public:
  Buffer(const Wave& wave, const Access& access)
      : words_(&wave.sgpr[access.descriptor]),
        selectable_(family_of(wave.group->target).buffers == BufferBounds::selectable) {}

  uint64_t base() const { return primitive::pack(words_[0], words_[1] & 0xffff); }

  // The dispatcher's descriptor of private memory adds the lane's number to the index.
  bool is_private() const { return words_[3] >> 23 & 1; }

  // Whether the rule is only that the offset lies below size().
  bool is_raw(bool indexed) const { return !indexed && !swizzled() && (!selectable_ || bounds_rule() == 3); }
  uint32_t size() const { return words_[2]; }

  bool holds(bool indexed, uint32_t index, uint32_t offset, uint32_t bytes) const {
    if (!selectable_) return indexed && stride() != 0 ? index < size() : fits(offset, bytes, size());
    if (bounds_rule() == 1) return index < size();
    if (bounds_rule() == 2) return size() != 0;
    if (bounds_rule() == 3 && (!swizzled() || stride() == 0)) return fits(offset, bytes, size());
    return index < size() && fits(offset, bytes, stride());
  }

  uint64_t offset_of(uint64_t index, uint64_t offset) const {
    if (!swizzled()) return index * stride() + offset;
    const uint32_t element = selectable_ && words_[1] >> 30 == 3 ? 16 : 4;
    const uint32_t run = 8 << (words_[3] >> 21 & 3);
    return (index / run * stride() + align_down(offset, element)) * run + index % run * element + offset % element;
  }

 private:
  uint32_t stride() const { return words_[1] >> 16 & 0x3fff; }
  bool swizzled() const { return words_[1] >> (selectable_ ? 30 : 31) != 0; }
  uint32_t bounds_rule() const { return words_[3] >> 28 & 3; }

  const uint32_t* words_;
  bool selectable_;
};

// One lane's part in an access.
class Lane {
 public:
  Lane(Wave& wave, const Access& access, uint32_t lane)
      : wave_(wave), group_(*wave.group), access_(access), lane_(lane) {}

  void at(Space space, uint64_t address) {
    space = resolve(space, address);
    if (access_.kind == Access::Kind::atomic) return update(space, address);
    begin();
    move(space, address, 0, access_.bytes);
    finish();
  }

  // Each word is checked by itself: one that is out of bounds loads as zero, and is not stored.
  void in_buffer(const Buffer& buffer, const Addresses& addresses) {
    const uint32_t index = addresses.index ? addresses.index[lane_] : 0;
    const uint32_t offset = addresses.low[lane_];
    const auto holds = [&](uint32_t skip, uint32_t bytes) {
      return buffer.holds(addresses.index, index, offset + skip, bytes);
    };
    const auto address = [&](uint32_t skip) {
      return buffer.base() + addresses.base + buffer.offset_of(index, offset + skip);
    };
    if (access_.kind == Access::Kind::atomic)
      return holds(0, access_.bytes) ? update(Space::global, address(0)) : give_back(0);
    begin();
    const uint32_t piece = std::min<uint32_t>(access_.bytes, 4);
    for (uint32_t skip = 0; skip < access_.bytes; skip += piece)
      if (holds(skip, piece)) move(Space::global, address(skip), skip, piece);
    finish();
  }

 private:
  void begin() {
    for (uint32_t word = 0; access_.writes() && word < access_.registers(); ++word)
      item_[word] = wave_.vgpr[access_.data + word][lane_];
  }

  void finish() {
    for (uint32_t word = 0; !access_.writes() && word < access_.registers(); ++word)
      wave_.vgpr[access_.result + word][lane_] = item_[word];
  }

  // Null if the bytes are not together in the host, or lie beyond LDS.
  uint8_t* locate(Space space, uint64_t address, uint32_t bytes) {
    const auto offset = static_cast<uint32_t>(address);
    if (space == Space::shared) return fits(offset, bytes, group_.lds_bytes) ? group_.lds + offset : nullptr;
    if (space == Space::scratch) {
      if (offset >= group_.private_bytes) raise_memory_fault(group_, kPrivateAperture + offset, lane_);
      auto* word = reinterpret_cast<uint8_t*>(wave_.scratch + offset / 4 * kMaxLanes + lane_);
      return offset % 4 + bytes <= 4 ? word + offset % 4 : nullptr;
    }
    const Region& region = region_for(group_, address, access_.pc);
    if (!allows(region, address, 1, access_.writes())) raise_memory_fault(group_, address, lane_);
    if (access_.system_scope && !region.system_atomics) raise_memory_fault(group_, address, lane_);
    return bytes <= region.end - address ? pointer_to<uint8_t>(address + region.host_offset) : nullptr;
  }

  void move(Space space, uint64_t address, uint32_t skip, uint32_t bytes) {
    uint8_t* item = reinterpret_cast<uint8_t*>(item_.data()) + skip;
    if (uint8_t* host = locate(space, address, bytes)) {
      copy(access_.writes() ? host : item, access_.writes() ? item : host, bytes);
    } else if (bytes > 1) {
      const uint32_t piece = bytes > 4 ? 4 : 1;
      for (uint32_t done = 0; done < bytes; done += piece) move(space, address + done, skip + done, piece);
    }
  }

  // Words and pairs of words move whole, since atomic loads and stores are ordinary ones.
  static void copy(void* to, const void* from, uint32_t bytes) {
    bytes == 4 ? std::memcpy(to, from, 4) : bytes == 8 ? std::memcpy(to, from, 8) : std::memcpy(to, from, bytes);
  }

  uint64_t operand(uint16_t first) const {
    return access_.bytes == 8 ? load_lane<uint64_t>(wave_.vgpr[first], lane_) : wave_.vgpr[first][lane_];
  }

  void give_back(uint64_t old) {
    for (uint32_t word = 0; access_.returns && word < access_.registers(); ++word)
      wave_.vgpr[access_.result + word][lane_] = old >> 32 * word;
  }

  void update(Space space, uint64_t address) {
    if (space == Space::shared) address = align_down(address, access_.bytes);
    if (address % access_.bytes != 0) raise_memory_fault(group_, address, lane_);
    const uint64_t data = operand(access_.data);
    const uint64_t second = operand(access_.second);
    if (space != Space::scratch) {
      uint8_t* host = locate(space, address, access_.bytes);
      return give_back(host ? update_atomically(access_, host, data, second, space == Space::global) : 0);
    }
    // The words of a pair lie apart in private memory, which only this lane can reach.
    uint64_t value = 0;
    const auto word = [&](uint32_t skip) { return reinterpret_cast<uint8_t*>(&value) + skip; };
    for (uint32_t skip = 0; skip < access_.bytes; skip += 4)
      std::memcpy(word(skip), locate(space, address + skip, 4), 4);
    give_back(update_atomically(access_, &value, data, second, false));
    for (uint32_t skip = 0; skip < access_.bytes; skip += 4)
      std::memcpy(locate(space, address + skip, 4), word(skip), 4);
  }

  Wave& wave_;
  Group& group_;
  const Access& access_;
  uint32_t lane_;
  std::array<uint32_t, 4> item_{};
};

[[gnu::noinline]] void lane_by_lane(Wave& wave, const Access& access, Space space, const Addresses& addresses) {
  for_each_lane(wave.exec(), [&](uint32_t lane) {
    const uint64_t offset =
        primitive::pack(addresses.low ? addresses.low[lane] : 0, addresses.high ? addresses.high[lane] : 0);
    Lane(wave, access, lane).at(space, addresses.base + offset);
  });
}

bool all_aligned(uint64_t origin, const uint32_t* offsets, uint64_t exec, uint32_t alignment) {
  uint32_t misaligned = 0;
  for_each_vector(exec, [&](size_t first, uint32_t active) {
    misaligned |=
        active & sign_bits(((vector_at(offsets + first) + static_cast<uint32_t>(origin)) & (alignment - 1)) != 0);
  });
  return misaligned == 0;
}

// An atomic at the host's addresses `origin + offset`. False, with nothing done, unless all are aligned and the
// link to their memory does not matter.
template <class Bits>
[[gnu::noinline]] bool update_all(Wave& wave, const Access& access, uint64_t origin, const uint32_t* offsets,
                                  bool contended) {
  if ((contended && access.system_scope) || !all_aligned(origin, offsets, wave.exec(), sizeof(Bits))) return false;
  const auto item = [&](uint32_t lane) { return pointer_to<Bits>(origin + offsets[lane]); };
  const uint32_t* data = wave.vgpr[access.data];
  if (!contended && access.atomic == Atomic::add && !is_float(access.type) && !access.returns) {
    for_each_lane(wave.exec(), [&](uint32_t lane) { *item(lane) += load_lane<Bits>(data, lane); });
    return true;
  }
  for_each_lane(wave.exec(), [&](uint32_t lane) {
    const Bits second = load_lane<Bits>(wave.vgpr[access.second], lane);
    const Bits old = update_atomically(access, item(lane), load_lane<Bits>(data, lane), second, contended);
    if (access.returns) store_lane(wave.vgpr[access.result], lane, old);
  });
  return true;
}

// A wave's part in an access of kBytes, where all of its lanes reach what the first active one does: one region, LDS,
// or private memory.
template <uint32_t kBytes>
class Together {
 public:
  Together(Wave& wave, const Access& access, const Addresses& addresses)
      : wave_(wave),
        access_(access),
        exec_(wave.exec()),
        first_(std::countr_zero(exec_)),
        offsets_(addresses.low ? addresses.low : kZeros.data()),
        high_(addresses.high),
        address_(addresses.base + primitive::pack(offsets_[first_], high_ ? high_[first_] : 0)) {}

  // False, with nothing done, if the lanes must go one by one.
  [[gnu::always_inline]] bool run(Space space) {
    Group& group = *wave_.group;
    if (high_ && !alone() && !all_within(high_, exec_, high_[first_], 0)) return false;
    space = resolve(space, address_);
    if (space == Space::global) {
      const Region& region = region_for(group, address_, access_.pc);
      if (access_.writes() && !region.writable) return false;
      return stays_within(address_ - region.begin, region.end - region.begin) &&
             in_host(address_ + region.host_offset, true);
    }
    const auto position = static_cast<uint32_t>(address_);
    if (space == Space::scratch) return stays_within(position, group.private_bytes) && in_private(position);
    return stays_within(position, group.lds_bytes) && in_host(address_of(group.lds) + position, false);
  }

 private:
  static constexpr uint32_t kPiece = std::min<uint32_t>(kBytes, 4);

  // A lone lane uses no host vectors, which would have to wait for the single words that it has just written.
  bool alone() const { return (exec_ & (exec_ - 1)) == 0; }
  uint32_t* registers() const { return wave_.vgpr[access_.writes() ? access_.data : access_.result]; }

  // Whether every lane's item lies within `size` bytes, of which the first lane's is at `position`. The offsets that
  // pass span less than 2 GiB either way, and do not wrap.
  [[gnu::always_inline]] bool stays_within(uint64_t position, uint64_t size) const {
    if (!fits(position, kBytes, size)) return false;
    if (alone()) return true;
    constexpr uint32_t kFarthest = INT32_MAX - kMaxLanes * kBytes;
    const uint32_t below = std::min<uint64_t>(position, std::min(offsets_[first_], kFarthest));
    const uint32_t above = std::min<uint64_t>(size - kBytes - position, std::min(~offsets_[first_], kFarthest));
    return all_within(offsets_, exec_, offsets_[first_] - below, below + above);
  }

  [[gnu::always_inline]] bool in_host(uint64_t first_item, bool contended) {
    const uint64_t origin = first_item - offsets_[first_];
    if (access_.kind == Access::Kind::atomic)
      return update_all<std::conditional_t<kBytes == 8, uint64_t, uint32_t>>(wave_, access_, origin, offsets_,
                                                                             contended);
    if (alone()) {
      access_.writes() ? Transfer<kBytes>::store_lane(registers() + first_, first_item)
                       : Transfer<kBytes>::load_lane(registers() + first_, first_item);
    } else {
      access_.writes() ? Transfer<kBytes>::store(registers(), origin, offsets_, exec_)
                       : Transfer<kBytes>::load(registers(), origin, offsets_, exec_);
    }
    return true;
  }

  [[gnu::always_inline]] bool in_private(uint32_t position) {
    if (access_.kind == Access::Kind::atomic || position % kPiece != 0) return false;
    if (alone()) {
      move_private(first_, position);
    } else if (kBytes >= 4 && all_within(offsets_, exec_, offsets_[first_], 0)) {
      move_rows(wave_.scratch + position / 4 * kMaxLanes);
    } else {
      const uint32_t origin = position - offsets_[first_];
      if (!all_aligned(origin, offsets_, exec_, kPiece)) return false;
      for_each_lane(exec_, [&](uint32_t lane) { move_private(lane, origin + offsets_[lane]); });
    }
    return true;
  }

  [[gnu::always_inline]] void move_private(uint32_t lane, uint32_t position) {
    const uint64_t item = address_of(wave_.scratch + position / 4 * kMaxLanes + lane) + position % 4;
    for (size_t skip = 0; skip < Transfer<kBytes>::kWords * kMaxLanes; skip += kMaxLanes) {
      access_.writes() ? Transfer<kPiece>::store_lane(registers() + skip + lane, item + 4 * skip)
                       : Transfer<kPiece>::load_lane(registers() + skip + lane, item + 4 * skip);
    }
  }

  // At one offset the lanes' private words lie side by side, as in a register.
  [[gnu::always_inline]] void move_rows(uint32_t* rows) {
    uint32_t* to = access_.writes() ? rows : registers();
    const uint32_t* from = access_.writes() ? registers() : rows;
#pragma nounroll
    for (size_t first = 0; first < kBytes / 4 * kMaxLanes; first += kHalfWave) {
      const uint32_t mask = exec_ >> first % kMaxLanes;
      if (mask == ~0u) {
        std::memcpy(to + first, from + first, 4 * kHalfWave);
      } else if (mask != 0) {
        merge_half(to + first, from + first, mask);
      }
    }
  }

  Wave& wave_;
  const Access& access_;
  const uint64_t exec_;
  const uint32_t first_;
  const uint32_t* const offsets_;
  const uint32_t* const high_;
  const uint64_t address_;  // of the first active lane
};

template <uint32_t kBytes>
void access_items(Wave& wave, const Access& access, Space space, const Addresses& addresses) {
  if (wave.exec() != 0 && !Together<kBytes>(wave, access, addresses).run(space))
    lane_by_lane(wave, access, space, addresses);
}

void access_space(Wave& wave, const Access& access, Space space, const Addresses& addresses) {
  static constexpr void (*kBySize[])(Wave&, const Access&, Space, const Addresses&) = {
      access_items<1>, access_items<2>, access_items<4>, access_items<8>, access_items<12>, access_items<16>};
  kBySize[access.bytes < 4 ? access.bytes - 1 : 1 + access.bytes / 4](wave, access, space, addresses);
}

[[gnu::noinline]] void access_buffer(Wave& wave, const Access& access, const Addresses& addresses) {
  const Buffer buffer(wave, access);
  const uint64_t base = buffer.base() + addresses.base;
  // Scalar offsets into private memory count the bytes of the whole wave.
  if (buffer.is_private())
    return access_space(wave, access, Space::scratch, {base >> std::countr_zero(wave.lanes), addresses.low});

  bool inside = buffer.is_raw(addresses.index);
  for_each_lane(wave.exec(), [&](uint32_t lane) { inside &= fits(addresses.low[lane], access.bytes, buffer.size()); });
  if (inside) return access_space(wave, access, Space::global, {base, addresses.low});
  for_each_lane(wave.exec(), [&](uint32_t lane) { Lane(wave, access, lane).in_buffer(buffer, addresses); });
}

void read_at(Group& group, uint64_t address, void* to, uint32_t bytes, uint64_t pc) {
  while (bytes != 0) {
    const Region& region = region_for(group, address, pc);
    if (!allows(region, address, 1, false)) raise_memory_fault(group, address, 0);
    const uint32_t piece = std::min<uint64_t>(bytes, region.end - address);
    std::memcpy(to, pointer_to(address + region.host_offset), piece);
    to = static_cast<uint8_t*>(to) + piece;
    address += piece;
    bytes -= piece;
  }
}

}  // namespace

void access_memory(Wave& wave, const Access& access, const Addresses& addresses) {
  wave.group->access = &access;
  // The host may let a load pass an earlier store, which a sequentially consistent one must not.
  if (access.coherent && !access.writes()) __atomic_thread_fence(__ATOMIC_SEQ_CST);
  access.space == Space::buffer ? access_buffer(wave, access, addresses)
                                : access_space(wave, access, access.space, addresses);
}

void load_scalars(Wave& wave, const Access& access, uint64_t address) {
  wave.group->access = &access;
  read_at(*wave.group, align_down(address, 4), &wave.sgpr[access.result], access.bytes, access.pc);
}

uint64_t flat_addresses(const Wave& wave, const Access& access, const Addresses& addresses,
                        std::array<uint64_t, kMaxLanes>& flat) {
  if (access.kind == Access::Kind::scalar_load) {
    flat[0] = align_down(addresses.base, 4);
    return 1;
  }
  const uint32_t* low = addresses.low ? addresses.low : kZeros.data();
  const uint32_t* high = addresses.high ? addresses.high : kZeros.data();
  const auto within = [&](uint64_t aperture, uint32_t base) {
    for (uint32_t lane = 0; lane < kMaxLanes; ++lane) flat[lane] = aperture | (base + low[lane]);
    return wave.exec();
  };
  if (access.space == Space::shared) return within(kSharedAperture, addresses.base);
  if (access.space == Space::scratch) return within(kPrivateAperture, addresses.base);
  if (access.space != Space::buffer) {
    const uint64_t base = addresses.base;
    for (uint32_t lane = 0; lane < kMaxLanes; ++lane) flat[lane] = base + primitive::pack(low[lane], high[lane]);
    return wave.exec();
  }

  const Buffer buffer(wave, access);
  const uint64_t base = buffer.base() + addresses.base;
  if (buffer.is_private()) return within(kPrivateAperture, base / wave.lanes);
  uint64_t lanes = 0;
  for_each_lane(wave.exec(), [&](uint32_t lane) {
    const uint32_t index = addresses.index ? addresses.index[lane] : 0;
    flat[lane] = base + buffer.offset_of(index, low[lane]);
    lanes |= uint64_t{buffer.holds(addresses.index, index, low[lane], access.bytes)} << lane;
  });
  return lanes;
}

void read_memory(Group& group, uint64_t address, void* to, uint32_t bytes) {
  group.access = nullptr;
  read_at(group, address, to, bytes, 0);
}

}  // namespace coxa::cpu
