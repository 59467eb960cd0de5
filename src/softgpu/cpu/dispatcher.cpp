// The AMDHSA calling convention for kernels.
#include "softgpu/cpu/dispatcher.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/bits.h"
#include "softgpu/cpu/access.h"
#include "softgpu/cpu/lanes.h"
#include "softgpu/isa/family.h"

namespace coxa::cpu {
namespace {

bool bit(uint32_t word, int at) { return word >> at & 1; }

void require(bool holds, Group& group, uint64_t pc, const char* problem) {
  if (holds) return;
  group.fault.detail = problem;
  raise_fault(group, Fault::Kind::illegal_instruction, pc, 0);
}

}  // namespace

void Dispatcher::load(Group& group, const Dispatch& dispatch) {
  const hsa_kernel_dispatch_packet_t& packet = dispatch.packet;
  KernelDescriptor descriptor;
  read_memory(group, packet.kernel_object, &descriptor, sizeof descriptor);
  entry_ = entry_of(group.target, descriptor, packet.kernel_object);
  resources_ = descriptor.resources2;
  grid_ = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z};
  workgroup_ = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z};
  counts_ = workgroup_counts(packet);
  uint16_t unseen = 0;
  for (uint8_t& id : unit_ids_) {
    if (unseen == 0) unseen = dispatch.unit_ids;
    id = std::countr_zero(unseen);
    unseen &= unseen - 1;
  }

  const uint64_t items = workgroup_size(packet);
  const TargetInfo::ComputeUnit& unit = info(group.target).unit;
  require(items >= 1 && items <= kMaxWorkgroupSize, group, entry_.pc, "a workgroup must have 1 to 1024 work-items");
  require(packet.group_segment_size <= unit.lds_bytes, group, entry_.pc, "a workgroup asks for more LDS than there is");
  require(packet.private_segment_size <= kMaxPrivateBytes, group, entry_.pc,
          "a work-item has at most 256 KiB of private memory");
  group.lds_bytes = align_up(packet.group_segment_size, unit.lds_granule);
  group.private_bytes = align_up(packet.private_segment_size, 16);
  load_user_registers(group, dispatch, descriptor);
  number_workgroup_registers(group.target);
  group.global_sync = dispatch.global_sync.get();
  argument_bytes_ = descriptor.argument_bytes;
  next_index_ = 0;
}

void Dispatcher::number_workgroup_registers(Target target) {
  architected_ids_ = family_of(target).architected_ids;
  workgroup_registers_ = {kComputeUnit, kTrapTemporaries + 9, kTrapTemporaries + 7};
  workgroup_register_count_ = architected_ids_ ? 3 : 1;
  for (uint32_t axis = 0, next = resources_ >> 1 & 31; axis < 3 && !architected_ids_; ++axis)
    if (bit(resources_, 7 + axis)) workgroup_registers_[workgroup_register_count_++] = next++;
}

void Dispatcher::get_workgroup_values(const Group& group, uint32_t* values) const {
  const auto& [x, y, z] = group.id;
  *values++ = compute_unit_;
  if (architected_ids_) {
    values[0] = x;
    values[1] = (y & 0xffff) | z << 16;
    return;
  }
  for (int axis = 0; axis < 3; ++axis)
    if (bit(resources_, 7 + axis)) *values++ = group.id[axis];
}

void Dispatcher::load_user_registers(Group& group, const Dispatch& dispatch, const KernelDescriptor& kernel) {
  uint32_t count = 0;
  const auto give = [&](int property, uint64_t value, int words = 2) {
    for (int word = 0; bit(kernel.properties, property) && word < words; ++word)
      user_registers_[count++] = value >> 32 * word;
  };
  const uint64_t arguments = address_of(dispatch.packet.kernarg_address);

  // Each wave has private memory of its own, so the buffer that describes it starts at 0. It is swizzled, has no bound,
  // and adds the lane's number to the index.
  give(0, uint64_t{1} << 63);
  give(0, uint64_t{1} << (32 + 23) | UINT32_MAX);
  give(1, dispatch.packet_address);
  give(2, dispatch.queue_address);
  argument_register_ = bit(kernel.properties, 3) ? std::optional(count) : std::nullopt;
  give(3, arguments);
  give(4, dispatch.id);
  give(5, 0);  // FLAT_SCRATCH's initial value
  give(6, group.private_bytes, 1);
  const uint32_t preloaded = std::min<uint32_t>(preloaded_words(kernel), user_registers_.size() - count);
  read_memory(group, arguments + 4 * (kernel.preload >> 7), &user_registers_[count], 4 * preloaded);
}

