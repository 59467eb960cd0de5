#include "hsa/device.h"

#include <cstdlib>
#include <vector>

#include "hsa/rocr.h"

namespace coxa {
namespace {

using Name = std::array<char, 256>;

// An attribute that this ROCR does not know reads as zero.
template <class T>
T agent_info(uint64_t agent, int attribute) {
  T value = {};
  hsa_agent_get_info({agent}, static_cast<hsa_agent_info_t>(attribute), &value);
  return value;
}

template <class T>
T pool_info(uint64_t pool, hsa_amd_memory_pool_info_t attribute) {
  T value = {};
  hsa_amd_memory_pool_get_info({pool}, attribute, &value);
  return value;
}

template <class T>
T pool_access(uint64_t agent, uint64_t pool, hsa_amd_agent_memory_pool_info_t attribute) {
  T value = {};
  hsa_amd_agent_memory_pool_get_info({agent}, {pool}, attribute, &value);
  return value;
}

bool system_has(int attribute) {
  bool value = false;
  hsa_system_get_info(static_cast<hsa_system_info_t>(attribute), &value);
  return value;
}

std::vector<uint64_t> pools_in(uint64_t agent, hsa_amd_segment_t segment) {
  std::vector<uint64_t> pools;
  const auto collect = [](hsa_amd_memory_pool_t pool, void* list) {
    static_cast<std::vector<uint64_t>*>(list)->push_back(pool.handle);
    return HSA_STATUS_SUCCESS;
  };
  hsa_amd_agent_iterate_memory_pools({agent}, collect, &pools);
  std::erase_if(pools, [&](uint64_t pool) {
    return pool_info<hsa_amd_segment_t>(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT) != segment;
  });
  return pools;
}

Status describe_target(Device& device) {
  Name isa = {};
  TRY(hsa::check(hsa_isa_get_info_alt(agent_info<hsa_isa_t>(device.agent, HSA_AGENT_INFO_ISA), HSA_ISA_INFO_NAME, &isa),
                 "read a GPU's target"));
  const std::string triple = isa.data();
  device.target = triple.substr(triple.find("--") + 2);
  // After "gfx" come the decimal major version and one hexadecimal digit each for minor and stepping.
  const std::string digits = device.target.substr(3, device.target.find(':') - 3);
  const unsigned long low = std::strtoul(digits.substr(digits.size() - 2).c_str(), nullptr, 16);
  device.major = std::strtoul(digits.substr(0, digits.size() - 2).c_str(), nullptr, 10);
  device.minor = low >> 4;
  device.stepping = low & 15;
  return {};
}

void describe_identity(Device& device) {
  const uint64_t agent = device.agent;
  device.name = agent_info<Name>(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME).data();
  const std::string uuid = agent_info<Name>(agent, HSA_AMD_AGENT_INFO_UUID).data();
  device.uuid = uuid.substr(uuid.find('-') + 1);
  device.driver_node = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_DRIVER_NODE_ID);
  device.revision = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_ASIC_REVISION);
  device.pci_domain = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_DOMAIN);
  device.pci_location = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_BDFID);
  device.pci_chip = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_CHIP_ID);
}

void describe_compute(Device& device) {
  const uint64_t agent = device.agent;
  device.compute_units = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT);
  device.simds_per_unit = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU);
  device.waves_per_unit = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU);
  device.wave_size = agent_info<uint32_t>(agent, HSA_AGENT_INFO_WAVEFRONT_SIZE);
  device.max_block_threads = agent_info<uint32_t>(agent, HSA_AGENT_INFO_WORKGROUP_MAX_SIZE);
  device.dies = std::max(1U, agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_NUM_XCC));
  device.clock_mhz = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY);
  device.wall_clock_hz = agent_info<uint64_t>(agent, HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY);
  // Before gfx940 and gfx11, AMD's code synchronises a grid through a unit that only the cooperative queue has.
  device.global_wave_sync = device.major == 10 || (device.major == 9 && device.minor < 4);
  device.cooperative = !device.global_wave_sync || agent_info<bool>(agent, HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES);
  const bool only_computes = device.major == 9 ? device.minor >= 4 : device.major == 12 && device.minor >= 5;
  const uint8_t extensions = agent_info<std::array<uint8_t, 128>>(agent, HSA_AGENT_INFO_EXTENSIONS)[0];
  device.images = !only_computes && extensions >> HSA_EXTENSION_IMAGES & 1;
  if (device.major >= 10) {
    // From RDNA on, a block runs on a pair of compute units, and HIP counts the pairs.
    device.unit_width = 2;
    device.compute_units /= 2;
    device.simds_per_unit *= 2;
    device.waves_per_unit *= 2;
  }
}

