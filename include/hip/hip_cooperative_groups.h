// Cooperative groups: sets of threads, from part of a wave to several devices' grids, that synchronise and exchange.
#pragma once
#define HIP_INCLUDE_HIP_HIP_COOPERATIVE_GROUP_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_COOPERATIVE_GROUPS_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_COOPERATIVE_GROUPS_HELPER_H

#include <hip/hip_runtime.h>

#ifdef __COXA_KERNEL_LANGUAGE
#include <hip/device/groups.h>
#include <hip/device/lane_groups.h>
#endif
