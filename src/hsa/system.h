// Starting ROCR, and the devices that it found.
#pragma once

#include <span>

#include "base/result.h"
#include "hsa/device.h"

namespace coxa::hsa {

// Starts ROCR, on the software GPU if the settings ask for it or the machine has no AMD driver. Call it once.
// ROCR is never shut down, since static destructors may call HIP.
Status start();

// The devices that HIP_VISIBLE_DEVICES leaves, by ordinal.
std::span<const Device> devices();

}  // namespace coxa::hsa
