// Graphs as a whole: their structure, executables, memory and user objects.
#pragma once

#include <hip/api/stream.h>

__COXA_BEGIN_DECLS

#define hipGraphKernelNodePortDefault 0
#define hipGraphKernelNodePortProgrammatic 1
#define hipGraphKernelNodePortLaunchCompletion 2

typedef enum hipGraphDependencyType {
  hipGraphDependencyTypeDefault,
  hipGraphDependencyTypeProgrammatic,
} hipGraphDependencyType;

// All zeroes is an ordinary edge.
typedef struct hipGraphEdgeData {
  unsigned char from_port;
  unsigned char reserved[5];
  unsigned char to_port;
  unsigned char type;
} hipGraphEdgeData;

typedef enum hipGraphDebugDotFlags {
  hipGraphDebugDotFlagsVerbose = 0x001,
  hipGraphDebugDotFlagsKernelNodeParams = 0x004,
  hipGraphDebugDotFlagsMemcpyNodeParams = 0x008,
  hipGraphDebugDotFlagsMemsetNodeParams = 0x010,
  hipGraphDebugDotFlagsHostNodeParams = 0x020,
  hipGraphDebugDotFlagsEventNodeParams = 0x040,
  hipGraphDebugDotFlagsExtSemasSignalNodeParams = 0x080,
  hipGraphDebugDotFlagsExtSemasWaitNodeParams = 0x100,
  hipGraphDebugDotFlagsKernelNodeAttributes = 0x200,
  hipGraphDebugDotFlagsHandles = 0x400,
} hipGraphDebugDotFlags;

HIP_PUBLIC_API hipError_t hipGraphCreate(hipGraph_t* graph, unsigned int flags);
HIP_PUBLIC_API hipError_t hipGraphClone(hipGraph_t* clone, hipGraph_t original);
HIP_PUBLIC_API hipError_t hipGraphNodeFindInClone(hipGraphNode_t* node, hipGraphNode_t original, hipGraph_t clone);
HIP_PUBLIC_API hipError_t hipGraphDestroy(hipGraph_t graph);
HIP_PUBLIC_API hipError_t hipGraphDestroyNode(hipGraphNode_t node);
// Writes the graph in Graphviz's language.
HIP_PUBLIC_API hipError_t hipGraphDebugDotPrint(hipGraph_t graph, const char* path, unsigned int flags);

// Each edge makes to[i] wait for from[i].
HIP_PUBLIC_API hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from,
                                                  const hipGraphNode_t* to, size_t count);
HIP_PUBLIC_API hipError_t hipGraphRemoveDependencies(hipGraph_t graph, const hipGraphNode_t* from,
                                                     const hipGraphNode_t* to, size_t count);

// With null arrays these give the count. Otherwise *count is the capacity on entry, and the number written on return.
HIP_PUBLIC_API hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count);
HIP_PUBLIC_API hipError_t hipGraphGetRootNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count);
HIP_PUBLIC_API hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to, size_t* count);
HIP_PUBLIC_API hipError_t hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count);
HIP_PUBLIC_API hipError_t hipGraphNodeGetDependentNodes(hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count);

// Numbers by which tools know these objects.
HIP_PUBLIC_API hipError_t hipGraphGetId(hipGraph_t graph, unsigned int* id);
HIP_PUBLIC_API hipError_t hipGraphExecGetId(hipGraphExec_t exec, unsigned int* id);
HIP_PUBLIC_API hipError_t hipGraphNodeGetLocalId(hipGraphNode_t node, unsigned int* id);
HIP_PUBLIC_API hipError_t hipGraphNodeGetToolsId(hipGraphNode_t node, unsigned long long* id);

typedef enum hipGraphInstantiateFlags {
  hipGraphInstantiateFlagAutoFreeOnLaunch = 0x1,
  hipGraphInstantiateFlagUpload = 0x2,
  hipGraphInstantiateFlagDeviceLaunch = 0x4,
  hipGraphInstantiateFlagUseNodePriority = 0x8,
} hipGraphInstantiateFlags;

typedef enum hipGraphInstantiateResult {
  hipGraphInstantiateSuccess,
  hipGraphInstantiateError,
  hipGraphInstantiateInvalidStructure,
  hipGraphInstantiateNodeOperationNotSupported,
  hipGraphInstantiateMultipleDevicesNotSupported,
} hipGraphInstantiateResult;

