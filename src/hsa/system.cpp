#include "hsa/system.h"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include "base/log.h"
#include "base/ref.h"
#include "base/settings.h"
#include "base/system_report.h"
#include "hsa/driver.h"
#include "hsa/fault.h"
#include "hsa/rocr.h"

namespace coxa::hsa {
namespace {

struct Devices : std::vector<Device> {};

uint16_t extension_version(hsa_system_info_t part) {
  uint16_t version = 0;
  hsa_system_get_info(part, &version);
  return version;
}

void leave_out(const ListedGpu& gpu, std::string reason) {
  const uint32_t at = gpu.pci_location;
  immortal<SystemReport>().left_out.push_back(
      {gpu.processor, format("{:04x}:{:02x}:{:02x}.{}", gpu.pci_domain, at >> 8, at >> 3 & 0x1f, at & 7),
       std::move(reason)});
}

// ROCR skips a GPU that it does not know without a word.
Status note_skipped(const std::vector<Device>& gpus, const RocmLibrary& rocr) {
  if (std::getenv("ROCR_VISIBLE_DEVICES")) return {};
  for (const ListedGpu& listed : listed_gpus()) {
    const auto is_it = [&](const Device& gpu) {
      return gpu.pci_domain == listed.pci_domain && gpu.pci_location == listed.pci_location;
    };
    if (std::ranges::any_of(gpus, is_it)) continue;
    if (std::ranges::count(settings().software_gpus, listed.processor) != 0 &&
        settings().gpu_mode == GpuMode::software) {
      return fail(hipErrorNoDevice,
                  "COXA_GPU asks for a {}, which {} does not know. Put the folder of a newer ROCR on LD_LIBRARY_PATH",
                  listed.processor, in_quotes(rocr.path))
          .loud();
    }
    leave_out(listed, format("{} left it out: that ROCR is too old for it, or its render node cannot be opened",
                             in_quotes(rocr.path)));
  }
  return {};
}

// Before ROCm 7.2, ROCR makes a gfx1151's queues with too small a save area. A current kernel refuses them, and an
// older one lets preemption write past the end. Distributions have mended their older ROCRs, so only ours is known to
// be bad.
bool is_unsafe(const Device& gpu, const RocmLibrary& rocr) {
  constexpr uint16_t kMended = 15;
  if (gpu.target != "gfx1151" || extension_version(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR) >= kMended) return false;
  std::string reason =
      format("{} is too old for a gfx1151, which needs the ROCR of ROCm 7.2 or later", in_quotes(rocr.path));
  if (rocr.origin != RocmLibrary::Origin::bundled) {
    report("{}. Trying it all the same.", reason);
    return false;
  }
  leave_out({gpu.target, gpu.pci_domain, gpu.pci_location}, std::move(reason));
  return true;
}

std::vector<Device> numbered(std::vector<Device> gpus) {
  gpus.resize(std::min<size_t>(gpus.size(), kMaxDevices));
  for (int index = 0; Device& gpu : gpus) gpu.index = index++;
  return gpus;
}

Result<std::vector<Device>> find_gpus(const RocmLibrary& rocr) {
  std::vector<uint64_t> agents;
  const auto collect = [](hsa_agent_t agent, void* list) {
    hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;
    const hsa_status_t status = hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_GPU) static_cast<std::vector<uint64_t>*>(list)->push_back(agent.handle);
    return status;
  };
  TRY(check(hsa_iterate_agents(collect, &agents), "list the GPUs"));
  std::vector<Device> gpus;
  for (const uint64_t agent : agents) gpus.push_back(TRY(Device::describe(agent)));
  TRY(note_skipped(gpus, rocr));
  std::erase_if(gpus, [&](const Device& gpu) { return is_unsafe(gpu, rocr); });
  return numbered(std::move(gpus));
}

// The list holds ordinals or UUID prefixes. As in CUDA, it ends at the first entry that names no device.
std::vector<Device> keep_visible(const std::vector<Device>& gpus) {
  const char* list = std::getenv("HIP_VISIBLE_DEVICES");
  if (!list) list = std::getenv("CUDA_VISIBLE_DEVICES");
  // Job schedulers set this one to the same numbers as ROCR's, which must not be applied twice.
  if (!list && !std::getenv("ROCR_VISIBLE_DEVICES")) list = std::getenv("GPU_DEVICE_ORDINAL");
  if (!list) return gpus;
  std::vector<Device> visible;
  for (std::string entry : split(list, ',')) {
    std::erase_if(entry, [](char letter) { return letter == ' ' || letter == '"'; });
    const auto named = std::ranges::find_if(gpus, [&](const Device& gpu) {
      return entry == std::to_string(gpu.index) || (entry.size() > 4 && ("GPU-" + gpu.uuid).starts_with(entry));
    });
    if (named == gpus.end()) break;
    if (std::ranges::count(visible, named->agent, &Device::agent) == 0) visible.push_back(*named);
  }
  return visible;
}

Result<RocmLibrary> start_rocr() {
  if (!settings().error.empty()) return fail(hipErrorNoDevice, "{}", settings().error);
  const bool is_preloaded = dlsym(RTLD_DEFAULT, "coxa_gpu_attach");
  const bool software = (is_preloaded && settings().gpu_mode != GpuMode::hardware) || TRY(wants_software_gpu());
  const RocmLibrary rocr = TRY(open_rocr());
  SystemReport& found = immortal<SystemReport>();
  found.rocr_path = rocr.path;
  found.rocr_origin = rocr.origin_name();
  if (software) TRY(attach_software_gpu());
  TRY(check(hsa_init(), format("start ROCR from {}", in_quotes(rocr.path)).c_str()));
  found.rocr_version = format("{}.{}", extension_version(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR),
                              extension_version(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR));
  return rocr;
}

}  // namespace

Status start() {
  const Result<RocmLibrary> rocr = start_rocr();
  if (!rocr.ok()) return fail(hipErrorNoDevice, "{}", rocr.status().message()).loud();
  TRY(watch_for_faults());
  const std::vector<Device> gpus = TRY(find_gpus(*rocr));
  // Beside a GPU that works, one that was left out is most often a processor's own, which nobody meant to use.
  for (const auto& [target, pci, reason] : immortal<SystemReport>().left_out) {
    if (gpus.empty() || settings().log_errors) report("the driver lists a {} at {}, but {}", target, pci, reason);
  }
  static_cast<std::vector<Device>&>(immortal<Devices>()) = numbered(keep_visible(gpus));
  return devices().empty() ? fail(hipErrorNoDevice, "no GPU is visible to this process") : Status();
}

std::span<const Device> devices() { return immortal<Devices>(); }

}  // namespace coxa::hsa

const coxa::SystemReport* coxa_system_report() { return &coxa::immortal<coxa::SystemReport>(); }
