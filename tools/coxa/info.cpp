// coxa info.
#include <dlfcn.h>

#include "base/system_report.h"
#include "common/prefix.h"
#include "coxa/commands.h"
#include "coxa/devices.h"
#include "coxa/output.h"
#include "rtc/toolchain_report.h"

namespace coxa::tools {
namespace {

rtc::ToolchainReport toolchain_for(const char* target) {
  // Opened here and not linked, since the other commands have no use for it.
  void* const library = dlopen((prefix() + "/lib/libhiprtc.so").c_str(), RTLD_NOW);
  void* const function = library ? dlsym(library, "coxa_toolchain_report") : nullptr;
  if (!function) return {.comgr_error = dlerror(), .compiler = "none"};
  rtc::ToolchainReport report;
  reinterpret_cast<decltype(&coxa_toolchain_report)>(function)(target, &report);
  return report;
}

Report describe(const hipDeviceProp_t& device, size_t index) {
  return {
      {"index", index},
      {"name", device.name},
      {"target", device.gcnArchName},
      {"compute_units", device.multiProcessorCount},
      {"wave_size", device.warpSize},
      {"max_block_threads", device.maxThreadsPerBlock},
      {"memory_bytes", device.totalGlobalMem},
      {"shared_memory_bytes", device.sharedMemPerBlock},
      {"pci", format("{:04x}:{:02x}:{:02x}.0", device.pciDomainID, device.pciBusID, device.pciDeviceID)},
      {"hiprtc_compiler", toolchain_for(device.gcnArchName).compiler},
  };
}

}  // namespace

int show_info(bool json) {
  Report report = {
      {"coxa_version", COXA_VERSION},       {"hip_version", hip_version()}, {"prefix", prefix()},
      {"clang", clang_folder() + "/clang"}, {"devices", Report::array()},
  };
  const Result<std::vector<hipDeviceProp_t>> devices = find_devices();
  if (devices.ok()) {
    for (size_t index = 0; index < devices->size(); ++index)
      report["devices"].push_back(describe((*devices)[index], index));
  } else {
    report["error"] = devices.status().message();
  }
  const SystemReport& system = *coxa_system_report();
  report["rocr"] = system.rocr_path;
  report["rocr_origin"] = system.rocr_origin;
  report["rocr_version"] = system.rocr_version;
  const rtc::ToolchainReport toolchain = toolchain_for(nullptr);
  report["comgr"] = toolchain.comgr_path;
  report["comgr_origin"] = toolchain.comgr_origin;
  report["comgr_version"] = toolchain.comgr_version;
  if (!toolchain.comgr_error.empty()) report["comgr_error"] = toolchain.comgr_error;
  report["gpus_left_out"] = Report::array();
  for (const auto& [target, pci, reason] : system.left_out) {
    report["gpus_left_out"].push_back({{"target", target}, {"pci", pci}, {"reason", reason}});
  }
  print_report(report, json);
  return devices.ok() ? 0 : 1;
}

}  // namespace coxa::tools
