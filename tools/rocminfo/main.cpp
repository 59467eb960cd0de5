// rocminfo: what ROCR says of each agent, under the labels that build scripts look for.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <hsa/hsa_ext_amd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "base/log.h"

namespace coxa::tools {
namespace {

void* rocr = nullptr;
#define ROCR(function) reinterpret_cast<decltype(&(function))>(dlsym(rocr, #function))

using Name = std::array<char, 64>;

void line(int indent, std::string_view label, const auto& value) {
  std::puts(format("{:{}}{:<25}{}", "", indent, format("{}:", label), value).c_str());
}
void heading(int indent, const std::string& text) { std::printf("%*s%s\n", indent, "", text.c_str()); }
void banner(char rule, const std::string& title) {
  const std::string across(title.size(), rule);
  std::printf("%s\n%s\n%s\n", across.c_str(), title.c_str(), across.c_str());
}
std::string in_both_bases(uint64_t number) { return format("{0}({0:#x})", number); }
const char* truth(bool value) { return value ? "TRUE" : "FALSE"; }

template <class T = uint32_t>
T of(hsa_agent_t agent, int attribute) {
  T value = {};
  ROCR(hsa_agent_get_info)(agent, static_cast<hsa_agent_info_t>(attribute), &value);
  return value;
}
template <class T = uint32_t>
T of(hsa_amd_memory_pool_t pool, hsa_amd_memory_pool_info_t attribute) {
  T value = {};
  ROCR(hsa_amd_memory_pool_get_info)(pool, attribute, &value);
  return value;
}
template <class T>
T of_system(int attribute) {
  T value = {};
  ROCR(hsa_system_get_info)(static_cast<hsa_system_info_t>(attribute), &value);
  return value;
}

hsa_status_t show_pool(hsa_amd_memory_pool_t pool, void* count) {
  heading(4, format("Pool {}", ++*static_cast<int*>(count)));
  const uint32_t flags = of(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS);
  const char* grain = flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED ? "COARSE GRAINED"
                      : flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED ? "FINE GRAINED"
                                                                             : "EXTENDED FINE GRAINED";
  const char* use = flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT ? "KERNARG, " : "";
  const bool is_global = of(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT) == HSA_AMD_SEGMENT_GLOBAL;
  line(6, "Segment", is_global ? format("GLOBAL; FLAGS: {}{}", use, grain) : "GROUP");
  line(6, "Size", in_both_bases(of<size_t>(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE) / 1024) + " KB");
  line(6, "Allocatable", truth(of<bool>(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED)));
  line(6, "Alloc Granule", format("{}KB", of<size_t>(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE) / 1024));
  line(6, "Accessible by all", truth(of<bool>(pool, HSA_AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL)));
  return HSA_STATUS_SUCCESS;
}

hsa_status_t show_isa(hsa_isa_t isa, void* count) {
  uint32_t length = 0;
  ROCR(hsa_isa_get_info_alt)(isa, HSA_ISA_INFO_NAME_LENGTH, &length);
  std::string name(length + 1, '\0');
  ROCR(hsa_isa_get_info_alt)(isa, HSA_ISA_INFO_NAME, name.data());
  heading(4, format("ISA {}", ++*static_cast<int*>(count)));
  line(6, "Name", name.c_str());
  return HSA_STATUS_SUCCESS;
}

hsa_status_t show_agent(hsa_agent_t agent, void* count) {
  const bool is_gpu = of(agent, HSA_AGENT_INFO_DEVICE) == HSA_DEVICE_TYPE_GPU;
  banner('*', format("Agent {}", ++*static_cast<int*>(count)));
  line(2, "Name", of<Name>(agent, HSA_AGENT_INFO_NAME).data());
  line(2, "Uuid", of<Name>(agent, HSA_AMD_AGENT_INFO_UUID).data());
  line(2, "Marketing Name", of<Name>(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME).data());
  line(2, "Vendor Name", of<Name>(agent, HSA_AGENT_INFO_VENDOR_NAME).data());
  line(2, "Feature", is_gpu ? "KERNEL_DISPATCH" : "None specified");
  line(2, "Max Queue Number", in_both_bases(of(agent, HSA_AGENT_INFO_QUEUES_MAX)));
  line(2, "Node", of(agent, HSA_AGENT_INFO_NODE));
  line(2, "Device Type", is_gpu ? "GPU" : "CPU");
  heading(2, "Cache Info:");
  for (int level = 0; const uint32_t bytes : of<std::array<uint32_t, 4>>(agent, HSA_AGENT_INFO_CACHE_SIZE)) {
    ++level;
    if (bytes != 0) line(4, format("L{}", level), in_both_bases(bytes / 1024) + " KB");
  }
  line(2, "Chip ID", in_both_bases(of(agent, HSA_AMD_AGENT_INFO_CHIP_ID)));
  line(2, "Cacheline Size", in_both_bases(of(agent, HSA_AMD_AGENT_INFO_CACHELINE_SIZE)));
  line(2, "Max Clock Freq. (MHz)", of(agent, HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY));
  line(2, "BDFID", of(agent, HSA_AMD_AGENT_INFO_BDFID));
  line(2, "Internal Node ID", of(agent, HSA_AMD_AGENT_INFO_DRIVER_NODE_ID));
  line(2, "Compute Unit", of(agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT));
  line(2, "SIMDs per CU", of(agent, HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU));
  line(2, "Shader Engines", of(agent, HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES));
  if (is_gpu) {
    const uint32_t lanes = of(agent, HSA_AGENT_INFO_WAVEFRONT_SIZE),
                   waves = of(agent, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU);
    line(2, "Wavefront Size", in_both_bases(lanes));
    line(2, "Workgroup Max Size", in_both_bases(of(agent, HSA_AGENT_INFO_WORKGROUP_MAX_SIZE)));
    line(2, "Max Waves Per CU", in_both_bases(waves));
    line(2, "Max Work-item Per CU", in_both_bases(uint64_t{waves} * lanes));
    line(2, "Grid Max Size", in_both_bases(of(agent, HSA_AGENT_INFO_GRID_MAX_SIZE)));
  }
  int pools = 0, isas = 0;
  heading(2, "Pool Info:");
  ROCR(hsa_amd_agent_iterate_memory_pools)(agent, show_pool, &pools);
  heading(2, "ISA Info:");
  if (is_gpu) ROCR(hsa_agent_iterate_isas)(agent, show_isa, &isas);
  return HSA_STATUS_SUCCESS;
}

int run() {
  // The runtime chooses the ROCR and the GPUs. HIP's own lists of devices hide none of ROCR's agents.
  for (const char* list : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) unsetenv(list);
  const hipError_t started = hipInit(0);
  rocr = dlopen("libhsa-runtime64.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (started != hipSuccess || !rocr) {
    report("rocminfo finds no GPU; `coxa info` says more");
    return 1;
  }
  banner('=', "HSA System Attributes");
  line(0, "Runtime Version",
       format("{}.{}", of_system<uint16_t>(HSA_SYSTEM_INFO_VERSION_MAJOR),
              of_system<uint16_t>(HSA_SYSTEM_INFO_VERSION_MINOR)));
  line(0, "Runtime Ext Version",
       format("{}.{}", of_system<uint16_t>(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR),
              of_system<uint16_t>(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR)));
  line(0, "System Timestamp Freq.",
       format("{:f}MHz", static_cast<double>(of_system<uint64_t>(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY)) / 1e6));
  line(0, "XNACK enabled", of_system<bool>(HSA_AMD_SYSTEM_INFO_XNACK_ENABLED) ? "YES" : "NO");
  std::puts("");
  banner('=', "HSA Agents");
  int agents = 0;
  ROCR(hsa_iterate_agents)(show_agent, &agents);
  std::puts("*** Done ***");
  return 0;
}

}  // namespace
}  // namespace coxa::tools

int main(int argc, char** /*argv*/) {
  if (argc == 1) return coxa::tools::run();
  std::puts("Usage: rocminfo\n\nPrints what ROCR says of the CPU, and of each GPU that COXA_GPU selects.");
  return 0;
}
