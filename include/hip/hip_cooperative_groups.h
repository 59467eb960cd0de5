// Cooperative groups: sets of threads, from part of a wave to several devices' grids, that synchronise and exchange.
#ifndef COXA_HIP_HIP_COOPERATIVE_GROUPS_H
#define COXA_HIP_HIP_COOPERATIVE_GROUPS_H

#include <hip/hip_runtime.h>

#ifdef __COXA_KERNEL_LANGUAGE
#include <hip/device/groups.h>
#include <hip/device/lane_groups.h>
#endif

#endif