void describe_memory(Device& device) {
  const uint64_t agent = device.agent;
  device.host_node = agent_info<uint32_t>(device.host_agent, HSA_AMD_AGENT_INFO_DRIVER_NODE_ID);
  device.pools = MemoryPools::of(agent);
  device.host_pools = MemoryPools::of(device.host_agent);
  device.memory_bytes = pool_info<size_t>(device.pools.coarse, HSA_AMD_MEMORY_POOL_INFO_SIZE);
  for (const uint64_t pool : pools_in(agent, HSA_AMD_SEGMENT_GROUP)) {
    device.shared_memory_bytes = pool_info<size_t>(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE);
  }
  const auto cache_bytes = agent_info<std::array<uint32_t, 4>>(agent, HSA_AGENT_INFO_CACHE_SIZE);
  device.l2_cache_bytes = cache_bytes[1];
  device.l3_cache_bytes = cache_bytes[2];
  device.memory_clock_mhz = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY);
  device.memory_bus_bits = agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_MEMORY_WIDTH);
  device.host_path_flush = agent_info<std::array<uint32_t*, 2>>(agent, HSA_AMD_AGENT_INFO_HDP_FLUSH);
  const auto properties = agent_info<std::array<uint8_t, 8>>(agent, HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES);
  device.integrated = hsa_flag_isset64(const_cast<uint8_t*>(properties.data()), HSA_AMD_MEMORY_PROPERTY_AGENT_IS_APU);
  device.large_bar = pool_access<hsa_amd_memory_pool_access_t>(device.host_agent, device.pools.coarse,
                                                               HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS) !=
                     HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
  // Both as AMD's runtime has them.
  device.takes_arguments_in_own_memory = device.large_bar && device.major == 9 && device.minor >= 4;
  device.acquires_system_always = device.major >= 12;
  device.host_atomics = pool_access<std::array<hsa_amd_memory_pool_link_info_t, 4>>(
                            agent, device.host_pools.fine, HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO)[0]
                            .atomic_support_64bit;
  device.svm = system_has(HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED);
  device.pageable_access = system_has(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT);
  device.direct_svm_access = agent_info<bool>(agent, HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS);
  device.virtual_memory = system_has(HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED);
}

}  // namespace

MemoryPools MemoryPools::of(uint64_t agent) {
  constexpr uint32_t kUncached =
      HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED;
  MemoryPools pools;
  for (const uint64_t pool : pools_in(agent, HSA_AMD_SEGMENT_GLOBAL)) {
    const auto flags = pool_info<uint32_t>(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS);
    uint64_t& role = flags & kUncached                                      ? pools.uncached
                     : flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED ? pools.fine
                                                                            : pools.coarse;
    if (!role || flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT) role = pool;
  }
  return pools;
}

Status Device::reset() const {
  for (DeviceState* layer : states) TRY(layer->wind_down());
  for (DeviceState* layer : states) TRY(layer->reset());
  reclaim(0);
  return {};
}

void Device::reclaim(size_t wanted) const {
  for (DeviceState* layer : states) layer->reclaim(wanted);
}

Result<Device> Device::describe(uint64_t agent) {
  Device device{.agent = agent, .host_agent = agent_info<hsa_agent_t>(agent, HSA_AMD_AGENT_INFO_NEAREST_CPU).handle};
  TRY(describe_target(device));
  describe_identity(device);
  describe_compute(device);
  describe_memory(device);
  if (!device.pools.coarse || !device.host_pools.uncached) {
    return fail(hipErrorInvalidDevice, "{} has no memory that HIP can use", device.target);
  }
  return device;
}

}  // namespace coxa
