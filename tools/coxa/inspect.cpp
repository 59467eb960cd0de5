// coxa inspect.
#include <algorithm>

#include "base/log.h"
#include "coxa/commands.h"
#include "coxa/device_code.h"
#include "coxa/devices.h"
#include "coxa/output.h"
#include "library/code_object.h"
#include "library/target_id.h"

namespace coxa::tools {
namespace {

// An image that the runtime has loaded on one device, which is the test of whether it runs there.
class LoadedImage {
 public:
  LoadedImage(const SharedBytes& image, int device)
      : status_(explained([&] {
          const hipError_t error = hipSetDevice(device);
          return error == hipSuccess ? hipModuleLoadData(&module_, image.bytes.data()) : error;
        })) {}
  LoadedImage(const LoadedImage&) = delete;
  ~LoadedImage() {
    if (status_.ok()) (void)hipModuleUnload(module_);
  }

  const Status& status() const { return status_; }

  // Adds the block size that keeps most threads resident, and the share of a compute unit's threads that it fills.
  void add_occupancy(Report& kernel, const std::string& name, const hipDeviceProp_t& device) const {
    hipFunction_t function = nullptr;
    int grid = 0, block = 0, blocks = 0;
    if (!status_.ok() || hipModuleGetFunction(&function, module_, name.c_str()) != hipSuccess ||
        hipModuleOccupancyMaxPotentialBlockSize(&grid, &block, function, 0, 0) != hipSuccess ||
        hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, block, 0) != hipSuccess) {
      return;
    }
    kernel["best_block_threads"] = block;
    kernel["occupancy_percent"] = 100 * block * blocks / device.maxThreadsPerMultiProcessor;
  }

 private:
  hipModule_t module_ = nullptr;
  Status status_;
};

Report describe(const KernelInfo& kernel) {
  return {
      {"name", demangle(kernel.name)},
      {"symbol", kernel.name},
      {"parameter_bytes", kernel.parameter_bytes},
      {"vector_registers", kernel.vector_registers},
      {"scalar_registers", kernel.scalar_registers},
      {"shared_bytes", kernel.shared_bytes},
      {"scratch_bytes", kernel.private_bytes},
      {"wave_size", kernel.wave_size},
      {"max_block_threads", kernel.max_threads},
  };
}

// Occupancy is known for code that fits one of the devices.
Report describe(const CodeObject& code, const std::vector<hipDeviceProp_t>& devices) {
  const auto device = std::ranges::find_if(devices, [&](const hipDeviceProp_t& candidate) {
    return target_fit(code.metadata.target, candidate.gcnArchName) > 0;
  });
  std::optional<LoadedImage> loaded;
  if (device != devices.end()) loaded.emplace(code.file, device - devices.begin());

  Report kernels = Report::array(), variables = Report::array();
  for (const KernelInfo& kernel : code.metadata.kernels) {
    kernels.push_back(describe(kernel));
    if (loaded) loaded->add_occupancy(kernels.back(), kernel.name, *device);
  }
  for (const VariableInfo& variable : code.variables) {
    if (variable.name.starts_with("__hip_cuid_")) continue;  // clang's mark of a translation unit
    variables.push_back({{"name", demangle(variable.name)}, {"bytes", variable.size}, {"managed", variable.managed}});
  }
  return {{"target", code.metadata.target},
          {"bytes", code.file.bytes.size()},
          {"kernels", kernels},
          {"variables", variables}};
}

Report verdict(const std::vector<SharedBytes>& images, const hipDeviceProp_t& device, int index) {
  Report report = {{"index", index}, {"target", device.gcnArchName}, {"runs", true}};
  for (const SharedBytes& image : images) {
    const LoadedImage loaded(image, index);
    if (loaded.status().ok()) continue;
    report["runs"] = false;
    report["reason"] = loaded.status().message();
    break;
  }
  return report;
}

Result<Report> describe_file(const std::string& path) {
  const std::vector<SharedBytes> images = TRY(read_images(path));
  const Result<std::vector<hipDeviceProp_t>> found = find_devices();
  const std::vector<hipDeviceProp_t> devices = found.ok() ? *found : std::vector<hipDeviceProp_t>();

  Report report = {{"file", path}, {"code_objects", Report::array()}, {"devices", Report::array()}};
  for (const SharedBytes& image : images) {
    for (const CodeObject& code : TRY(code_objects_of(image)))
      report["code_objects"].push_back(describe(code, devices));
  }
  for (int index = 0; index < std::ssize(devices); ++index)
    report["devices"].push_back(verdict(images, devices[index], index));
  if (!found.ok()) report["error"] = found.status().message();
  return report;
}

}  // namespace

int inspect_file(const std::string& path, bool json) {
  const Result<Report> description = describe_file(path);
  if (!description.ok()) {
    report("cannot inspect {}: {}", in_quotes(path), description.status().message());
    return 1;
  }
  print_report(*description, json);
  return 0;
}

}  // namespace coxa::tools
