// Each kind of graph node: adding it, and reading and changing it in a graph or an executable.
#pragma once

#include <hip/api/dim3.h>
#include <hip/api/interop.h>
#include <hip/api/pool.h>
#include <hip/api/stream.h>

__COXA_BEGIN_DECLS

typedef enum hipGraphNodeType {
  hipGraphNodeTypeKernel,
  hipGraphNodeTypeMemcpy,
  hipGraphNodeTypeMemset,
  hipGraphNodeTypeHost,
  hipGraphNodeTypeGraph,
  hipGraphNodeTypeEmpty,
  hipGraphNodeTypeWaitEvent,
  hipGraphNodeTypeEventRecord,
  hipGraphNodeTypeExtSemaphoreSignal,
  hipGraphNodeTypeExtSemaphoreWait,
  hipGraphNodeTypeMemAlloc,
  hipGraphNodeTypeMemFree,
  hipGraphNodeTypeMemcpyFromSymbol,
  hipGraphNodeTypeMemcpyToSymbol,
  hipGraphNodeTypeBatchMemOp,
  hipGraphNodeTypeConditional,
  hipGraphNodeTypeCount,
} hipGraphNodeType;

HIP_PUBLIC_API hipError_t hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType* type);
HIP_PUBLIC_API hipError_t hipGraphAddEmptyNode(hipGraphNode_t* node, hipGraph_t graph,
                                               const hipGraphNode_t* dependencies, size_t dependencyCount);

// Kernels. The node copies the arguments, and the getter points into that copy.

typedef struct hipKernelNodeParams {
  dim3 blockDim;
  void** extra;
  void* func;
  dim3 gridDim;
  void** kernelParams;
  unsigned int sharedMemBytes;
} hipKernelNodeParams;

HIP_PUBLIC_API hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph,
                                                const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                const hipKernelNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphKernelNodeGetParams(hipGraphNode_t node, hipKernelNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                                          const hipKernelNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphKernelNodeGetAttribute(hipGraphNode_t node, hipLaunchAttributeID attribute,
                                                         hipLaunchAttributeValue* value);
HIP_PUBLIC_API hipError_t hipGraphKernelNodeSetAttribute(hipGraphNode_t node, hipLaunchAttributeID attribute,
                                                         const hipLaunchAttributeValue* value);
HIP_PUBLIC_API hipError_t hipGraphKernelNodeCopyAttributes(hipGraphNode_t src, hipGraphNode_t dst);

// Copies.

typedef struct hipMemcpyNodeParams {
  int flags;
  int reserved[3];
  hipMemcpy3DParms copyParams;
} hipMemcpyNodeParams;

HIP_PUBLIC_API hipError_t hipGraphAddMemcpyNode(hipGraphNode_t* node, hipGraph_t graph,
                                                const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                const hipMemcpy3DParms* params);
HIP_PUBLIC_API hipError_t hipGraphMemcpyNodeGetParams(hipGraphNode_t node, hipMemcpy3DParms* params);
HIP_PUBLIC_API hipError_t hipGraphMemcpyNodeSetParams(hipGraphNode_t node, const hipMemcpy3DParms* params);
HIP_PUBLIC_API hipError_t hipGraphExecMemcpyNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                                          hipMemcpy3DParms* params);