typedef struct hipGraphInstantiateParams {
  hipGraphNode_t errNode_out;
  unsigned long long flags;
  hipGraphInstantiateResult result_out;
  hipStream_t uploadStream;
} hipGraphInstantiateParams;

typedef enum hipGraphExecUpdateResult {
  hipGraphExecUpdateSuccess,
  hipGraphExecUpdateError,
  hipGraphExecUpdateErrorTopologyChanged,
  hipGraphExecUpdateErrorNodeTypeChanged,
  hipGraphExecUpdateErrorFunctionChanged,
  hipGraphExecUpdateErrorParametersChanged,
  hipGraphExecUpdateErrorNotSupported,
  hipGraphExecUpdateErrorUnsupportedFunctionChange,
} hipGraphExecUpdateResult;

// An executable is a snapshot: later changes to the graph do not reach it.
HIP_PUBLIC_API hipError_t hipGraphInstantiate(hipGraphExec_t* exec, hipGraph_t graph, hipGraphNode_t* errorNode,
                                              char* log, size_t logCapacity);
HIP_PUBLIC_API hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* exec, hipGraph_t graph,
                                                       unsigned long long flags);
HIP_PUBLIC_API hipError_t hipGraphInstantiateWithParams(hipGraphExec_t* exec, hipGraph_t graph,
                                                        hipGraphInstantiateParams* params);
HIP_PUBLIC_API hipError_t hipGraphExecGetFlags(hipGraphExec_t exec, unsigned long long* flags);
HIP_PUBLIC_API hipError_t hipGraphExecDestroy(hipGraphExec_t exec);
HIP_PUBLIC_API hipError_t hipGraphUpload(hipGraphExec_t exec, hipStream_t stream);
// Launches of one executable never overlap, even on different streams.
HIP_PUBLIC_API hipError_t hipGraphLaunch(hipGraphExec_t exec, hipStream_t stream);
// Takes the parameters of a graph of the same shape. Launches already queued keep the old ones.
HIP_PUBLIC_API hipError_t hipGraphExecUpdate(hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t* errorNode,
                                             hipGraphExecUpdateResult* result);
// A disabled node acts as an empty one.
HIP_PUBLIC_API hipError_t hipGraphNodeSetEnabled(hipGraphExec_t exec, hipGraphNode_t node, unsigned int enabled);
HIP_PUBLIC_API hipError_t hipGraphNodeGetEnabled(hipGraphExec_t exec, hipGraphNode_t node, unsigned int* enabled);

// Each is a uint64_t count of the bytes that allocation nodes hold.
typedef enum hipGraphMemAttributeType {
  hipGraphMemAttrUsedMemCurrent,
  hipGraphMemAttrUsedMemHigh,
  hipGraphMemAttrReservedMemCurrent,
  hipGraphMemAttrReservedMemHigh,
} hipGraphMemAttributeType;

HIP_PUBLIC_API hipError_t hipDeviceGetGraphMemAttribute(int device, hipGraphMemAttributeType attribute, void* value);
HIP_PUBLIC_API hipError_t hipDeviceSetGraphMemAttribute(int device, hipGraphMemAttributeType attribute, void* value);
HIP_PUBLIC_API hipError_t hipDeviceGraphMemTrim(int device);

typedef enum hipUserObjectFlags {
  hipUserObjectNoDestructorSync = 0x1,
} hipUserObjectFlags;

typedef enum hipUserObjectRetainFlags {
  hipGraphUserObjectMove = 0x1,  // the graph takes over the caller's references
} hipUserObjectRetainFlags;

// A user object calls destroy(userData) when its last reference goes. Graphs and their executables can hold references.
HIP_PUBLIC_API hipError_t hipUserObjectCreate(hipUserObject_t* object, void* userData, hipHostFn_t destroy,
                                              unsigned int references, unsigned int flags);
HIP_PUBLIC_API hipError_t hipUserObjectRetain(hipUserObject_t object, unsigned int count __COXA_DEFAULT(1));
HIP_PUBLIC_API hipError_t hipUserObjectRelease(hipUserObject_t object, unsigned int count __COXA_DEFAULT(1));
HIP_PUBLIC_API hipError_t hipGraphRetainUserObject(hipGraph_t graph, hipUserObject_t object,
                                                   unsigned int count __COXA_DEFAULT(1),
                                                   unsigned int flags __COXA_DEFAULT(0));
HIP_PUBLIC_API hipError_t hipGraphReleaseUserObject(hipGraph_t graph, hipUserObject_t object,
                                                    unsigned int count __COXA_DEFAULT(1));

__COXA_END_DECLS
