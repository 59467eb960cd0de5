#include "softgpu/check/unset/taint_map.h"

#include "softgpu/cpu/lanes.h"

namespace coxa::check {

void TaintMap::clear() {
  for (size_t slot = 0; !empty(); ++slot) clear(slot, UINT64_MAX);
}

void TaintMap::clear(uint32_t slot, uint64_t lanes) {
  if (lanes_of(slot) == 0) return;
  lanes_[slot] &= ~lanes;
  if (lanes_[slot] == 0) --used_;
}

Taint TaintMap::get_pair(uint32_t slot, uint32_t lane) const {
  const Taint low = get(slot, lane), high = get(slot + 1, lane);
  return blame(low.bits | high.bits << 32, low, high);
}

void TaintMap::set(uint32_t slot, uint32_t lane, const Taint& taint) {
  if (taint.bits == 0) return clear(slot, uint64_t{1} << lane);
  if (slot >= words_.size()) {
    words_.resize(slot + 1);
    lanes_.resize(slot + 1);
  }
  if (!words_[slot]) words_[slot] = std::make_unique<std::array<Taint, isa::kMaxLanes>>();
  used_ += lanes_[slot] == 0;
  lanes_[slot] |= uint64_t{1} << lane;
  (*words_[slot])[lane] = taint;
}

void TaintMap::copy_bytes(uint32_t to, uint32_t from, uint32_t size, uint32_t lane) {
  const uint32_t step = (to | from | size) % 4 == 0 ? 4 : 1;
  const uint64_t mask = step == 4 ? UINT32_MAX : 0xff;
  for (const uint32_t end = to + size; to < end; to += step, from += step) {
    if (((lanes_of(from / 4) | lanes_of(to / 4)) >> lane & 1) == 0) continue;
    Taint moved = get(from / 4, lane), kept = get(to / 4, lane);
    moved.bits = (moved.bits >> from % 4 * 8 & mask) << to % 4 * 8;
    kept.bits &= ~(mask << to % 4 * 8);
    set(to / 4, lane, blame(moved.bits | kept.bits, moved, kept));
  }
}

void TaintMap::clear_copies(uint32_t lane, uint64_t address, uint32_t size) {
  const auto clear_in = [&](uint32_t slot, uint32_t in_lane) {
    if ((lanes_of(slot) >> in_lane & 1) == 0) return;
    const Origin& origin = (*words_[slot])[in_lane].origin;
    if (origin.address - address < size && origin.grade != Origin::Grade::computed) clear(slot, uint64_t{1} << in_lane);
  };
  for (uint32_t slot = 0; slot < lanes_.size(); ++slot) clear_in(slot, slot < vector(0) ? 0 : lane);
}

void TaintMap::clear_exec() {
  clear(scalar(isa::kExec), 1);
  clear(scalar(isa::kExec + 1), 1);
}

void TaintMap::spread_exec(const Taint& exec, uint32_t slot) {
  cpu::for_each_lane(exec.bits, [&](uint32_t lane) { set(slot, lane, exec.computed(UINT32_MAX)); });
}

}  // namespace coxa::check
