#include "softgpu/queue/control_packets.h"

#include <hsa/amd_hsa_signal.h>

#include <algorithm>
#include <cstddef>

#include "base/text.h"
#include "softgpu/device/counts.h"

namespace coxa::softgpu {
namespace {

using kfd::QueueException;

constexpr uint8_t kPm4Format = 1;
constexpr uint32_t kPm4Nop = 0x10;
constexpr uint32_t kPm4AcquireMemory = 0x58;

bool satisfies(int64_t value, uint32_t condition, int64_t wanted) {
  switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ:
      return value == wanted;
    case HSA_SIGNAL_CONDITION_NE:
      return value != wanted;
    case HSA_SIGNAL_CONDITION_LT:
      return value < wanted;
    case HSA_SIGNAL_CONDITION_GTE:
      return value >= wanted;
    default:
      throw BadPacket{QueueException::bad_vendor_packet, coxa::format("its condition is {}", condition)};
  }
}

bool any_dependency_met(const Gpu& gpu, const hsa_barrier_and_packet_t& packet) {
  return std::ranges::any_of(packet.dep_signal,
                             [&](hsa_signal_t signal) { return signal.handle != 0 && signal_value(gpu, signal) == 0; });
}

// ROCR sends these to flush the instruction cache after it has loaded code.
void run_pm4(Gpu& gpu, const Pm4Packet& packet) {
  const uint64_t buffer = uint64_t{packet.buffer_high & 0xffff} << 32 | (packet.buffer_low & ~3u);
  const uint32_t words = packet.control & 0xfffff;
  for (uint32_t word = 0; word < words;) {
    const auto header = gpu.memory.read<uint32_t>(buffer + word * sizeof(uint32_t));
    const uint32_t opcode = header >> 8 & 0xff;
    if (opcode == kPm4AcquireMemory) {
      invalidate_caches(gpu);
      gpu.invalidate_code();
    } else if (opcode != kPm4Nop) {
      throw BadPacket{QueueException::bad_vendor_packet, coxa::format("PM4 command {:#x} is not modelled", opcode)};
    }
    word += 2 + (header >> 16 & 0x3fff);
  }
}

bool process_vendor_packet(Gpu& gpu, const Packet& packet) {
  if (packet.vendor_format() == kPm4Format) {
    run_pm4(gpu, packet.pm4);
    return true;
  }
  const auto& target = info(gpu.model.target);
  if (packet.vendor_format() == HSA_AMD_PACKET_TYPE_BARRIER_VALUE && target.queues.barrier_value_packet) {
    const hsa_amd_barrier_value_packet_t& wait = packet.barrier_value;
    return wait.signal.handle == 0 || satisfies(signal_value(gpu, wait.signal) & wait.mask, wait.cond, wait.value);
  }
  throw BadPacket{QueueException::bad_vendor_packet,
                  coxa::format("{} has no vendor format {}", target.name, packet.vendor_format())};
}

}  // namespace

bool ControlPackets::process(const Packet& packet) {
  switch (packet.type()) {
    case HSA_PACKET_TYPE_BARRIER_AND:
      return all_dependencies_met(packet.barrier);
    case HSA_PACKET_TYPE_BARRIER_OR:
      return any_dependency_met(gpu_, packet.barrier);
    case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
      return process_vendor_packet(gpu_, packet);
    default:
      throw BadPacket{QueueException::bad_packet, coxa::format("its type is {}", packet.type())};
  }
}

// Each need only have been zero at some time, so those that are met are not looked at again.
bool ControlPackets::all_dependencies_met(const hsa_barrier_and_packet_t& packet) {
  for (; dependencies_met_ < std::size(packet.dep_signal); ++dependencies_met_) {
    const hsa_signal_t signal = packet.dep_signal[dependencies_met_];
    if (signal.handle != 0 && signal_value(gpu_, signal) != 0) return false;
  }
  dependencies_met_ = 0;
  return true;
}

int64_t signal_value(const Gpu& gpu, hsa_signal_t signal) {
  return gpu.memory.load_acquire<int64_t>(signal.handle + offsetof(amd_signal_t, value));
}

void invalidate_caches(Gpu& gpu) {
  count_while_polling(&GpuCounts::system_acquires);
  gpu.argument_lines.invalidate();
  gpu.memory.acquire();
}

}  // namespace coxa::softgpu
