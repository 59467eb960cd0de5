#include "softgpu/queue/aql_packet.h"

#include <hsa/amd_hsa_signal.h>

#include "softgpu/isa/dispatch.h"

namespace coxa::softgpu {
namespace {

using kfd::QueueException;

void require(bool condition, const char* complaint) {
  if (!condition) throw BadPacket{QueueException::bad_packet, complaint};
}

void check_signal(const Gpu& gpu, hsa_signal_t signal) {
  if (signal.handle == 0) return;
  require(signal.handle % AMD_SIGNAL_ALIGN_BYTES == 0 &&
              gpu.memory.read<amd_signal_kind64_t>(signal.handle) == AMD_SIGNAL_KIND_USER,
          "it names something that is not a signal");
}

// reserved2 is left out, since profilers carry a correlation id in it.
void check_dispatch_strictly(const Gpu& gpu, const hsa_kernel_dispatch_packet_t& packet) {
  check_dispatch(gpu.model.target, packet);
  require(packet.setup < 4 && packet.reserved0 == 0, "a reserved field is not zero");
  require((packet.setup > 1 || (packet.grid_size_y == 1 && packet.workgroup_size_y == 1)) &&
              (packet.setup > 2 || (packet.grid_size_z == 1 && packet.workgroup_size_z == 1)),
          "an unused dimension's size is not 1");
  require(packet.kernel_object % 64 == 0, "its kernel descriptor is not aligned to 64 bytes");
  require(address_of(packet.kernarg_address) % 16 == 0, "its arguments are not aligned to 16 bytes");
  const auto kernel = gpu.memory.read<KernelDescriptor>(packet.kernel_object);
  require(packet.group_segment_size >= kernel.lds_bytes, "it gives the kernel less LDS than it needs");
  require(packet.private_segment_size >= kernel.private_bytes, "it gives the kernel less scratch than it needs");
  // Arguments that are not mapped at all are the kernel's fault, should it read them. ROCR's own copy kernels, whose
  // code it keeps on the host, have never had the permission.
  require(!info(gpu.model.target).queues.prefetches_arguments || gpu.memory.translate(packet.kernel_object).on_host ||
              gpu.memory.translate(address_of(packet.kernarg_address)).executable,
          "its arguments are not in executable memory");
}

void check_barrier_strictly(const Gpu& gpu, const hsa_barrier_and_packet_t& packet) {
  require(packet.reserved0 == 0 && packet.reserved1 == 0 && packet.reserved2 == 0, "a reserved field is not zero");
  for (const hsa_signal_t signal : packet.dep_signal) check_signal(gpu, signal);
}

}  // namespace

void check_dispatch(Target target, const hsa_kernel_dispatch_packet_t& packet) {
  const uint64_t size = isa::workgroup_size(packet);
  const uint32_t lds_bytes = info(target).unit.lds_bytes;
  if (packet.setup % 4 == 0) throw BadPacket{QueueException::bad_dimensions, "its grid has no dimensions"};
  if (size == 0 || size > isa::kMaxWorkgroupSize) {
    throw BadPacket{QueueException::bad_workgroup_size, coxa::format("its workgroups have {} work-items", size)};
  }
  if (packet.group_segment_size > lds_bytes) {
    throw BadPacket{QueueException::bad_group_segment,
                    coxa::format("it needs {} bytes of LDS, of {}", packet.group_segment_size, lds_bytes)};
  }
  if (packet.kernel_object == 0) throw BadPacket{QueueException::bad_code, "it names no kernel"};
}

void check_strictly(const Gpu& gpu, const Packet& packet) {
  constexpr int kUsedHeaderBits = 13;
  require(packet.header >> kUsedHeaderBits == 0, "a reserved bit of its header is set");
  require(packet.acquire_scope() <= HSA_FENCE_SCOPE_SYSTEM && packet.release_scope() <= HSA_FENCE_SCOPE_SYSTEM,
          "a fence's scope is 3");
  check_signal(gpu, packet.completion_signal());
  if (packet.type() == HSA_PACKET_TYPE_KERNEL_DISPATCH) check_dispatch_strictly(gpu, packet.dispatch);
  if (packet.type() == HSA_PACKET_TYPE_BARRIER_AND || packet.type() == HSA_PACKET_TYPE_BARRIER_OR) {
    check_barrier_strictly(gpu, packet.barrier);
  }
}

}  // namespace coxa::softgpu
