// How many blocks of a kernel fit on a multiprocessor, and which block size fills it best.
#pragma once

#include <hip/api/launch.h>

__COXA_BEGIN_DECLS

#define hipOccupancyDefault 0x0
#define hipOccupancyDisableCachingOverride 0x1

HIP_PUBLIC_API hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int blockSize,
                                                                       size_t sharedBytes);
HIP_PUBLIC_API hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, const void* kernel, int blockSize, size_t sharedBytes,
    unsigned int flags __COXA_DEFAULT(hipOccupancyDefault));
HIP_PUBLIC_API hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function,
                                                                             int blockSize, size_t sharedBytes);
HIP_PUBLIC_API hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                                      hipFunction_t function,
                                                                                      int blockSize, size_t sharedBytes,
                                                                                      unsigned int flags);

// gridSize is the least number of blocks that fills the device. A blockSizeLimit of 0 means none.
HIP_PUBLIC_API hipError_t hipOccupancyMaxPotentialBlockSize(int* gridSize, int* blockSize, const void* kernel,
                                                            size_t sharedBytes, int blockSizeLimit);
HIP_PUBLIC_API hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* gridSize, int* blockSize, hipFunction_t function,
                                                                  size_t sharedBytes, int blockSizeLimit);
HIP_PUBLIC_API hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int* gridSize, int* blockSize,
                                                                           hipFunction_t function, size_t sharedBytes,
                                                                           int blockSizeLimit, unsigned int flags);

// The most dynamic shared memory that each block can have while `blocks` of them stay resident.
HIP_PUBLIC_API hipError_t hipOccupancyAvailableDynamicSMemPerBlock(size_t* sharedBytes, const void* kernel, int blocks,
                                                                   int blockSize);

HIP_PUBLIC_API hipError_t hipOccupancyMaxPotentialClusterSize(int* clusterSize, const void* kernel,
                                                              const hipLaunchConfig_t* config);
HIP_PUBLIC_API hipError_t hipOccupancyMaxActiveClusters(int* clusters, const void* kernel,
                                                        const hipLaunchConfig_t* config);

__COXA_END_DECLS
