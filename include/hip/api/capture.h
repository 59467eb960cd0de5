// Stream capture: building a graph from the work that is sent to streams, instead of running it.
#pragma once

#include <hip/api/graph.h>
#include <hip/api/graph_nodes.h>

__COXA_BEGIN_DECLS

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

// What a change that a recapture found means for the executables that were made from the graph.
typedef enum hipGraphRecaptureStatus {
  hipGraphRecaptureEligibleForUpdate,    // hipGraphExecUpdate will take it
  hipGraphRecaptureIneligibleForUpdate,  // the graph takes it, but must be instantiated again
  hipGraphRecaptureError,                // the graph cannot take it
} hipGraphRecaptureStatus;

// It runs inside the call that was captured. Any result but hipSuccess refuses the change, and all later ones.
typedef hipError_t (*hipGraphRecaptureCallback_t)(void* userData, hipGraphNode_t node,
                                                  const hipGraphNodeParams* original,
                                                  const hipGraphNodeParams* recaptured, hipGraphRecaptureStatus status);

typedef struct hipGraphRecaptureCallbackData {
  hipGraphRecaptureCallback_t callbackFunc;
  void* userData;
} hipGraphRecaptureCallbackData;

// Another stream joins by waiting for a captured event, and the first must wait for it in turn before the end.
HIP_PUBLIC_API hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);
HIP_PUBLIC_API hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph,
                                                       const hipGraphNode_t* dependencies,
                                                       const hipGraphEdgeData* edgeData, size_t dependencyCount,
                                                       hipStreamCaptureMode mode);
// The captured work updates the graph's nodes, oldest first. A recapture that fails to end destroys the graph.
HIP_PUBLIC_API hipError_t hipStreamBeginRecaptureToGraph(hipStream_t stream, hipStreamCaptureMode mode,
                                                         hipGraph_t graph, hipGraphRecaptureCallbackData* callback);
HIP_PUBLIC_API hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph);
HIP_PUBLIC_API hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode);

HIP_PUBLIC_API hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status);
HIP_PUBLIC_API hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status,
                                                  unsigned long long* id);
// The dependencies are those that the next captured node will get. The array is valid until the next call on the
// stream.
HIP_PUBLIC_API hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream, hipStreamCaptureStatus* status,
                                                     unsigned long long* id __COXA_DEFAULT(nullptr),
                                                     hipGraph_t* graph __COXA_DEFAULT(nullptr),
                                                     const hipGraphNode_t** dependencies __COXA_DEFAULT(nullptr),
                                                     size_t* dependencyCount __COXA_DEFAULT(nullptr));
HIP_PUBLIC_API hipError_t hipStreamUpdateCaptureDependencies(hipStream_t stream, hipGraphNode_t* dependencies,
                                                             size_t dependencyCount,
                                                             unsigned int flags __COXA_DEFAULT(0));

__COXA_END_DECLS
