// The kernel driver beneath ROCR: AMD's, or the software GPU in its place.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"

namespace coxa::hsa {

// Once ROCR is open, and before it starts.
Status attach_software_gpu();

struct ListedGpu {
  std::string processor;
  uint32_t pci_domain, pci_location;
};
// The GPUs in the driver's topology, whatever ROCR makes of them.
std::vector<ListedGpu> listed_gpus();

}  // namespace coxa::hsa
