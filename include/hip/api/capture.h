// Stream capture: building a graph from the work that is sent to streams, instead of running it.
#pragma once

#include <hip/api/graph.h>

HIP_BEGIN_DECLS

// Which threads may not make calls that are unsafe under capture, such as hipMalloc: all, the capturing one, or none.
typedef enum hipStreamCaptureMode {
  hipStreamCaptureModeGlobal,
  hipStreamCaptureModeThreadLocal,
  hipStreamCaptureModeRelaxed,
} hipStreamCaptureMode;

typedef enum hipStreamCaptureStatus {
  hipStreamCaptureStatusNone,
  hipStreamCaptureStatusActive,
  hipStreamCaptureStatusInvalidated,  // failed, and waiting for hipStreamEndCapture
} hipStreamCaptureStatus;

typedef enum hipStreamUpdateCaptureDependenciesFlags {
  hipStreamAddCaptureDependencies,
  hipStreamSetCaptureDependencies,
} hipStreamUpdateCaptureDependenciesFlags;

// Another stream joins by waiting for a captured event, and the first must wait for it in turn before the end.
HIP_PUBLIC_API hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);
HIP_PUBLIC_API hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph,
                                                       const hipGraphNode_t* dependencies,
                                                       const hipGraphEdgeData* edgeData, size_t dependencyCount,
                                                       hipStreamCaptureMode mode);
HIP_PUBLIC_API hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph);
HIP_PUBLIC_API hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode);

HIP_PUBLIC_API hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status);
HIP_PUBLIC_API hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status,
                                                  unsigned long long* id);
// The dependencies are those that the next captured node will get. The array is valid until the next call on the
// stream.
HIP_PUBLIC_API hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream, hipStreamCaptureStatus* status,
                                                     unsigned long long* id HIP_DEFAULT(nullptr),
                                                     hipGraph_t* graph HIP_DEFAULT(nullptr),
                                                     const hipGraphNode_t** dependencies HIP_DEFAULT(nullptr),
                                                     size_t* dependencyCount HIP_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipStreamUpdateCaptureDependencies(hipStream_t stream, hipGraphNode_t* dependencies,
                                                             size_t dependencyCount, unsigned int flags HIP_DEFAULT(0));

HIP_END_DECLS
