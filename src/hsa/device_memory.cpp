#include "hsa/device_memory.h"

#include <bit>
#include <vector>

#include "base/bits.h"
#include "hsa/rocr.h"
#include "hsa/system.h"

namespace coxa::hsa {
namespace {

std::vector<hsa_agent_t> agents_of(const Device* device_or_all) {
  std::vector<hsa_agent_t> agents;
  for (const Device& each : device_or_all ? std::span(device_or_all, 1) : devices()) agents.push_back({each.agent});
  return agents;
}

}  // namespace

Result<uint64_t> available_memory(const Device& device) {
  uint64_t bytes = 0;
  TRY(check(hsa_agent_get_info({device.agent}, static_cast<hsa_agent_info_t>(HSA_AMD_AGENT_INFO_MEMORY_AVAIL), &bytes),
            "read how much memory is free"));
  // ROCR subtracts its scratch reserve, and can wrap below zero.
  return static_cast<int64_t>(bytes) < 0 ? 0 : bytes;
}

uint64_t kept_scratch(const Device& device) {
  constexpr int kScratchLimitCurrent = 0xA117;
  uint64_t bytes = 0;
  hsa_agent_get_info({device.agent}, std::bit_cast<hsa_agent_info_t>(kScratchLimitCurrent), &bytes);
  // ROCR's fixed limit, which it does not tell, holds where the firmware cannot take scratch back.
  return bytes != 0 ? bytes : 140 * kMiB;
}

void keep_scratch(const Device& device, uint64_t bytes) {
  hsa_amd_agent_set_async_scratch_limit({device.agent}, bytes);
}

bool is_gpu_memory(const void* pointer) {
  hsa_amd_pointer_info_t info = {.size = sizeof(info)};
  hsa_device_type_t owner = HSA_DEVICE_TYPE_CPU;
  if (hsa_amd_pointer_info(pointer, &info, nullptr, nullptr, nullptr) == HSA_STATUS_SUCCESS &&
      info.type == HSA_EXT_POINTER_TYPE_HSA) {
    hsa_agent_get_info(info.agentOwner, HSA_AGENT_INFO_DEVICE, &owner);
  }
  return owner == HSA_DEVICE_TYPE_GPU;
}

Link link_between(const Device& from, const Device& to) {
  const auto read = [&](hsa_amd_agent_memory_pool_info_t attribute, void* value) {
    hsa_amd_agent_memory_pool_get_info({from.agent}, {to.pools.coarse}, attribute, value);
  };
  hsa_amd_memory_pool_access_t access = HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
  Link link;
  read(HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &access);
  read(HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS, &link.hops);
  link.usable = access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
  if (link.hops == 0) return link;

  std::vector<hsa_amd_memory_pool_link_info_t> hops(link.hops);
  read(HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, hops.data());
  link.type = hops[0].link_type;
  link.atomics = link.usable;
  for (const hsa_amd_memory_pool_link_info_t& hop : hops) {
    link.atomics &= hop.atomic_support_64bit;
    link.distance += hop.numa_distance;
  }
  return link;
}

Status EngineCopy::start(const Signal* after, const Signal& done) const {
  const hsa_signal_t signal = {after ? after->handle() : 0};
  const hsa_signal_t* awaited = after ? &signal : nullptr;
  // Within one device ROCR would choose a kernel, and still does where there is no engine.
  if (to_agent == from_agent && hsa_amd_memory_async_copy_on_engine(
                                    pointer_to(to), {to_agent}, pointer_to(from), {from_agent}, size, after != nullptr,
                                    awaited, {done.handle()}, HSA_AMD_SDMA_ENGINE_0, true) == HSA_STATUS_SUCCESS) {
    return {};
  }
  return check(hsa_amd_memory_async_copy(pointer_to(to), {to_agent}, pointer_to(from), {from_agent}, size,
                                         after != nullptr, awaited, {done.handle()}),
               "start a copy");
}

Result<DmaBuf> export_dma_buf(uint64_t address, size_t size) {
  DmaBuf exported;
  TRY(check(hsa_amd_portable_export_dmabuf(pointer_to(address), size, &exported.descriptor, &exported.offset),
            "export memory"));
  return exported;
}

Result<Owned> attach_dma_buf(int descriptor, const Device* device) {
  std::vector<hsa_agent_t> agents = agents_of(device);
  size_t size = 0;
  void* data = nullptr;
  const hsa_status_t status =
      hsa_amd_interop_map_buffer(agents.size(), agents.data(), descriptor, 0, &size, &data, nullptr, nullptr);
  if (status == HSA_STATUS_ERROR) return invalid("the file descriptor is not of exported GPU memory");
  TRY(check(status, "map exported memory"));
  return Owned(address_of(data), size, [](uint64_t at, size_t) { hsa_amd_interop_unmap_buffer(pointer_to(at)); });
}

Result<IpcName> export_buffer(void* data, size_t size) {
  hsa_amd_ipc_memory_t name = {};
  const hsa_status_t status = hsa_amd_ipc_memory_create(data, size, &name);
  if (status == HSA_STATUS_ERROR_INVALID_ARGUMENT) {
    return invalid(
               "the driver would not export the memory. With a distribution's own kernel, set "
               "HSA_ENABLE_IPC_MODE_LEGACY=0 in every process")
        .loud();
  }
  TRY(check(status, "export memory"));
  return std::bit_cast<IpcName>(name);
}

Result<Owned> attach_buffer(const IpcName& name, size_t size, const Device* device) {
  const auto handle = std::bit_cast<hsa_amd_ipc_memory_t>(name);
  const std::vector<hsa_agent_t> agents = agents_of(device);
  void* data = nullptr;
  TRY(check(hsa_amd_ipc_memory_attach(&handle, size, agents.size(), agents.data(), &data),
            "attach another process's memory"));
  return Owned(address_of(data), size, [](uint64_t at, size_t) { hsa_amd_ipc_memory_detach(pointer_to(at)); });
}

}  // namespace coxa::hsa
