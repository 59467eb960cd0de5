// The surface types.
#pragma once

#include <hip/api/texture_reference.h>
