// Streams: queues of work that runs in order, with host functions and operations on words of memory.
#pragma once

#include <hip/api/error.h>
#include <hip/api/launch_attributes.h>

__COXA_BEGIN_DECLS

// A blocking stream, the default kind, orders its work with the legacy stream's.
#define hipStreamDefault 0x0
#define hipStreamNonBlocking 0x1

// A null stream means the legacy stream, or the thread's own under -fgpu-default-stream=per-thread.
#define hipStreamLegacy ((hipStream_t)1)
#define hipStreamPerThread ((hipStream_t)2)

#define hipStreamWaitValueGte 0x0
#define hipStreamWaitValueEq 0x1
#define hipStreamWaitValueAnd 0x2
#define hipStreamWaitValueNor 0x3

#define hipStreamWriteValueDefault 0x0
#define hipExtStreamWriteValueIncrement 0x1000
#define hipExtStreamWriteValueDecrement 0x1001

typedef void (*hipHostFn_t)(void* userData);
typedef void (*hipStreamCallback_t)(hipStream_t stream, hipError_t status, void* userData);

typedef enum hipStreamBatchMemOpType {
  hipStreamMemOpWaitValue32 = 1,
  hipStreamMemOpWriteValue32 = 2,
  hipStreamMemOpFlushRemoteWrites = 3,
  hipStreamMemOpWaitValue64 = 4,
  hipStreamMemOpWriteValue64 = 5,
  hipStreamMemOpBarrier = 6,
} hipStreamBatchMemOpType;

// Every member starts with the operation, which says which of them is meant.
typedef union hipStreamBatchMemOpParams_union {
  hipStreamBatchMemOpType operation;
  struct hipStreamMemOpWaitValueParams_t {
    hipStreamBatchMemOpType operation;
    hipDeviceptr_t address;
    union {
      uint32_t value;
      uint64_t value64;
    };
    unsigned int flags;
    hipDeviceptr_t alias;
  } waitValue;
  struct hipStreamMemOpWriteValueParams_t {
    hipStreamBatchMemOpType operation;
    hipDeviceptr_t address;
    union {
      uint32_t value;
      uint64_t value64;
    };
    unsigned int flags;
    hipDeviceptr_t alias;
  } writeValue;
  struct hipStreamMemOpFlushRemoteWritesParams_t {
    hipStreamBatchMemOpType operation;
    unsigned int flags;
  } flushRemoteWrites;
  struct hipStreamMemOpMemoryBarrierParams_t {
    hipStreamBatchMemOpType operation;
    unsigned int flags;
  } memoryBarrier;
  uint64_t pad[6];
} hipStreamBatchMemOpParams;

HIP_PUBLIC_API hipError_t hipStreamCreate(hipStream_t* stream);
HIP_PUBLIC_API hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned int flags);
// Lower numbers are more urgent. A priority outside the device's range is clamped to it.
HIP_PUBLIC_API hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned int flags, int priority);
HIP_PUBLIC_API hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest);
// mask has a bit for each compute unit that the stream may use, in maskWords 32-bit words.
HIP_PUBLIC_API hipError_t hipExtStreamCreateWithCUMask(hipStream_t* stream, uint32_t maskWords, const uint32_t* mask);
// Work that is already queued still runs.
HIP_PUBLIC_API hipError_t hipStreamDestroy(hipStream_t stream);

HIP_PUBLIC_API hipError_t hipStreamGetFlags(hipStream_t stream, unsigned int* flags);
HIP_PUBLIC_API hipError_t hipStreamGetPriority(hipStream_t stream, int* priority);
HIP_PUBLIC_API hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* device);
HIP_PUBLIC_API hipError_t hipStreamGetId(hipStream_t stream, unsigned long long* id);
HIP_PUBLIC_API hipError_t hipExtStreamGetCUMask(hipStream_t stream, uint32_t maskWords, uint32_t* mask);
HIP_PUBLIC_API hipError_t hipStreamGetAttribute(hipStream_t stream, hipLaunchAttributeID attribute,
                                                hipLaunchAttributeValue* value);
HIP_PUBLIC_API hipError_t hipStreamSetAttribute(hipStream_t stream, hipLaunchAttributeID attribute,
                                                const hipLaunchAttributeValue* value);
HIP_PUBLIC_API hipError_t hipStreamCopyAttributes(hipStream_t dst, hipStream_t src);

// hipErrorNotReady while work remains.
HIP_PUBLIC_API hipError_t hipStreamQuery(hipStream_t stream);
HIP_PUBLIC_API hipError_t hipStreamSynchronize(hipStream_t stream);

// The function runs on a thread of the runtime, holds up the stream until it returns, and must not call HIP.
HIP_PUBLIC_API hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* userData);
HIP_PUBLIC_API hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* userData,
                                               unsigned int flags);

// Holds up the stream until (*address & mask) compares with value as flags say.
HIP_PUBLIC_API hipError_t hipStreamWaitValue32(hipStream_t stream, void* address, uint32_t value, unsigned int flags,
                                               uint32_t mask __COXA_DEFAULT(UINT32_MAX));
HIP_PUBLIC_API hipError_t hipStreamWaitValue64(hipStream_t stream, void* address, uint64_t value, unsigned int flags,
                                               uint64_t mask __COXA_DEFAULT(UINT64_MAX));
HIP_PUBLIC_API hipError_t hipStreamWriteValue32(hipStream_t stream, void* address, uint32_t value, unsigned int flags);
HIP_PUBLIC_API hipError_t hipStreamWriteValue64(hipStream_t stream, void* address, uint64_t value, unsigned int flags);
HIP_PUBLIC_API hipError_t hipStreamBatchMemOp(hipStream_t stream, unsigned int count,
                                              hipStreamBatchMemOpParams* operations, unsigned int flags);

__COXA_END_DECLS
