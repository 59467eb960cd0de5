// The AQL packets that need no engine: barriers, and AMD's packets that wait for a value or run PM4 commands.
#pragma once

#include "softgpu/queue/aql_packet.h"

namespace coxa::softgpu {

// One for each queue.
class ControlPackets {
 public:
  explicit ControlPackets(Gpu& gpu) : gpu_(gpu) {}

  // False if it must wait, and then the next call must be for the same packet. Throws BadPacket and MemoryFault.
  bool process(const Packet& packet);

 private:
  bool all_dependencies_met(const hsa_barrier_and_packet_t& packet);

  Gpu& gpu_;
  size_t dependencies_met_ = 0;
};

int64_t signal_value(const Gpu& gpu, hsa_signal_t signal);

// What an acquire at system scope does.
void invalidate_caches(Gpu& gpu);

}  // namespace coxa::softgpu
