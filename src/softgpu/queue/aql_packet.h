// The layouts of AQL packets, and what makes one valid.
#pragma once

#include <hsa/hsa_ext_amd.h>

#include <string>

#include "softgpu/device/gpu.h"

namespace coxa::softgpu {

// A vendor packet that runs a buffer of PM4 commands.
struct Pm4Packet {
  uint32_t header;
  uint32_t jump, buffer_low, buffer_high, control;
};

union Packet {
  uint16_t header;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;  // barrier-OR has the same layout
  hsa_amd_barrier_value_packet_t barrier_value;
  Pm4Packet pm4;

  uint32_t type() const { return header & 0xff; }
  bool barrier_bit() const { return header >> HSA_PACKET_HEADER_BARRIER & 1; }
  uint32_t acquire_scope() const { return header >> HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE & 3; }
  uint32_t release_scope() const { return header >> HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE & 3; }
  uint8_t vendor_format() const { return barrier_value.header.AmdFormat; }
  hsa_signal_t completion_signal() const { return dispatch.completion_signal; }  // every type has it there
};
static_assert(sizeof(Packet) == 64);

// Thrown for a packet that hardware would refuse.
struct BadPacket {
  kfd::QueueException exception;
  std::string reason;
};

// Throws for what hardware itself checks in a dispatch.
void check_dispatch(Target target, const hsa_kernel_dispatch_packet_t& packet);

// Throws for what the HSA specification forbids in any packet, though hardware may let it pass.
void check_strictly(const Gpu& gpu, const Packet& packet);

}  // namespace coxa::softgpu
