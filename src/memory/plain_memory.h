// The address map's short answer for the commonest memory.
#pragma once

#include "hsa/device.h"

namespace coxa {

// Any thread. The device whose own memory, allocated with no flags, holds the address. Null means only that
// AddressMap::find must be asked. It takes no lock and reads no allocation, so it stays quick among millions of them.
const Device* owner_of_plain_memory(uint64_t address);

}  // namespace coxa
