#include "rtc/options.h"

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <array>
#include <optional>

#include "base/idle_options.h"
#include "base/rocm_library.h"
#include "base/settings.h"
#include "base/sibling.h"

namespace coxa::rtc {
namespace {

constexpr const char* kRuntime = "libamdhip64.so.7";
constexpr std::array<std::string_view, 4> kTargetOptions = {"--offload-arch", "--gpu-architecture", "-arch", "-mcpu"};

// The runtime, if the program uses it or only it can name the device. Once loaded it stays.
void* find_runtime() {
  if (void* loaded = dlopen(kRuntime, RTLD_LAZY | RTLD_NOLOAD)) return loaded;
  if (settings().gpu_mode == GpuMode::software) return nullptr;
  const Result<bool> has_driver = has_amd_driver();
  return !has_driver.ok() || *has_driver ? open_sibling_library(kRuntime) : nullptr;
}

std::optional<std::string> current_device_target(void* runtime) {
  const auto get_device = reinterpret_cast<decltype(&hipGetDevice)>(dlsym(runtime, "hipGetDevice"));
  const auto get_properties =
      reinterpret_cast<decltype(&hipGetDevicePropertiesR0600)>(dlsym(runtime, "hipGetDevicePropertiesR0600"));
  int device = 0;
  hipDeviceProp_t properties;
  if (!get_device || !get_properties || get_device(&device) != hipSuccess ||
      get_properties(&properties, device) != hipSuccess)
    return std::nullopt;
  return properties.gcnArchName;
}

Result<std::string> default_target() {
  if (!settings().error.empty()) return fail(HIPRTC_ERROR_INVALID_OPTION, "{}", settings().error);
  if (void* runtime = find_runtime()) {
    if (std::optional<std::string> target = current_device_target(runtime)) return *std::move(target);
  } else if (settings().gpu_mode != GpuMode::hardware) {
    return settings().software_gpus.front();
  }
  return fail(HIPRTC_ERROR_INVALID_OPTION, "there is no device to compile for; name a target with --offload-arch=");
}

// The target named by the option at `index`, as "option=target" or "option target". Skips a second word.
std::optional<std::string_view> take_target(std::span<const char* const> given, size_t& index) {
  const std::string_view option = given[index];
  for (const std::string_view name : kTargetOptions) {
    if (option == name && index + 1 < given.size()) return given[++index];
    if (option.starts_with(name) && option.substr(name.size()).starts_with('=')) return option.substr(name.size() + 1);
  }
  return std::nullopt;
}

}  // namespace

Result<Options> Options::parse(std::span<const char* const> given) {
  for (const char* option : given) {
    if (!option) return fail(HIPRTC_ERROR_INVALID_INPUT, "an option is null");
  }
  if (!given.empty() && given.back() == std::string_view("-mllvm"))
    return fail(HIPRTC_ERROR_INVALID_OPTION, "-mllvm needs an option after it");

  Options options;
  options.clang = {"-O3"};
  for (size_t i = 0; i < given.size(); ++i) {
    const std::string_view option = given[i];
    if (const auto target = take_target(given, i)) {
      options.target = *target;
    } else if (option == "-fgpu-rdc" || option == "-fno-gpu-rdc") {
      options.relocatable = option == "-fgpu-rdc";
    } else if (option == "--hiprtc-no-builtin-header") {
      options.built_in_headers = false;
    } else if (option == "--coxa-show-toolchain") {
      options.shows_toolchain = true;
    } else if (const int idle = idle_option_words(option, i + 1 < given.size() ? given[i + 1] : "")) {
      i += idle - 1;
    } else if (!option.empty()) {
      options.clang.emplace_back(option);
    }
  }
  // Nothing later could link the device libraries in, and HIP 5 linked them whatever it was told.
  if (!options.relocatable)
    std::erase_if(options.clang, [](const auto& word) { return word == "-nocudalib" || word == "-nogpulib"; });
  if (options.target.empty() || options.target == "native") options.target = TRY(default_target());
  // Clang would take a list of targets, or SPIR-V, and give something other than one code object.
  if (options.target.find_first_of(", \t\n") != std::string::npos || options.target == "amdgcnspirv")
    return fail(HIPRTC_ERROR_INVALID_OPTION, "{} is not the name of one AMD GPU", in_quotes(options.target));
  return options;
}

}  // namespace coxa::rtc
