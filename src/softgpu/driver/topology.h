// The sysfs files in which ROCR reads what the software GPUs are.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "softgpu/device/model.h"

namespace coxa::softgpu {

// Each file's text by its path below the topology folder. Node 0 is the host, and the GPUs follow.
using TopologyFiles = std::map<std::string, std::string, std::less<>>;
TopologyFiles describe_topology(const std::vector<GpuModel>& gpus);

}  // namespace coxa::softgpu
