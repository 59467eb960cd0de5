#include "softgpu/check/unset/unset_bits.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/check/widening.h"
#include "softgpu/cpu/lanes.h"

namespace coxa::check {
namespace {

using cpu::for_each_lane;
using isa::Access;
using isa::Atomic;
using Grade = Origin::Grade;

// Padding shares an aligned block of at most this size with some member.
constexpr uint64_t kLargestAlignment = 64;

// In an array of structs up to about this size, the members that are left unset make holes.
constexpr uint64_t kLargestStruct = 1024;

// Whether an unwritten byte may be padding, or a member that is not in use. The unwritten end of an array is neither.
bool may_be_in_struct(const Spot& spot) {
  const uint64_t own = align_down(spot.offset, kLargestAlignment);
  if (spot.written->at(own) != 0) return true;
  uint64_t after_unwritten = 0;
  const uint64_t end = spot.offset + std::min(spot.room, kLargestStruct);
  for (uint64_t block = own - std::min(own, 2 * kLargestStruct); block < end; block += 64) {
    const uint64_t written = spot.written->at(block);
    if ((written & (~written << 1 | after_unwritten)) != 0) return true;
    after_unwritten = ~written >> 63;
  }
  return false;
}

// From a bit for each of four bytes to their bits.
uint64_t bits_of_bytes(uint64_t bytes) { return ((bytes & 0xf) * 0x20'4081 & 0x0101'0101) * 0xff; }

uint32_t stack_byte(uint64_t address) { return 4 * TaintMap::stack(0) + static_cast<uint32_t>(address); }

// Whether it is a mere copy of something in the `size` bytes at `address`.
bool came_from(const Taint& taint, uint64_t address, uint32_t size) {
  return taint.origin.grade != Grade::computed && taint.origin.address - address < size;
}

// Whether a store of it sets some bits, and puts the others back. A register has one origin, though its halves may hold
// two fields, so it is enough that the origin is near.
bool updates_bit_field(const Taint& taint, uint64_t address, uint32_t size) {
  return taint.bits != low_bits(8 * std::min(size, 4u)) &&
         came_from(taint, address - kLargestAlignment, 2 * kLargestAlignment);
}

Taint operand(const TaintMap& taints, const Access& access, uint32_t first, uint32_t lane) {
  const uint32_t slot = TaintMap::vector(first);
  return access.bytes > 4 ? taints.get_pair(slot, lane) : taints.get(slot, lane);
}

}  // namespace

void UnsetBits::begin(uint32_t waves, bool is_transfer) {
  is_transfer_ = is_transfer;
  for (TaintMap& taints : std::span(waves_).first(waves)) taints.clear();
  if (!lds_.empty()) lds_.clear();
}

std::optional<Misuse> UnsetBits::consume(const cpu::Wave& wave, uint32_t first, uint32_t count) {
  TaintMap& taints = waves_[wave.index];
  std::optional<Misuse> misuse;
  for (uint32_t slot = TaintMap::vector(first); slot < TaintMap::vector(first + count); ++slot) {
    const uint64_t lanes = taints.lanes_of(slot) & wave.exec();
    if (lanes != 0) misuse = {taints.get(slot, std::countr_zero(lanes)).origin, Finding::Use::unknown, 0};
    taints.clear(slot, lanes);
  }
  return misuse;
}

std::optional<Misuse> UnsetBits::follow(const Step& step) {
  const Access& access = step.access;
  TaintMap& taints = waves_[step.wave.index];
  if (!access.writes()) {
    load(step);
    return std::nullopt;
  }

  std::optional<Misuse> misuse;
  if (const Taint exec = taints.of_exec(); exec.bits != 0) {
    misuse = {exec.origin, Finding::Use::branch, access.pc};
    taints.clear_exec();
  }
  const bool is_atomic = access.kind == Access::Kind::atomic;
  for_each_lane(step.reach.lanes(), [&](uint32_t lane) {
    const std::optional<Origin> origin = !is_atomic                              ? store(step, lane)
                                         : access.atomic == Atomic::compare_swap ? swap_if_equal(step, lane)
                                                                                 : update(step, lane);
    if (origin && (!misuse || misuse->origin.kind == Finding::Kind::race))
      misuse = {*origin, Finding::Use::output, access.pc};
  });
  return misuse;
}

UnsetBits::Bytes UnsetBits::bytes_at(const Step& step, uint32_t lane) {
  const uint64_t address = step.reach.address(lane), all = low_bits(step.access.bytes);
  if (!step.meets_unwritten || is_private(address)) return {0, 0};
  const Spot spot = memory_.locate(address);
  const uint64_t inside = all & low_bits(spot.room);
  const uint64_t unwritten = spot.written ? inside & ~spot.written->at(spot.offset) : 0;
  if (inside == all) return {unwritten, 0};
  if (step.access.kind == Access::Kind::scalar_load) return {unwritten, spot.written ? all & ~inside : 0};
  const uint64_t live = may_be_widened(step.access, address) ? memory_.live_bytes(address) : 0;
  return {unwritten, live != 0 ? all & ~live : 0};
}

Taint UnsetBits::taint_in_memory(const Step& step, uint32_t lane, Bytes bytes, uint32_t word) {
  const uint64_t unwritten = bytes.unwritten >> 4 * word & 0xf, outside = bytes.outside >> 4 * word & 0xf;
  if ((unwritten | outside) == 0) return {};
  const uint64_t address = step.reach.address(lane) + 4 * word;
  Taint fresh = {
      bits_of_bytes(unwritten | outside),
      {step.now, address + std::countr_zero(unwritten | outside), Finding::Kind::uninitialized, Grade::unwritten}};
  fresh.origin.load.aim(step.reach.address(lane), lane, step.access.bytes);
  if (unwritten == 0) {
    fresh.origin.kind = Finding::Kind::out_of_bounds;
    return fresh;
  }

  Taint stored;
  if (is_shared(address) && !lds_.empty()) {
    for_each_lane(unwritten, [&](uint32_t byte) {
      const auto found = lds_.find(static_cast<uint32_t>(address + byte) / 4);
      const uint64_t bits = found == lds_.end() ? 0 : found->second.bits >> (address + byte) % 4 * 8 & 0xff;
      if (bits == 0) return;
      stored = blame(stored.bits | bits << 8 * byte, stored, found->second);
      fresh.bits &= ~(uint64_t{0xff} << 8 * byte);
    });
  }
  const Spot spot = memory_.locate(fresh.origin.address);
  if (is_transfer_ || !spot.written || may_be_in_struct(spot)) fresh.origin.grade = Grade::padding;
  return blame(fresh.bits | stored.bits, stored, fresh);
}

void UnsetBits::load(const Step& step) {
  const Access& access = step.access;
  TaintMap& taints = waves_[step.wave.index];
  const bool is_scalar = access.kind == Access::Kind::scalar_load;
  const uint32_t slot = is_scalar ? TaintMap::scalar(access.result) : TaintMap::vector(access.result);
  const Taint exec = is_scalar ? Taint() : taints.of_exec();
  for (uint32_t word = 0; word < access.registers(); ++word)
    taints.clear(slot + word, is_scalar ? 1 : step.wave.exec());
  for_each_lane(step.reach.lanes(), [&](uint32_t lane) {
    if (const uint64_t address = step.reach.address(lane); is_private(address)) {
      if (static_cast<uint32_t>(address) < step.wave.group->private_bytes)
        taints.copy_bytes(4 * slot, stack_byte(address), access.bytes, lane);
    } else if (step.meets_unwritten) {
      const Bytes bytes = bytes_at(step, lane);
      for (uint32_t word = 0; word < access.registers(); ++word)
        taints.set(slot + word, lane, taint_in_memory(step, lane, bytes, word));
    }
  });
  for (uint32_t word = 0; word < access.registers(); ++word) {
    for_each_lane(step.edge_lanes, [&](uint32_t lane) {
      const uint64_t all = low_bits(8 * std::min<uint32_t>(access.bytes, 4));
      const Taint found = taints.get(slot + word, lane), edge = {all, {.kind = Finding::Kind::race}};
      taints.set(slot + word, lane,
                 (found.bits == all && found.origin.grade != Grade::padding ? found : edge).computed(all));
    });
    taints.spread_exec(exec, slot + word);
  }
}

std::optional<Origin> UnsetBits::store(const Step& step, uint32_t lane) {
  const Access& access = step.access;
  TaintMap& taints = waves_[step.wave.index];
  const uint64_t address = step.reach.address(lane);
  const uint32_t slot = TaintMap::vector(access.data);
  if (is_private(address)) {
    if (static_cast<uint32_t>(address) < step.wave.group->private_bytes)
      taints.copy_bytes(stack_byte(address), 4 * slot, access.bytes, lane);
    return std::nullopt;
  }

  std::optional<Origin> output;
  uint64_t still_unwritten = 0;
  for (uint32_t word = 0; word < access.registers(); ++word) {
    Taint taint = taints.get(slot + word, lane);
    taint.bits &= low_bits(8 * access.bytes);
    if (taint.bits == 0) continue;
    if (updates_bit_field(taint, address, access.bytes)) taint.origin.grade = Grade::padding;
    if (is_shared(address)) {
      store_in_lds(address + 4 * word, std::min<uint32_t>(access.bytes, 4), taint);
    } else if (taint.origin.grade == Grade::padding || came_from(taint, address, access.bytes)) {
      still_unwritten |= (~bytes_with_any(~taint.bits) & 0xf) << 4 * word;
    } else if (!output) {
      output = taint.origin;
    }
  }
  if (const Spot spot = still_unwritten != 0 ? memory_.locate(address) : Spot(); spot.written)
    spot.written->remove(spot.offset, still_unwritten & low_bits(spot.room));
  return output;
}

void UnsetBits::store_in_lds(uint32_t offset, uint32_t size, const Taint& taint) {
  const Spot spot = memory_.locate(isa::kSharedAperture + offset);
  if (!spot.written) return;
  for (uint32_t byte = 0; byte < std::min<uint64_t>(size, spot.room); ++byte) {
    Taint& word = lds_[(offset + byte) / 4];
    const uint32_t shift = (offset + byte) % 4 * 8;
    word.bits &= bits_of_bytes(~spot.written->at(align_down(offset + byte, 4)));
    const Taint part = {(taint.bits >> 8 * byte & 0xff) << shift, taint.origin};
    word = blame(word.bits | part.bits, part, word);
    spot.written->remove(offset + byte, part.bits != 0);
  }
}

void UnsetBits::mark_written(uint64_t address, uint64_t bytes) {
  if (const Spot spot = memory_.locate(address); spot.written)
    for_each_lane(bytes & low_bits(spot.room), [&](uint32_t byte) { spot.written->add(spot.offset + byte, 1); });
}

// A loop of these updates part of a word, by guessing the rest and putting it back. The guess is right whatever the
// rest holds, so from here on the word and the lane's copies of it count as set.
std::optional<Origin> UnsetBits::swap_if_equal(const Step& step, uint32_t lane) {
  const Access& access = step.access;
  TaintMap& taints = waves_[step.wave.index];
  const uint64_t address = step.reach.address(lane);
  const Taint data = operand(taints, access, access.data, lane),
              expected = operand(taints, access, access.second, lane);
  const uint64_t changed = changed_bytes(step.wave, access, lane);
  Bytes bytes = {bytes_at(step, lane).unwritten, 0};
  const uint64_t unwritten = bytes.unwritten;
  bytes.unwritten &= (changed != 0 ? changed : UINT64_MAX) & ~bytes_with_any(expected.bits);

  std::optional<Origin> output;
  if (bytes.unwritten != 0) output = taint_in_memory(step, lane, bytes, std::countr_zero(bytes.unwritten) / 4).origin;
  for (const Taint& taint : {expected, data})
    if (taint.bits != 0 && !came_from(taint, address, access.bytes)) output = taint.origin;
  if ((data.bits | expected.bits) != 0) taints.clear_copies(lane, address, access.bytes);
  for (uint32_t word = 0; access.returns && word < access.registers(); ++word)
    taints.clear(TaintMap::vector(access.result + word), uint64_t{1} << lane);
  mark_written(address, unwritten);
  return output;
}

std::optional<Origin> UnsetBits::update(const Step& step, uint32_t lane) {
  const Access& access = step.access;
  TaintMap& taints = waves_[step.wave.index];
  const uint64_t address = step.reach.address(lane);
  if (is_private(address)) return std::nullopt;
  const Bytes bytes = bytes_at(step, lane);
  const std::array<Taint, 2> old = {taint_in_memory(step, lane, bytes, 0), taint_in_memory(step, lane, bytes, 1)};
  const uint64_t changed = changed_bytes(step.wave, access, lane);
  mark_written(address, bytes.unwritten & changed);

  std::optional<Origin> output;
  if (access.atomic == Atomic::swap) {
    output = store(step, lane);
  } else {
    const uint64_t built_on = bytes.unwritten & changed & ~replaced_bytes(step.wave, access, lane);
    const Taint cause =
        built_on != 0 ? old[std::countr_zero(built_on) / 4] : operand(taints, access, access.data, lane);
    if (cause.bits != 0 && !is_shared(address)) output = cause.origin;
    for (uint32_t word = 0; cause.bits != 0 && !output && word < access.registers(); ++word)
      store_in_lds(address + 4 * word, 4, cause.computed(bits_of_bytes(changed >> 4 * word)));
  }
  for (uint32_t word = 0; access.returns && word < access.registers(); ++word)
    taints.set(TaintMap::vector(access.result + word), lane, old[word]);
  return output;
}

}  // namespace coxa::check
