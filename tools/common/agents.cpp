#include "common/agents.h"

#include <cstdint>
#include <fstream>

#include "base/settings.h"

namespace coxa::tools {

std::vector<std::string> hardware_targets(const std::string& nodes) {
  std::vector<std::string> targets;
  for (int node = 0;; ++node) {
    std::ifstream properties(format("{}/{}/properties", nodes, node));
    if (!properties) return targets;
    std::string key;
    for (uint64_t value = 0; properties >> key >> value;) {
      // The version is in decimal, as MMmmss, and is 0 for a CPU.
      if (key != "gfx_target_version" || value == 0) continue;
      targets.push_back(format("gfx{}{:x}{:x}", value / 10000, value / 100 % 100, value % 100));
    }
  }
}

Result<std::vector<std::string>> gpu_targets() {
  if (!settings().error.empty()) return fail(1, "{}", settings().error);
  if (settings().gpu_mode == GpuMode::software) return settings().software_gpus;
  std::vector<std::string> targets = hardware_targets("/sys/class/kfd/kfd/topology/nodes");
  if (targets.empty() && settings().gpu_mode == GpuMode::automatic) return settings().software_gpus;
  return targets;
}

}  // namespace coxa::tools
