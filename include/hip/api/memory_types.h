// The vocabulary that all the memory functions share: kinds, places, access rights and shapes.
#pragma once

#include <hip/api/handles.h>
#include <hip/hip_common.h>

__COXA_BEGIN_DECLS

typedef enum hipMemoryType {
  hipMemoryTypeUnregistered = 0,
  hipMemoryTypeHost = 1,
  hipMemoryTypeDevice = 2,
  hipMemoryTypeManaged = 3,
  hipMemoryTypeArray = 10,
  hipMemoryTypeUnified = 11,
} hipMemoryType;

typedef enum hipMemLocationType {
  hipMemLocationTypeInvalid = 0,
  hipMemLocationTypeNone = 0,
  hipMemLocationTypeDevice = 1,
  hipMemLocationTypeHost = 2,
  hipMemLocationTypeHostNuma = 3,
  hipMemLocationTypeHostNumaCurrent = 4,
} hipMemLocationType;

typedef struct hipMemLocation {
  hipMemLocationType type;
  int id;  // of the device or the NUMA node
} hipMemLocation;

typedef enum hipMemAccessFlags {
  hipMemAccessFlagsProtNone = 0,
  hipMemAccessFlagsProtRead = 1,
  hipMemAccessFlagsProtReadWrite = 3,
} hipMemAccessFlags;

typedef struct hipMemAccessDesc {
  hipMemLocation location;
  hipMemAccessFlags flags;
} hipMemAccessDesc;

typedef enum hipMemAllocationType {
  hipMemAllocationTypeInvalid = 0,
  hipMemAllocationTypePinned = 1,
  hipMemAllocationTypeManaged = 2,
  hipMemAllocationTypeUncached = 0x40000000,
  hipMemAllocationTypeMax = 0x7fffffff,
} hipMemAllocationType;

// How an allocation may be handed to another process.
typedef enum hipMemAllocationHandleType {
  hipMemHandleTypeNone = 0x0,
  hipMemHandleTypePosixFileDescriptor = 0x1,
  hipMemHandleTypeWin32 = 0x2,
  hipMemHandleTypeWin32Kmt = 0x4,
  hipMemHandleTypeFabric = 0x8,
} hipMemAllocationHandleType;

// Rows are pitch bytes apart, and slices ysize rows apart.
typedef struct hipPitchedPtr {
  void* ptr;
  size_t pitch;
  size_t xsize, ysize;
} hipPitchedPtr;

// width and x count bytes in linear memory, and elements in an array.
typedef struct hipExtent {
  size_t width, height, depth;
} hipExtent;

typedef struct hipPos {
  size_t x, y, z;
} hipPos;

static inline hipPitchedPtr make_hipPitchedPtr(void* pointer, size_t pitch, size_t width, size_t height) {
  const hipPitchedPtr pitched = {pointer, pitch, width, height};
  return pitched;
}

static inline hipExtent make_hipExtent(size_t width, size_t height, size_t depth) {
  const hipExtent extent = {width, height, depth};
  return extent;
}

static inline hipPos make_hipPos(size_t x, size_t y, size_t z) {
  const hipPos position = {x, y, z};
  return position;
}

__COXA_END_DECLS
