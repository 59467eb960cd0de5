// The AMDHSA calling convention for kernels.
#include "softgpu/isa/dispatcher.h"

#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "softgpu/isa/access.h"
#include "softgpu/isa/lanes.h"

namespace coxa::isa {
namespace {

struct KernelDescriptor {
  uint32_t lds_bytes;
  uint32_t private_bytes;
  uint64_t unused0;
  int64_t entry_offset;
  uint32_t unused1[6];
  uint32_t resources1;
  uint32_t resources2;
  uint16_t properties;
  uint16_t preload;  // how many words of the arguments go into registers, and from which
  uint32_t unused2;
};
static_assert(sizeof(KernelDescriptor) == 64 && offsetof(KernelDescriptor, resources1) == 48);

constexpr uint32_t kLdsGranule = 512;
constexpr uint32_t kPreloadMask = 0x7f;
constexpr uint32_t kPreloadPrologueBytes = 256;  // which loads the arguments where the hardware does not
constexpr uint32_t kReportedUnits = 4;           // the least that any software GPU has

bool bit(uint32_t word, int at) { return word >> at & 1; }

Mode initial_mode(const KernelDescriptor& descriptor, Target target) {
  const uint32_t resources = descriptor.resources1;
  return {(resources >> 12 & 0xff) | (bit(resources, 21) ? Mode::kClampNan : 0) |
          (bit(resources, 23) ? Mode::kIeee : 0) | (bit(resources, 26) ? Mode::kSaturateHalves : 0) |
          (info(target).rdna && bit(descriptor.properties, 10) ? Mode::kWave32 : 0)};
}

void require(bool holds, Group& group, uint64_t pc, const char* problem) {
  if (holds) return;
  group.fault.detail = problem;
  raise_fault(group, Fault::Kind::illegal_instruction, pc, 0);
}

}  // namespace

std::array<uint32_t, 3> workgroup_counts(const hsa_kernel_dispatch_packet_t& packet) {
  const auto count = [](uint32_t grid, uint32_t size) {
    return static_cast<uint32_t>(divide_up(grid, std::max(size, 1u)));
  };
  return {count(packet.grid_size_x, packet.workgroup_size_x), count(packet.grid_size_y, packet.workgroup_size_y),
          count(packet.grid_size_z, packet.workgroup_size_z)};
}

void Dispatcher::load(Group& group, const Dispatch& dispatch) {
  const hsa_kernel_dispatch_packet_t& packet = dispatch.packet;
  KernelDescriptor descriptor;
  read_memory(group, packet.kernel_object, &descriptor, sizeof descriptor);
  const bool preloads = (descriptor.preload & kPreloadMask) != 0;
  entry_ = {packet.kernel_object + descriptor.entry_offset + (preloads ? kPreloadPrologueBytes : 0),
            initial_mode(descriptor, group.target)};
  resources_ = descriptor.resources2;
  grid_ = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z};
  workgroup_ = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z};
  counts_ = workgroup_counts(packet);

  const uint64_t items = uint64_t{workgroup_[0]} * workgroup_[1] * workgroup_[2];
  require(items >= 1 && items <= kMaxWorkgroupSize, group, entry_.pc, "a workgroup must have 1 to 1024 work-items");
  require(packet.group_segment_size <= kMaxLdsBytes, group, entry_.pc, "a workgroup has at most 64 KiB of LDS");
  require(packet.private_segment_size <= kMaxPrivateBytes, group, entry_.pc,
          "a work-item has at most 256 KiB of private memory");
  group.lds_bytes = align_up(packet.group_segment_size, kLdsGranule);
  group.private_bytes = align_up(packet.private_segment_size, 16);
  load_user_registers(group, dispatch, descriptor.properties, descriptor.preload);
}

void Dispatcher::load_user_registers(Group& group, const Dispatch& dispatch, uint32_t properties, uint32_t preload) {
  uint32_t count = 0;
  const auto give = [&](int property, uint64_t value, int words = 2) {
    for (int word = 0; bit(properties, property) && word < words; ++word) user_registers_[count++] = value >> 32 * word;
  };
  const uint64_t arguments = address_of(dispatch.packet.kernarg_address);

  // Each wave has private memory of its own, so the buffer that describes it starts at 0. It is swizzled, has no bound,
  // and adds the lane's number to the index.
  give(0, uint64_t{1} << 63);
  give(0, uint64_t{1} << (32 + 23) | UINT32_MAX);
  give(1, dispatch.packet_address);
  give(2, dispatch.queue_address);
  give(3, arguments);
  give(4, dispatch.id);
  give(5, 0);  // FLAT_SCRATCH's initial value
  give(6, group.private_bytes, 1);
  const uint32_t preloaded = std::min<uint32_t>(preload & kPreloadMask, user_registers_.size() - count);
  read_memory(group, arguments + 4 * (preload >> 7), &user_registers_[count], 4 * preloaded);
}

uint32_t Dispatcher::begin_workgroup(Group& group, uint64_t index) {
  compute_unit_ = index % kReportedUnits;
  for (int axis = 0; axis < 3; ++axis) {
    group.id[axis] = index < counts_[axis] ? index : index % counts_[axis];
    index = index < counts_[axis] ? 0 : index / counts_[axis];
    group.size[axis] = std::min(workgroup_[axis], grid_[axis] - group.id[axis] * workgroup_[axis]);
  }
  if (group.size != numbered_size_) {
    numbered_size_ = group.size;
    items_ = 0;
    for (uint32_t z = 0; z < group.size[2]; ++z)
      for (uint32_t y = 0; y < group.size[1]; ++y)
        for (uint32_t x = 0; x < group.size[0]; ++x) item_ids_[items_++] = x | y << 10 | z << 20;
  }
  return divide_up(items_, entry_.mode.lanes());
}

void Dispatcher::begin_wave(Wave& wave) const {
  const Group& group = *wave.group;
  wave.lanes = entry_.mode.lanes();
  wave.pc = entry_.pc;
  wave.scc = 0;
  std::memcpy(wave.sgpr, user_registers_.data(), sizeof user_registers_);
  uint32_t* next = wave.sgpr + (resources_ >> 1 & 31);
  for (int axis = 0; axis < 3; ++axis)
    if (bit(resources_, 7 + axis)) *next++ = group.id[axis];
  if (bit(resources_, 10)) *next++ = uint32_t{wave.index == 0} << 31 | wave.index << 20 | divide_up(items_, wave.lanes);
  *next = 0;  // the wave's offset into private memory, on targets that pass it
  wave.sgpr[kMode] = entry_.mode.bits;
  wave.sgpr[kComputeUnit] = compute_unit_;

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

}  // namespace coxa::isa