uint32_t Dispatcher::begin_workgroup(Group& group, uint64_t index) {
  compute_unit_ = unit_ids_[index % unit_ids_.size()];
  const bool follows = std::exchange(next_index_, index + 1) == index && index != 0;
  // The last of a row may be smaller than the rest.
  if (follows && group.id[0] + 2 < counts_[0]) {
    ++group.id[0];
  } else {
    for (int axis = 0; axis < 3; ++axis) {
      group.id[axis] = index < counts_[axis] ? index : index % counts_[axis];
      index = index < counts_[axis] ? 0 : index / counts_[axis];
      group.size[axis] = std::min(workgroup_[axis], grid_[axis] - group.id[axis] * workgroup_[axis]);
    }
    if (group.size != numbered_size_) number_items(group.size);
  }
  return entry_.mode.lanes() == 32 ? divide_up(items_, 32) : divide_up(items_, 64);
}

void Dispatcher::number_items(const std::array<uint32_t, 3>& size) {
  numbered_size_ = size;
  uint32_t* id = item_ids_.data();
  for (uint32_t z = 0; z < size[2]; ++z)
    for (uint32_t y = 0; y < size[1]; ++y)
      for (uint32_t x = 0, width = size[0]; x < width; ++x) *id++ = x | y << 10 | z << 20;
  items_ = id - item_ids_.data();
}

void Dispatcher::begin_wave(Wave& wave) const {
  const Group& group = *wave.group;
  wave.lanes = entry_.mode.lanes();
  wave.pc = entry_.pc;
  wave.scc = 0;
  std::memcpy(wave.sgpr, user_registers_.data(), sizeof user_registers_);
  std::array<uint32_t, 4> values{};
  get_workgroup_values(group, values.data());
  for (uint32_t i = 0; i < workgroup_register_count_; ++i) wave.sgpr[workgroup_registers_[i]] = values[i];
  if (architected_ids_) {
    wave.sgpr[kTrapTemporaries + 8] = wave.index << 25;
  } else {
    uint32_t* next = wave.sgpr + (resources_ >> 1 & 31) + workgroup_register_count_ - 1;
    if (bit(resources_, 10))
      *next++ = uint32_t{wave.index == 0} << 31 | wave.index << 20 | divide_up(items_, wave.lanes);
    *next = 0;  // the wave's offset into private memory, on targets that pass it
  }
  wave.sgpr[kMode] = entry_.mode.bits;
  wave.sgpr[kSyncTicket] = wave.sgpr[kSyncTicket + 1] = 0;

  const uint32_t first = wave.index * wave.lanes;
  const uint64_t exec = ~uint64_t{0} >> (kMaxLanes - std::min(wave.lanes, items_ - first));
  std::memcpy(&wave.sgpr[kExec], &exec, sizeof exec);
  const uint32_t wanted = (1u << 10 * (std::min(resources_ >> 11 & 3, 2u) + 1)) - 1;
  for (uint32_t half = 0; half < wave.lanes; half += kHalfWave) {
    std::array<uint32_t, kHalfWave> ids;
    for (size_t lane = 0; lane < kHalfWave; ++lane) ids[lane] = item_ids_[first + half + lane] & wanted;
    std::memcpy(&wave.vgpr[0][half], ids.data(), sizeof ids);
  }
}

}  // namespace coxa::cpu
