// C++ forms of the C functions, which take typed pointers, variables and kernels without a cast.
#pragma once

#include <hip/api/device_attributes.h>
#include <hip/api/function.h>
#include <hip/api/managed.h>
#include <hip/api/memory.h>
#include <hip/api/module.h>
#include <hip/api/occupancy.h>
#include <hip/api/per_thread.h>
#include <hip/api/pool.h>

// A program that takes the address of one of these functions defines this, so that each name means one function.
#ifndef __HIP_DISABLE_CPP_FUNCTIONS__
template <class T>
hipError_t hipMalloc(T** pointer, size_t bytes) {
  return hipMalloc((void**)pointer, bytes);
}

template <class T>
hipError_t hipMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  return hipMallocPitch((void**)pointer, pitch, width, height);
}

template <class T>
hipError_t hipHostMalloc(T** pointer, size_t bytes, unsigned int flags = hipHostMallocDefault) {
  return hipHostMalloc((void**)pointer, bytes, flags);
}

template <class T>
hipError_t hipHostAlloc(T** pointer, size_t bytes, unsigned int flags = hipHostAllocDefault) {
  return hipHostAlloc((void**)pointer, bytes, flags);
}

template <class T>
hipError_t hipMallocManaged(T** pointer, size_t bytes, unsigned int flags = hipMemAttachGlobal) {
  return hipMallocManaged((void**)pointer, bytes, flags);
}
#endif

template <class T>
hipError_t hipMallocAsync(T** pointer, size_t bytes, hipStream_t stream) {
  return hipMallocAsync((void**)pointer, bytes, stream);
}

template <class T>
hipError_t hipMallocFromPoolAsync(T** pointer, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
  return hipMallocFromPoolAsync((void**)pointer, bytes, pool, stream);
}

inline hipError_t hipMallocAsync(void** pointer, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
  return hipMallocFromPoolAsync(pointer, bytes, pool, stream);
}

template <class T>
hipError_t hipMallocAsync(T** pointer, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
  return hipMallocFromPoolAsync(pointer, bytes, pool, stream);
}

// Device variables, by name.

template <class T>
hipError_t hipGetSymbolAddress(void** address, const T& symbol) {
  return hipGetSymbolAddress(address, (const void*)&symbol);
}

template <class T>
hipError_t hipGetSymbolSize(size_t* bytes, const T& symbol) {
  return hipGetSymbolSize(bytes, (const void*)&symbol);
}

template <class T>
hipError_t hipMemcpyToSymbol(const T& symbol, const void* src, size_t bytes, size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return hipMemcpyToSymbol((const void*)&symbol, src, bytes, offset, kind);
}

template <class T>
hipError_t hipMemcpyToSymbolAsync(const T& symbol, const void* src, size_t bytes, size_t offset, hipMemcpyKind kind,
                                  hipStream_t stream = nullptr) {
  return hipMemcpyToSymbolAsync((const void*)&symbol, src, bytes, offset, kind, stream);
}

template <class T>
hipError_t hipMemcpyFromSymbol(void* dst, const T& symbol, size_t bytes, size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return hipMemcpyFromSymbol(dst, (const void*)&symbol, bytes, offset, kind);
}

template <class T>
hipError_t hipMemcpyFromSymbolAsync(void* dst, const T& symbol, size_t bytes, size_t offset, hipMemcpyKind kind,
                                    hipStream_t stream = nullptr) {
  return hipMemcpyFromSymbolAsync(dst, (const void*)&symbol, bytes, offset, kind, stream);
}

// Launches.

template <class Kernel>
hipError_t hipLaunchCooperativeKernel(Kernel kernel, dim3 grid, dim3 block, void** args, unsigned int sharedBytes,
                                      hipStream_t stream) {
  return hipLaunchCooperativeKernel((const void*)kernel, grid, block, args, sharedBytes, stream);
}

template <class Unused>
hipError_t hipLaunchCooperativeKernelMultiDevice(hipLaunchParams* launches, unsigned int count,
                                                 unsigned int flags = 0) {
  return hipLaunchCooperativeKernelMultiDevice(launches, static_cast<int>(count), flags);
}

template <class Unused>
hipError_t hipExtLaunchMultiKernelMultiDevice(hipLaunchParams* launches, unsigned int count, unsigned int flags = 0) {
  return hipExtLaunchMultiKernelMultiDevice(launches, static_cast<int>(count), flags);
}

