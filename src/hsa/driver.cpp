#include "hsa/driver.h"

#include <dlfcn.h>

#include <cinttypes>
#include <cstdio>
#include <map>

#include "base/sibling.h"
#include "hsa/rocr.h"

namespace coxa::hsa {

Status attach_software_gpu() {
  using Attach = const char*(const void* rocr, const void* client);
  void* library = open_sibling_library("libcoxa-gpu.so");
  auto* const attach = reinterpret_cast<Attach*>(library ? dlsym(library, "coxa_gpu_attach_to") : nullptr);
  if (const char* error = attach ? attach(reinterpret_cast<const void*>(hsa_status_string), &hsa_init) : dlerror()) {
    return fail(hipErrorNoDevice, "the software GPU cannot start: {}", error);
  }
  return {};
}

std::vector<ListedGpu> listed_gpus() {
  constexpr const char* kNodes = "/sys/devices/virtual/kfd/kfd/topology/nodes";
  std::vector<ListedGpu> gpus;
  // Reading fails for a GPU that a container's rules hide, which is then not ours to mention.
  for (int node = 0; std::FILE* file = std::fopen(format("{}/{}/properties", kNodes, node).c_str(), "re"); ++node) {
    std::map<std::string, uint64_t> properties;
    char key[64];
    for (uint64_t value = 0; std::fscanf(file, "%63s %" SCNu64, key, &value) == 2;) properties[key] = value;
    std::fclose(file);
    if (const uint64_t version = properties["gfx_target_version"]) {
      gpus.push_back({format("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100),
                      static_cast<uint32_t>(properties["domain"]), static_cast<uint32_t>(properties["location_id"])});
    }
  }
  return gpus;
}

}  // namespace coxa::hsa
