// How loads and stores carry unwritten bytes between memory and a wave's taints.
#include <algorithm>

#include "base/bits.h"
#include "softgpu/check/group_check.h"
#include "softgpu/cpu/lanes.h"

namespace coxa::check {
namespace {

using isa::Access;
using Grade = Origin::Grade;

// Padding shares an aligned block of at most this size with some member.
constexpr uint64_t kLargestAlignment = 64;

uint64_t low_bits(uint64_t count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

// From a bit for each of four bytes to their bits, and back for the bytes that are whole.
uint64_t bits_of_bytes(uint64_t bytes) { return ((bytes & 0xf) * 0x20'4081 & 0x0101'0101) * 0xff; }
uint64_t whole_bytes(uint64_t bits) {
  uint64_t bytes = 0;
  for (int byte = 0; byte < 4; ++byte) bytes |= uint64_t{(bits >> 8 * byte & 0xff) == 0xff} << byte;
  return bytes;
}

uint32_t stack_byte(uint64_t address) { return 4 * TaintMap::stack(0) + static_cast<uint32_t>(address); }

}  // namespace

void GroupCheck::note_taints(const cpu::Wave& wave) {
  followed_waves = (followed_waves & ~(1u << wave.index)) | uint32_t{!waves_[wave.index].taints.empty()} << wave.index;
}

void GroupCheck::report_use(const Origin& origin) const {
  if (!kernel_->is_transfer) report(origin.finding());
}

void GroupCheck::before_nodes(const cpu::Wave& wave, const isa::Block& block, isa::NodeId first) {
  if (const std::optional<Origin> used = waves_[wave.index].taints.follow(wave, block, first)) report_use(*used);
  note_taints(wave);
}

void GroupCheck::consume(const cpu::Wave& wave, uint32_t first, uint32_t count) {
  TaintMap& taints = waves_[wave.index].taints;
  for (uint32_t slot = TaintMap::vector(first); slot < TaintMap::vector(first + count); ++slot) {
    const uint64_t lanes = taints.lanes_of(slot) & wave.exec();
    if (lanes == 0) continue;
    report_use(taints.get(slot, std::countr_zero(lanes)).origin);
    taints.clear(slot, lanes);
  }
  note_taints(wave);
}

// `step` is null if the access is all private.
void GroupCheck::follow_load(const cpu::Wave& wave, const Access& access, uint64_t lanes, Step* step) {
  TaintMap& taints = waves_[wave.index].taints;
  const bool is_scalar = access.kind == Access::Kind::scalar_load;
  const uint32_t slot = is_scalar ? TaintMap::scalar(access.result) : TaintMap::vector(access.result);
  for (uint32_t word = 0; word < access.registers(); ++word) taints.clear(slot + word, is_scalar ? 1 : wave.exec());
  cpu::for_each_lane(lanes, [&](uint32_t lane) {
    if (!is_private(addresses_[lane])) {
      if (step->met_unwritten) taint_unwritten(*step, lane, slot);
    } else if (static_cast<uint32_t>(addresses_[lane]) < group_->private_bytes) {
      taints.copy_bytes(4 * slot, stack_byte(addresses_[lane]), access.bytes, lane);
    }
  });
  note_taints(wave);
}

void GroupCheck::taint_unwritten(Step& step, uint32_t lane, uint32_t first_slot) {
  const uint64_t address = addresses_[lane];
  const Spot spot = locate(address);
  if (!spot.shadow) return;
  const uint64_t all = low_bits(step.access.bytes), inside = all & low_bits(spot.room);
  const uint64_t unwritten = inside & ~spot.shadow->written(spot.offset);
  const uint64_t beyond = step.access.kind == Access::Kind::scalar_load ? all & ~inside : 0;
  step.aim(address, lane);

  for (uint32_t word = 0; word < step.access.registers(); ++word) {
    const uint64_t in_word = uint64_t{0xf} << 4 * word, bad = (unwritten | beyond) & in_word;
    if (bad == 0) continue;
    Origin origin = {step.view.now, address, static_cast<uint8_t>(std::countr_zero(bad))};
    if ((unwritten & in_word) == 0) {
      origin.kind = Finding::Kind::out_of_bounds;
      origin.grade = Grade::computed;
    } else if (!kernel_->is_transfer &&
               spot.shadow->written(align_down(spot.offset + origin.first_bad_byte, kLargestAlignment)) == 0) {
      origin.grade = Grade::unwritten;
    }
    waves_[step.wave.index].taints.set(first_slot + word, lane, {bits_of_bytes(bad >> 4 * word), origin});
  }
}

void GroupCheck::follow_store(const cpu::Wave& wave, const Access& access, uint64_t lanes) {
  TaintMap& taints = waves_[wave.index].taints;
  const bool is_atomic = access.kind == Access::Kind::atomic;
  const uint32_t slot = TaintMap::vector(access.data);
  std::optional<Origin> misused;
  cpu::for_each_lane(lanes, [&](uint32_t lane) {
    const uint64_t address = addresses_[lane];
    if (is_private(address) && !is_atomic) {
      if (static_cast<uint32_t>(address) < group_->private_bytes)
        taints.copy_bytes(stack_byte(address), 4 * slot, access.bytes, lane);
      return;
    }
    uint64_t copied = 0;
    for (uint32_t word = 0; word < access.registers(); ++word) {
      const auto [all_bits, origin] = taints.get(slot + word, lane);
      const uint64_t bits = all_bits & low_bits(8 * access.bytes);
      if (bits == 0) continue;
      if (!is_atomic &&
          (origin.grade == Grade::padding || (origin.grade == Grade::unwritten && origin.lane_address == address))) {
        copied |= whole_bytes(bits) << 4 * word;
      } else if (!misused) {
        misused = origin;
      }
    }
    if (const Spot spot = copied != 0 ? locate(address) : Spot(); spot.shadow)
      spot.shadow->unwrite(spot.offset, copied & low_bits(spot.room));
  });
  if (misused) report_use(*misused);
  for (uint32_t word = 0; access.returns && is_atomic && word < access.registers(); ++word)
    taints.clear(TaintMap::vector(access.result + word), lanes);
  note_taints(wave);
}

}  // namespace coxa::check