HIP_PUBLIC_API hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t* node, hipGraph_t graph,
                                                  const hipGraphNode_t* dependencies, size_t dependencyCount, void* dst,
                                                  const void* src, size_t bytes, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipGraphMemcpyNodeSetParams1D(hipGraphNode_t node, void* dst, const void* src, size_t bytes,
                                                        hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipGraphExecMemcpyNodeSetParams1D(hipGraphExec_t exec, hipGraphNode_t node, void* dst,
                                                            const void* src, size_t bytes, hipMemcpyKind kind);

HIP_PUBLIC_API hipError_t hipGraphAddMemcpyNodeToSymbol(hipGraphNode_t* node, hipGraph_t graph,
                                                        const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                        const void* symbol, const void* src, size_t bytes,
                                                        size_t offset, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipGraphMemcpyNodeSetParamsToSymbol(hipGraphNode_t node, const void* symbol, const void* src,
                                                              size_t bytes, size_t offset, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipGraphExecMemcpyNodeSetParamsToSymbol(hipGraphExec_t exec, hipGraphNode_t node,
                                                                  const void* symbol, const void* src, size_t bytes,
                                                                  size_t offset, hipMemcpyKind kind);

HIP_PUBLIC_API hipError_t hipGraphAddMemcpyNodeFromSymbol(hipGraphNode_t* node, hipGraph_t graph,
                                                          const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                          void* dst, const void* symbol, size_t bytes, size_t offset,
                                                          hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipGraphMemcpyNodeSetParamsFromSymbol(hipGraphNode_t node, void* dst, const void* symbol,
                                                                size_t bytes, size_t offset, hipMemcpyKind kind);
HIP_PUBLIC_API hipError_t hipGraphExecMemcpyNodeSetParamsFromSymbol(hipGraphExec_t exec, hipGraphNode_t node, void* dst,
                                                                    const void* symbol, size_t bytes, size_t offset,
                                                                    hipMemcpyKind kind);

HIP_PUBLIC_API hipError_t hipDrvGraphAddMemcpyNode(hipGraphNode_t* node, hipGraph_t graph,
                                                   const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                   const HIP_MEMCPY3D* params, hipCtx_t context);
HIP_PUBLIC_API hipError_t hipDrvGraphMemcpyNodeGetParams(hipGraphNode_t node, HIP_MEMCPY3D* params);
HIP_PUBLIC_API hipError_t hipDrvGraphMemcpyNodeSetParams(hipGraphNode_t node, const HIP_MEMCPY3D* params);
HIP_PUBLIC_API hipError_t hipDrvGraphExecMemcpyNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                                             const HIP_MEMCPY3D* params, hipCtx_t context);

// Fills.

typedef struct hipMemsetParams {
  void* dst;
  unsigned int elementSize;  // 1, 2 or 4
  size_t height;
  size_t pitch;
  unsigned int value;
  size_t width;  // in elements
} hipMemsetParams;
typedef hipMemsetParams HIP_MEMSET_NODE_PARAMS;  // its name in the driver API of HIP 6

HIP_PUBLIC_API hipError_t hipGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph,
                                                const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                const hipMemsetParams* params);
HIP_PUBLIC_API hipError_t hipGraphMemsetNodeGetParams(hipGraphNode_t node, hipMemsetParams* params);
HIP_PUBLIC_API hipError_t hipGraphMemsetNodeSetParams(hipGraphNode_t node, const hipMemsetParams* params);
HIP_PUBLIC_API hipError_t hipGraphExecMemsetNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                                          const hipMemsetParams* params);
HIP_PUBLIC_API hipError_t hipDrvGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph,
                                                   const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                   const hipMemsetParams* params, hipCtx_t context);
HIP_PUBLIC_API hipError_t hipDrvGraphExecMemsetNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                                             const hipMemsetParams* params, hipCtx_t context);

// Host functions.

typedef struct hipHostNodeParams {
  hipHostFn_t fn;
  void* userData;
} hipHostNodeParams;

