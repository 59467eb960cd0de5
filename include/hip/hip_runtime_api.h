// The whole host API, for C and C++ and any compiler. Each header under hip/api/ declares one area of it.
#pragma once
#define HIP_INCLUDE_HIP_HIP_RUNTIME_API_H
#define HIP_INCLUDE_HIP_HIP_RUNTIME_PT_API_H

// Programs rely on this header for these two.
#include <limits.h>
#include <stdlib.h>

#include <hip/api/array.h>
#include <hip/api/capture.h>
#include <hip/api/compiler_hooks.h>
#include <hip/api/context.h>
#include <hip/api/copy.h>
#include <hip/api/copy_batch.h>
#include <hip/api/device.h>
#include <hip/api/device_attributes.h>
#include <hip/api/device_properties.h>
#include <hip/api/entry_points.h>
#include <hip/api/error.h>
#include <hip/api/event.h>
#include <hip/api/execution_context.h>
#include <hip/api/fill.h>
#include <hip/api/function.h>
#include <hip/api/graph.h>
#include <hip/api/graph_nodes.h>
#include <hip/api/interop.h>
#include <hip/api/ipc.h>
#include <hip/api/launch.h>
#include <hip/api/library.h>
#include <hip/api/managed.h>
#include <hip/api/memory.h>
#include <hip/api/module.h>
#include <hip/api/occupancy.h>
#include <hip/api/per_thread.h>
#include <hip/api/pool.h>
#include <hip/api/stream.h>
#include <hip/api/texture.h>
#include <hip/api/texture_reference.h>
#include <hip/api/tools.h>
#include <hip/api/virtual_memory.h>
#include <hip/hip_version.h>

// The runtime itself sees the C functions alone, so that each name means one function.
#ifndef COXA_BUILDING_RUNTIME
#include <hip/driver_types.h>
#include <hip/hip_texture_types.h>
#include <hip/surface_types.h>
#ifdef __cplusplus
#include <hip/api/overloads.h>

#include <cstdint>
#include <cstdlib>
#endif

// The names whose meaning depends on the version that the program targets.
#if HIP_TARGET_API_VERSION >= 800
#define hipMemAdvise hipMemAdvise_v2
#elif HIP_TARGET_API_VERSION > 0 && HIP_TARGET_API_VERSION < 600
#undef hipDeviceProp_t
#undef hipGetDeviceProperties
#undef hipChooseDevice
#define hipDeviceProp_t hipDeviceProp_tR0000
#define hipGetDeviceProperties hipGetDevicePropertiesR0000
#define hipChooseDevice hipChooseDeviceR0000
#endif
#endif
