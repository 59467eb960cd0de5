// Calls from running kernels to the host, in the device libraries' hostcall protocol: printf, assert's message, and
// memory for the heap.
#pragma once

#include <cstdint>

#include "hsa/device.h"

namespace coxa {

// The address of the device's hostcall buffer. The first call makes it, and starts the thread that answers, which
// sleeps until a kernel rings. Any thread.
Result<uint64_t> hostcall_buffer(const Device& device);

}  // namespace coxa
