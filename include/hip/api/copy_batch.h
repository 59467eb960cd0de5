// Batches of copies, which run in stream order as a whole but in any order among themselves.
#pragma once

#include <hip/api/error.h>
#include <hip/api/memory_types.h>

__COXA_BEGIN_DECLS

typedef enum hipMemcpyFlags {
  hipMemcpyFlagDefault = 0x0,
  hipMemcpyFlagPreferOverlapWithCompute = 0x1,
  hipMemcpyFlagExtPreferCE = 0x100,
  hipMemcpyFlagExtOpSwap = 0x200,
  hipMemcpyFlagExtOpIndirectSrc = 0x400,
  hipMemcpyFlagExtOpIndirectDst = 0x800,
  hipMemcpyFlagExtPreferComputeEngine = 0x1000,
  hipMemcpyFlagExtPreferLinear = 0x2000,
  hipMemcpyFlagExtPreferBroadcast = 0x4000,
} hipMemcpyFlags;

// When the runtime may read a source.
typedef enum hipMemcpySrcAccessOrder {
  hipMemcpySrcAccessOrderInvalid = 0,
  hipMemcpySrcAccessOrderStream = 1,
  hipMemcpySrcAccessOrderDuringApiCall = 2,
  hipMemcpySrcAccessOrderAny = 3,
  hipMemcpySrcAccessOrderMax = 0x7fffffff,
} hipMemcpySrcAccessOrder;

typedef struct hipMemcpyAttributes {
  hipMemcpySrcAccessOrder srcAccessOrder;
  hipMemLocation srcLocHint, dstLocHint;
  unsigned int flags;
} hipMemcpyAttributes;

typedef struct hipExtMemcpyAttributes {
  hipMemcpySrcAccessOrder srcAccessOrder;
  hipMemLocation srcLocHint, dstLocHint;
  unsigned int flags;
  uint32_t reserved[8];
} hipExtMemcpyAttributes;

typedef enum hipExtMemcpyWaitOp {
  hipExtMemcpyWaitNone,
  hipExtMemcpyWaitLt,
  hipExtMemcpyWaitLe,
  hipExtMemcpyWaitEq,
  hipExtMemcpyWaitNe,
  hipExtMemcpyWaitGe,
  hipExtMemcpyWaitGt,
} hipExtMemcpyWaitOp;

// A condition on a word of memory that holds back one copy.
typedef struct hipExtMemcpyWait {
  void* addr;
  uint64_t value;
  uint64_t mask;
  uint32_t compareOp;
  uint32_t reserved0;
  uint64_t reserved[4];
} hipExtMemcpyWait;

typedef enum hipExtMemcpySignalOp {
  hipExtMemcpySignalNone,
  hipExtMemcpySignalWrite,
  hipExtMemcpySignalAdd,
  hipExtMemcpySignalSub,
} hipExtMemcpySignalOp;

// An update to a word of memory that follows one copy.
typedef struct hipExtMemcpySignal {
  void* addr;
  uint64_t data;
  uint32_t signalOp;
  uint32_t reserved0;
  uint64_t reserved[5];
} hipExtMemcpySignal;

typedef enum hipMemcpy3DOperandType {
  hipMemcpyOperandTypePointer = 1,
  hipMemcpyOperandTypeArray = 2,
  hipMemcpyOperandTypeMax = 0x7fffffff,
} hipMemcpy3DOperandType;

typedef struct hipOffset3D {
  size_t x, y, z;
} hipOffset3D;

// Lengths count elements, which are bytes unless one side is an array. A length of 0 means tightly packed.
typedef struct hipMemcpy3DOperand {
  hipMemcpy3DOperandType type;
  union {
    struct {
      void* ptr;
      size_t rowLength, layerHeight;
      hipMemLocation locHint;
    } ptr;
    struct {
      hipArray_t array;
      hipOffset3D offset;
    } array;
  } op;
} hipMemcpy3DOperand;

typedef struct hipMemcpy3DBatchOp {
  hipMemcpy3DOperand src, dst;
  hipExtent extent;
  hipMemcpySrcAccessOrder srcAccessOrder;
  unsigned int flags;
} hipMemcpy3DBatchOp;

// attributes[i] applies from copy firstCopies[i] up to the next entry's. failed gets the index of a refused copy.
HIP_PUBLIC_API hipError_t hipMemcpyBatchAsync(void** dsts, void** srcs, size_t* sizes, size_t count,
                                              hipMemcpyAttributes* attributes, size_t* firstCopies,
                                              size_t attributeCount, size_t* failed,
                                              hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipExtMemcpyBatchAsync(void** dsts, void** srcs, size_t* sizes, size_t* dstSizes,
                                                 hipExtMemcpyWait* waits, hipExtMemcpySignal* signals, size_t count,
                                                 hipExtMemcpyAttributes* attributes, size_t* firstCopies,
                                                 size_t attributeCount, hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipMemcpy3DBatchAsync(size_t count, hipMemcpy3DBatchOp* copies, size_t* failed,
                                                unsigned long long flags, hipStream_t stream __COXA_DEFAULT(nullptr));

__COXA_END_DECLS
