// Cooperative groups: sets of threads, from part of a wave to several devices' grids, that synchronise and exchange.
#pragma once

#include <hip/hip_runtime.h>

#ifdef __COXA_KERNEL_LANGUAGE
#include <hip/device/groups.h>
#include <hip/device/lane_groups.h>
#endif
