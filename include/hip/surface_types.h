// The surface types.
#pragma once
#define HIP_INCLUDE_HIP_SURFACE_TYPES_H

#include <hip/api/texture_reference.h>
