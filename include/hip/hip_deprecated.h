// The device properties as HIP 5 laid them out.
#pragma once

#include <hip/api/device_properties.h>
