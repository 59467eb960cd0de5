// Events: points in a stream that can be waited for and timed.
#pragma once

#include <hip/api/error.h>
#include <hip/api/handles.h>

__COXA_BEGIN_DECLS

#define hipEventDefault 0x0
#define hipEventBlockingSync 0x1
#define hipEventDisableTiming 0x2
#define hipEventInterprocess 0x4  // needs hipEventDisableTiming
// At most one of these three, which say how far earlier writes are made visible.
#define hipEventDisableSystemFence 0x20000000
#define hipEventReleaseToDevice 0x40000000
#define hipEventReleaseToSystem 0x80000000

// Under capture, External makes an event node where the default makes an edge.
#define hipEventRecordDefault 0x0
#define hipEventRecordExternal 0x1
#define hipEventWaitDefault 0x0
#define hipEventWaitExternal 0x1

HIP_PUBLIC_API hipError_t hipEventCreate(hipEvent_t* event);
HIP_PUBLIC_API hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned int flags);
HIP_PUBLIC_API hipError_t hipEventDestroy(hipEvent_t event);

HIP_PUBLIC_API hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream __COXA_DEFAULT(nullptr),
                                                  unsigned int flags __COXA_DEFAULT(0));

// These refer to the event's latest record at the time of the call. An event never recorded counts as complete.
HIP_PUBLIC_API hipError_t hipEventQuery(hipEvent_t event);
HIP_PUBLIC_API hipError_t hipEventSynchronize(hipEvent_t event);
HIP_PUBLIC_API hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event,
                                             unsigned int flags __COXA_DEFAULT(0));

HIP_PUBLIC_API hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop);

__COXA_END_DECLS
