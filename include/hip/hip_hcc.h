// An older name for hip_ext.h.
#pragma once

#include <hip/hip_ext.h>