HIP_PUBLIC_API hipError_t hipGraphAddHostNode(hipGraphNode_t* node, hipGraph_t graph,
                                              const hipGraphNode_t* dependencies, size_t dependencyCount,
                                              const hipHostNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphHostNodeGetParams(hipGraphNode_t node, hipHostNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphHostNodeSetParams(hipGraphNode_t node, const hipHostNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphExecHostNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                                        const hipHostNodeParams* params);

// Child graphs. The node owns a clone of the child, and the getter gives that clone.

typedef struct hipChildGraphNodeParams {
  hipGraph_t graph;
} hipChildGraphNodeParams;

HIP_PUBLIC_API hipError_t hipGraphAddChildGraphNode(hipGraphNode_t* node, hipGraph_t graph,
                                                    const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                    hipGraph_t child);
HIP_PUBLIC_API hipError_t hipGraphChildGraphNodeGetGraph(hipGraphNode_t node, hipGraph_t* child);
HIP_PUBLIC_API hipError_t hipGraphExecChildGraphNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                                              hipGraph_t child);

// Events.

typedef struct hipEventRecordNodeParams {
  hipEvent_t event;
} hipEventRecordNodeParams;

typedef struct hipEventWaitNodeParams {
  hipEvent_t event;
} hipEventWaitNodeParams;

HIP_PUBLIC_API hipError_t hipGraphAddEventRecordNode(hipGraphNode_t* node, hipGraph_t graph,
                                                     const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                     hipEvent_t event);
HIP_PUBLIC_API hipError_t hipGraphEventRecordNodeGetEvent(hipGraphNode_t node, hipEvent_t* event);
HIP_PUBLIC_API hipError_t hipGraphEventRecordNodeSetEvent(hipGraphNode_t node, hipEvent_t event);
HIP_PUBLIC_API hipError_t hipGraphExecEventRecordNodeSetEvent(hipGraphExec_t exec, hipGraphNode_t node,
                                                              hipEvent_t event);

HIP_PUBLIC_API hipError_t hipGraphAddEventWaitNode(hipGraphNode_t* node, hipGraph_t graph,
                                                   const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                   hipEvent_t event);
HIP_PUBLIC_API hipError_t hipGraphEventWaitNodeGetEvent(hipGraphNode_t node, hipEvent_t* event);
HIP_PUBLIC_API hipError_t hipGraphEventWaitNodeSetEvent(hipGraphNode_t node, hipEvent_t event);
HIP_PUBLIC_API hipError_t hipGraphExecEventWaitNodeSetEvent(hipGraphExec_t exec, hipGraphNode_t node, hipEvent_t event);

// Allocations. The address is chosen when the node is added, and is the same in every launch.

typedef struct hipMemAllocNodeParams {
  hipMemPoolProps poolProps;
  const hipMemAccessDesc* accessDescs;
  size_t accessDescCount;
  size_t bytesize;
  void* dptr;  // an output
} hipMemAllocNodeParams;

typedef struct hipMemFreeNodeParams {
  void* dptr;
} hipMemFreeNodeParams;

HIP_PUBLIC_API hipError_t hipGraphAddMemAllocNode(hipGraphNode_t* node, hipGraph_t graph,
                                                  const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                  hipMemAllocNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphMemAllocNodeGetParams(hipGraphNode_t node, hipMemAllocNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphAddMemFreeNode(hipGraphNode_t* node, hipGraph_t graph,
                                                 const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                 void* pointer);
HIP_PUBLIC_API hipError_t hipDrvGraphAddMemFreeNode(hipGraphNode_t* node, hipGraph_t graph,
                                                    const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                    hipDeviceptr_t pointer);
// Despite its type, pointer is the address of the void* that receives the result.
HIP_PUBLIC_API hipError_t hipGraphMemFreeNodeGetParams(hipGraphNode_t node, void* pointer);

// Waits for, and writes to, words of memory.

typedef struct hipBatchMemOpNodeParams {
  hipCtx_t ctx;
  unsigned int count;
  hipStreamBatchMemOpParams* paramArray;
  unsigned int flags;
} hipBatchMemOpNodeParams;

HIP_PUBLIC_API hipError_t hipGraphAddBatchMemOpNode(hipGraphNode_t* node, hipGraph_t graph,
                                                    const hipGraphNode_t* dependencies, size_t dependencyCount,
                                                    const hipBatchMemOpNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphBatchMemOpNodeGetParams(hipGraphNode_t node, hipBatchMemOpNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphBatchMemOpNodeSetParams(hipGraphNode_t node, hipBatchMemOpNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphExecBatchMemOpNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                                              const hipBatchMemOpNodeParams* params);

// External semaphores.

typedef struct hipExternalSemaphoreSignalNodeParams {
  hipExternalSemaphore_t* extSemArray;
  const hipExternalSemaphoreSignalParams* paramsArray;
  unsigned int numExtSems;
} hipExternalSemaphoreSignalNodeParams;

typedef struct hipExternalSemaphoreWaitNodeParams {
  hipExternalSemaphore_t* extSemArray;
  const hipExternalSemaphoreWaitParams* paramsArray;
  unsigned int numExtSems;
} hipExternalSemaphoreWaitNodeParams;

HIP_PUBLIC_API hipError_t hipGraphAddExternalSemaphoresSignalNode(hipGraphNode_t* node, hipGraph_t graph,
                                                                  const hipGraphNode_t* dependencies,
                                                                  size_t dependencyCount,
                                                                  const hipExternalSemaphoreSignalNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphExternalSemaphoresSignalNodeGetParams(hipGraphNode_t node,
                                                                        hipExternalSemaphoreSignalNodeParams* params);
HIP_PUBLIC_API hipError_t
hipGraphExternalSemaphoresSignalNodeSetParams(hipGraphNode_t node, const hipExternalSemaphoreSignalNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphExecExternalSemaphoresSignalNodeSetParams(
    hipGraphExec_t exec, hipGraphNode_t node, const hipExternalSemaphoreSignalNodeParams* params);

HIP_PUBLIC_API hipError_t hipGraphAddExternalSemaphoresWaitNode(hipGraphNode_t* node, hipGraph_t graph,
                                                                const hipGraphNode_t* dependencies,
                                                                size_t dependencyCount,
                                                                const hipExternalSemaphoreWaitNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphExternalSemaphoresWaitNodeGetParams(hipGraphNode_t node,
                                                                      hipExternalSemaphoreWaitNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphExternalSemaphoresWaitNodeSetParams(hipGraphNode_t node,
                                                                      const hipExternalSemaphoreWaitNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphExecExternalSemaphoresWaitNodeSetParams(
    hipGraphExec_t exec, hipGraphNode_t node, const hipExternalSemaphoreWaitNodeParams* params);

// Conditional nodes, an extension that follows CUDA's. They are added with hipGraphAddNode.

// The device address of a 32-bit value, which a kernel sets with hipGraphSetConditional.
typedef unsigned long long hipGraphConditionalHandle;

typedef enum hipGraphConditionalHandleFlags {
  hipGraphCondAssignDefault = 0x1,  // every launch starts with the default value
} hipGraphConditionalHandleFlags;

typedef enum hipGraphConditionalNodeType {
  hipGraphCondTypeIf,      // runs body 0 if the value is not 0, or else body 1 if there is one
  hipGraphCondTypeWhile,   // runs body 0 again and again while the value is not 0
  hipGraphCondTypeSwitch,  // runs the body that the value indexes, if there is one
} hipGraphConditionalNodeType;

typedef struct hipConditionalNodeParams {
  hipGraphConditionalHandle handle;
  hipGraphConditionalNodeType type;
  unsigned int size;        // the number of bodies
  hipGraph_t* phGraph_out;  // an output: the bodies, which the node owns and the caller fills
} hipConditionalNodeParams;

HIP_PUBLIC_API hipError_t hipGraphConditionalHandleCreate(hipGraphConditionalHandle* handle, hipGraph_t graph,
                                                          unsigned int defaultValue __COXA_DEFAULT(0),
                                                          unsigned int flags __COXA_DEFAULT(0));

// Any kind, chosen by type. Unused bytes must be zero.

typedef struct hipGraphNodeParams {
  hipGraphNodeType type;
  int reserved0[3];
  union {
    long long reserved1[29];
    hipKernelNodeParams kernel;
    hipMemcpyNodeParams memcpy;
    hipMemsetParams memset;
    hipHostNodeParams host;
    hipChildGraphNodeParams graph;
    hipEventWaitNodeParams eventWait;
    hipEventRecordNodeParams eventRecord;
    hipExternalSemaphoreSignalNodeParams extSemSignal;
    hipExternalSemaphoreWaitNodeParams extSemWait;
    hipMemAllocNodeParams alloc;
    hipMemFreeNodeParams free;
    hipConditionalNodeParams conditional;
  };
  long long reserved2;
} hipGraphNodeParams;

HIP_PUBLIC_API hipError_t hipGraphAddNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                          size_t dependencyCount, hipGraphNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphNodeSetParams(hipGraphNode_t node, hipGraphNodeParams* params);
HIP_PUBLIC_API hipError_t hipGraphExecNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                                    hipGraphNodeParams* params);

__COXA_END_DECLS
