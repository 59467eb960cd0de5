#include "softgpu/driver/topology.h"

#include <sys/sysinfo.h>

#include "base/bits.h"
#include "base/text.h"

namespace coxa::softgpu {
namespace {

constexpr uint32_t kHardwareDoorbells = 2u << 12;
constexpr uint32_t kSramEcc = 1u << 26;
constexpr uint32_t kSvmApi = 1u << 27;
constexpr uint32_t kQueueExceptions = 1u << 29;

constexpr uint32_t kSystemHeap = 0;
constexpr uint32_t kLargeBarHeap = 1;
constexpr uint32_t kSmallBarHeap = 2;
constexpr uint32_t kGpuDataCache = 0b1001;

struct Link {
  uint32_t type, weight, megabytes_per_second;
};
constexpr Link kPcieToHost = {2, 20, 64000};
constexpr Link kPcieToPeer = {2, 40, 64000};
constexpr Link kXgmi = {11, 15, 64000};
constexpr uint32_t kLinkEnabled = 1, kLinkLacksAtomics = 0b1100;

std::string properties(std::initializer_list<std::pair<const char*, uint64_t>> entries) {
  std::string text;
  for (const auto& [key, value] : entries) text += coxa::format("{} {}\n", key, value);
  return text;
}

uint32_t node_of(const GpuModel& gpu) { return gpu.index + 1; }

void add_link(TopologyFiles& files, uint32_t from, uint32_t number, uint32_t to, const Link& link,
              const Machine& machine) {
  const bool atomics = machine.atomics || link.type == kXgmi.type;
  files[coxa::format("nodes/{}/io_links/{}/properties", from, number)] =
      properties({{"type", link.type},
                  {"node_from", from},
                  {"node_to", to},
                  {"weight", link.weight},
                  {"min_bandwidth", link.megabytes_per_second},
                  {"max_bandwidth", link.megabytes_per_second},
                  {"flags", kLinkEnabled | (atomics ? 0 : kLinkLacksAtomics)}});
}

void add_host(TopologyFiles& files, size_t links) {
  files["nodes/0/gpu_id"] = "0\n";
  files["nodes/0/properties"] = properties(
      {{"cpu_cores_count", get_nprocs()}, {"mem_banks_count", 1}, {"io_links_count", links}, {"p2p_links_count", 0}});
  files["nodes/0/mem_banks/0/properties"] =
      properties({{"heap_type", kSystemHeap}, {"size_in_bytes", host_memory_bytes()}, {"width", 64}});
}

std::string gpu_properties(const GpuModel& gpu, uint32_t simd_base, size_t links) {
  const TargetInfo& target = info(gpu.target);
  return properties({
      {"simd_count", gpu.compute_units * target.unit.simds},
      {"mem_banks_count", 1},
      {"caches_count", 2},
      {"io_links_count", links},
      {"p2p_links_count", 0},
      {"simd_id_base", simd_base},
      {"max_waves_per_simd", target.unit.waves_per_simd},
      {"lds_size_in_kb", target.unit.lds_bytes / kKiB},
      {"num_gws", 64},
      {"wave_front_size", target.least_wave_size},
      {"array_count", 1},
      {"simd_arrays_per_engine", 1},
      {"cu_per_simd_array", gpu.compute_units},
      {"simd_per_cu", target.unit.simds},
      {"max_slots_scratch_cu", target.unit.waves()},
      {"gfx_target_version", target.chip.version},
      {"vendor_id", 0x1002},
      {"device_id", target.chip.pci_device},
      {"location_id", node_of(gpu) << 8},
      {"drm_render_minor", gpu.render_minor()},
      {"hive_id", gpu.in_hive() ? 0xc0a : 0},
      {"num_sdma_engines", 2},
      {"num_sdma_xgmi_engines", gpu.in_hive() ? 2 : 0},
      {"num_sdma_queues_per_engine", 8},
      {"num_cp_queues", kQueueSlots},
      {"max_engine_clk_fcompute", kClockMhz},
      {"fw_version", 100},  // older than asynchronous scratch reclaim, which the queues do not model
      {"sdma_fw_version", 20},
      {"capability", kHardwareDoorbells | kSvmApi | kQueueExceptions | (target.chip.sram_ecc ? kSramEcc : 0)},
      {"unique_id", uint64_t{0xc0a5'0f70'0000'0000} + gpu.id()},
      {"num_xcc", 1},
  });
}

void add_gpu(TopologyFiles& files, const GpuModel& gpu, size_t links) {
  const TargetInfo::Chip& chip = info(gpu.target).chip;
  const uint32_t simd_base = 0x8000'0000 + gpu.index * 0x1000;
  const std::string node = coxa::format("nodes/{}/", node_of(gpu));
  files[node + "gpu_id"] = coxa::format("{}\n", gpu.id());
  files[node + "properties"] = gpu_properties(gpu, simd_base, links);
  files[node + "mem_banks/0/properties"] =
      properties({{"heap_type", gpu.machine.large_bar ? kLargeBarHeap : kSmallBarHeap},
                  {"size_in_bytes", gpu.memory_bytes},
                  {"width", chip.bus_width},
                  {"mem_clk_max", 1000}});
  for (const uint32_t level : {1, 2}) {
    files[coxa::format("{}caches/{}/properties", node, level - 1)] =
        properties({{"processor_id_low", simd_base},
                    {"level", level},
                    {"size", level == 1 ? chip.l1_kib : chip.l2_kib},
                    {"cache_line_size", chip.cache_line},
                    {"type", kGpuDataCache}});
  }
}

}  // namespace

TopologyFiles describe_topology(const std::vector<GpuModel>& gpus) {
  TopologyFiles files;
  files["generation_id"] = "1\n";
  files["system_properties"] = properties({{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}});
  // The host has no link to a GPU with a small BAR. That is how clients learn to keep the CPU out of its memory.
  const Machine& machine = gpus.front().machine;
  add_host(files, machine.large_bar ? gpus.size() : 0);
  for (const GpuModel& gpu : gpus) {
    uint32_t links = 0;
    if (machine.large_bar) add_link(files, 0, gpu.index, node_of(gpu), kPcieToHost, machine);
    add_link(files, node_of(gpu), links++, 0, kPcieToHost, machine);
    for (const GpuModel& peer : gpus) {
      if (&peer == &gpu || !gpu.reaches_memory_of(peer)) continue;
      add_link(files, node_of(gpu), links++, node_of(peer), gpu.in_hive() && peer.in_hive() ? kXgmi : kPcieToPeer,
               machine);
    }
    add_gpu(files, gpu, links);
  }
  return files;
}

}  // namespace coxa::softgpu