namespace __hip_api {

// Converts arguments to a kernel's parameter types, and hands `launch` the array of their addresses.
template <class... Params>
struct Arguments {
  template <class Launch>
  static hipError_t pass(Launch launch, Params... params) {
    void* addresses[] = {(void*)__builtin_addressof(params)..., nullptr};
    return launch(addresses);
  }
};

template <class... Params>
Arguments<Params...> arguments_of(void (*)(Params...)) {
  return {};
}

}  // namespace __hip_api

template <class... Params, class... Args>
hipError_t hipLaunchKernelEx(const hipLaunchConfig_t* config, void (*kernel)(Params...), Args&&... args) {
  const auto launch = [=](void** addresses) { return hipLaunchKernelExC(config, (const void*)kernel, addresses); };
  return __hip_api::arguments_of(kernel).pass(launch, static_cast<Args&&>(args)...);
}

// Occupancy.

template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel, int blockSize, size_t sharedBytes) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, blockSize, sharedBytes);
}

template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, Kernel kernel, int blockSize,
                                                                 size_t sharedBytes,
                                                                 unsigned int flags = hipOccupancyDefault) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel, blockSize, sharedBytes,
                                                               flags);
}

template <class Kernel>
hipError_t hipOccupancyAvailableDynamicSMemPerBlock(size_t* sharedBytes, Kernel kernel, int blocks, int blockSize) {
  return hipOccupancyAvailableDynamicSMemPerBlock(sharedBytes, (const void*)kernel, blocks, blockSize);
}

template <class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSize(int* gridSize, int* blockSize, Kernel kernel, size_t sharedBytes = 0,
                                             int blockSizeLimit = 0) {
  return hipOccupancyMaxPotentialBlockSize(gridSize, blockSize, (const void*)kernel, sharedBytes, blockSizeLimit);
}

// No flag changes the answer on AMD's GPUs.
template <class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSizeWithFlags(int* gridSize, int* blockSize, Kernel kernel,
                                                      size_t sharedBytes = 0, int blockSizeLimit = 0,
                                                      unsigned int /*flags*/ = hipOccupancyDefault) {
  return hipOccupancyMaxPotentialBlockSize(gridSize, blockSize, kernel, sharedBytes, blockSizeLimit);
}

// For a kernel that needs sharedBytesFor(n) bytes of dynamic shared memory in a block of n threads. It tries the limit
// and each multiple of the warp size below it, and of those that keep the most threads resident takes the largest.
template <class SharedBytesFor, class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int* gridSize, int* blockSize, Kernel kernel,
                                                                  SharedBytesFor sharedBytesFor, int blockSizeLimit = 0,
                                                                  unsigned int flags = hipOccupancyDefault) {
  const void* const address = (const void*)kernel;
  if (!gridSize || !blockSize || !address) return hipErrorInvalidValue;

  int device = 0, warp = 0, multiprocessors = 0;
  hipFuncAttributes attributes = {};
  hipError_t status = hipGetDevice(&device);
  if (status == hipSuccess) status = hipDeviceGetAttribute(&warp, hipDeviceAttributeWarpSize, device);
  if (status == hipSuccess)
    status = hipDeviceGetAttribute(&multiprocessors, hipDeviceAttributeMultiprocessorCount, device);
  if (status == hipSuccess) status = hipFuncGetAttributes(&attributes, address);
  if (status != hipSuccess) return status;

  const bool limited = blockSizeLimit != 0 && blockSizeLimit < attributes.maxThreadsPerBlock;
  int bestSize = 0, bestBlocks = 0;
  for (int size = limited ? blockSizeLimit : attributes.maxThreadsPerBlock; size > 0; size = (size - 1) / warp * warp) {
    int blocks = 0;
    status = hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, address, size, sharedBytesFor(size), flags);
    if (status != hipSuccess) return status;
    if (size * blocks > bestSize * bestBlocks) {
      bestSize = size;
      bestBlocks = blocks;
    }
  }
  *gridSize = bestBlocks * multiprocessors;
  *blockSize = bestSize;
  return hipSuccess;
}

template <class SharedBytesFor, class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMem(int* gridSize, int* blockSize, Kernel kernel,
                                                         SharedBytesFor sharedBytesFor, int blockSizeLimit = 0) {
  return hipOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(gridSize, blockSize, kernel, sharedBytesFor,
                                                                blockSizeLimit);
}
