#include "hsa/system.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/checker.h"
#include "base/log.h"
#include "base/ref.h"
#include "base/settings.h"
#include "base/sibling.h"
#include "hsa/fault.h"
#include "hsa/rocr.h"

namespace coxa::hsa {
namespace {

constexpr const char* kDriverNode = "/dev/kfd";

struct Devices : std::vector<Device> {};

bool has_amd_driver() { return access(kDriverNode, F_OK) == 0 || access("/sys/class/kfd/kfd", F_OK) == 0; }

Status attach_software_gpu() {
  void* library = open_sibling_library("libcoxa-gpu.so");
  const auto attach = reinterpret_cast<const char* (*)()>(library ? dlsym(library, "coxa_gpu_attach") : nullptr);
  if (const char* error = attach ? attach() : dlerror()) {
    return fail(hipErrorNoDevice, "the software GPU cannot start: {}", error).loud();
  }
  checker = reinterpret_cast<Checker* (*)()>(dlsym(library, "coxa_gpu_checker"))();
  return {};
}

Status choose_driver() {
  const GpuMode mode = settings().gpu_mode;
  if (mode == GpuMode::software) return attach_software_gpu();
  if (has_amd_driver()) {
    if (access(kDriverNode, R_OK | W_OK) == 0) return {};
    return fail(hipErrorNoDevice,
                "the AMD driver is present, but {} cannot be opened: {}. Get access to it (usually through the group "
                "'render'), or set COXA_GPU=gfx942 for a software GPU.",
                kDriverNode, std::strerror(errno))
        .loud();
  }
  if (mode == GpuMode::hardware) return fail(hipErrorNoDevice, "COXA_GPU=hardware, and there is no AMD driver").loud();
  report("no AMD GPU driver found; using a software gfx942 (choose with COXA_GPU)");
  return attach_software_gpu();
}

Result<std::vector<Device>> find_gpus() {
  std::vector<uint64_t> agents;
  const auto collect = [](hsa_agent_t agent, void* list) {
    hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;
    const hsa_status_t status = hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_GPU) static_cast<std::vector<uint64_t>*>(list)->push_back(agent.handle);
    return status;
  };
  TRY(check(hsa_iterate_agents(collect, &agents), "list the GPUs"));
  std::vector<Device> gpus;
  for (const uint64_t agent : agents) {
    gpus.push_back(TRY(Device::describe(agent)));
    gpus.back().index = static_cast<int>(gpus.size() - 1);
  }
  return gpus;
}

// The list holds ordinals or UUID prefixes. As in CUDA, it ends at the first entry that names no device.
std::vector<Device> keep_visible(const std::vector<Device>& gpus) {
  const char* list = std::getenv("HIP_VISIBLE_DEVICES");
  if (!list || !*list) list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!list || !*list) return gpus;
  std::vector<Device> visible;
  for (std::string entry : split(list, ',')) {
    std::erase(entry, ' ');
    const auto named = std::ranges::find_if(gpus, [&](const Device& gpu) {
      return entry == std::to_string(gpu.index) || (entry.size() > 4 && ("GPU-" + gpu.uuid).starts_with(entry));
    });
    if (named == gpus.end()) break;
    if (std::ranges::count(visible, named->agent, &Device::agent) == 0) visible.push_back(*named);
  }
  return visible;
}

}  // namespace

Status start() {
  if (!settings().error.empty()) return fail(hipErrorNoDevice, "{}", settings().error).loud();
  TRY(choose_driver());
  if (const Status started = check(hsa_init(), "start ROCR"); !started.ok()) {
    return fail(hipErrorNoDevice, "{}", started.message()).loud();
  }
  TRY(watch_for_faults());

  std::vector<Device>& all = immortal<Devices>();
  all = keep_visible(TRY(find_gpus()));
  if (all.empty()) return fail(hipErrorNoDevice, "no GPU is visible to this process");
  all.resize(std::min<size_t>(all.size(), kMaxDevices));
  for (size_t index = 0; index < all.size(); ++index) all[index].index = static_cast<int>(index);
  return {};
}

std::span<const Device> devices() { return immortal<Devices>(); }

}  // namespace coxa::hsa
