// What hipDeviceReset does to memory.
#pragma once

#include "hsa/device.h"

namespace coxa {

// Frees all that the program allocated on an idle device, and ends its peer access.
void free_device_memory(const Device& device);

}  // namespace coxa
