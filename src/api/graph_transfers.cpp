// Copy and fill nodes.
#include "api/context.h"
#include "api/graph_nodes.h"
#include "api/transfers.h"
#include "memory/address_map.h"

namespace coxa::api {
namespace {

using graph::CopyWork;
using graph::FillWork;

WorkResult work_for(Call call, Result<Copy> copy) { return CopyWork::make(call.device(), TRY(std::move(copy))); }

WorkResult driver_copy_work(Call call, const HIP_MEMCPY3D* params) {
  TRY(require(params));
  return work_for(call, make_copy(*params));
}

Result<Copy> linear_copy(void* to, const void* from, size_t size, hipMemcpyKind kind) {
  TRY(require(to, from));
  return make_copy(to, from, size, kind);
}

// A symbol's node takes the direction at its word, so memory that is said to be a device's must be.
Result<Copy> symbol_copy(Result<Copy> made, const void* other_side) {
  const Copy copy = TRY(std::move(made));
  TRY(require(other_side));
  if (copy.kind != hipMemcpyDeviceToDevice || AddressMap::find(other_side)) return copy;
  return fail(hipErrorInvalidValue, "{} is not device memory", other_side);
}

Result<Copy> to_symbol(Call call, const void* symbol, const void* from, size_t size, size_t offset,
                       hipMemcpyKind kind) {
  return symbol_copy(make_copy_to_symbol(call.device(), symbol, from, size, offset, kind), from);
}

Result<Copy> from_symbol(Call call, void* to, const void* symbol, size_t size, size_t offset, hipMemcpyKind kind) {
  return symbol_copy(make_copy_from_symbol(call.device(), to, symbol, size, offset, kind), to);
}

// HIP's setters of linear copies are stricter than the calls that add them.
Status set_linear(Call call, Result<NodeTarget> found, Result<Copy> made) {
  const NodeTarget target = TRY(std::move(found));
  if (target.executable && made.status().code() == hipErrorInvalidMemcpyDirection) {
    return fail(hipErrorInvalidValue, "an executable's copy cannot change its direction");
  }
  const Copy copy = TRY(std::move(made));
  if (copy.box.empty()) return fail(hipErrorInvalidValue, "a copy node cannot be set to copy nothing");
  const uint64_t to = copy.to.start(), from = copy.from.start();
  if (std::max(to, from) - std::min(to, from) < copy.box.width)
    return fail(hipErrorInvalidValue, "the two ranges overlap");
  return target.set(work_for(call, copy));
}

// A null context means the current one.
Status check_context(hipCtx_t context) {
  if (context) TRY(resolve<Context>(context, "context", hipErrorInvalidContext));
  return {};
}

}  // namespace

WorkResult copy_work(Call call, const hipMemcpy3DParms* params) {
  TRY(require(params));
  return CopyWork::make(call.device(), TRY(make_copy(*params)), *params);
}

WorkResult fill_work(Call call, const hipMemsetParams* params) {
  TRY(require(params));
  TRY(require(params->dst));
  if (params->height == 0) return fail(hipErrorInvalidValue, "a fill node has at least one row");
  return FillWork::make(call.device(), TRY(make_fill(*params)));
}

Status hipGraphAddMemcpyNode(Call call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                             size_t dependencyCount, const hipMemcpy3DParms* params) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount)).add(copy_work(call, params));
}

Status hipGraphMemcpyNodeGetParams(Call, hipGraphNode_t node, hipMemcpy3DParms* params) {
  const Ref<const CopyWork> work = TRY(work_of<CopyWork>(node));
  return give(params, work->as_given ? *work->as_given : to_3d_params(work->copy));
}

Status hipGraphMemcpyNodeSetParams(Call call, hipGraphNode_t node, const hipMemcpy3DParms* params) {
  return TRY(NodeTarget::at(node, CopyWork::kType)).set(copy_work(call, params));
}

Status hipGraphExecMemcpyNodeSetParams(Call call, hipGraphExec_t exec, hipGraphNode_t node, hipMemcpy3DParms* params) {
  return TRY(NodeTarget::at(exec, node, CopyWork::kType)).set(copy_work(call, params));
}

Status hipGraphAddMemcpyNode1D(Call call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                               size_t dependencyCount, void* dst, const void* src, size_t bytes, hipMemcpyKind kind) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount))
      .add(work_for(call, linear_copy(dst, src, bytes, kind)));
}

Status hipGraphMemcpyNodeSetParams1D(Call call, hipGraphNode_t node, void* dst, const void* src, size_t bytes,
                                     hipMemcpyKind kind) {
  return set_linear(call, NodeTarget::at(node, CopyWork::kType), linear_copy(dst, src, bytes, kind));
}

Status hipGraphExecMemcpyNodeSetParams1D(Call call, hipGraphExec_t exec, hipGraphNode_t node, void* dst,
                                         const void* src, size_t bytes, hipMemcpyKind kind) {
  return set_linear(call, NodeTarget::at(exec, node, CopyWork::kType), linear_copy(dst, src, bytes, kind));
}

Status hipGraphAddMemcpyNodeToSymbol(Call call, hipGraphNode_t* node, hipGraph_t graph,
                                     const hipGraphNode_t* dependencies, size_t dependencyCount, const void* symbol,
                                     const void* src, size_t bytes, size_t offset, hipMemcpyKind kind) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount))
      .add(work_for(call, to_symbol(call, symbol, src, bytes, offset, kind)));
}

Status hipGraphMemcpyNodeSetParamsToSymbol(Call call, hipGraphNode_t node, const void* symbol, const void* src,
                                           size_t bytes, size_t offset, hipMemcpyKind kind) {
  return set_linear(call, NodeTarget::at(node, CopyWork::kType), to_symbol(call, symbol, src, bytes, offset, kind));
}

Status hipGraphExecMemcpyNodeSetParamsToSymbol(Call call, hipGraphExec_t exec, hipGraphNode_t node, const void* symbol,
                                               const void* src, size_t bytes, size_t offset, hipMemcpyKind kind) {
  return set_linear(call, NodeTarget::at(exec, node, CopyWork::kType),
                    to_symbol(call, symbol, src, bytes, offset, kind));
}

Status hipGraphAddMemcpyNodeFromSymbol(Call call, hipGraphNode_t* node, hipGraph_t graph,
                                       const hipGraphNode_t* dependencies, size_t dependencyCount, void* dst,
                                       const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount))
      .add(work_for(call, from_symbol(call, dst, symbol, bytes, offset, kind)));
}

Status hipGraphMemcpyNodeSetParamsFromSymbol(Call call, hipGraphNode_t node, void* dst, const void* symbol,
                                             size_t bytes, size_t offset, hipMemcpyKind kind) {
  return set_linear(call, NodeTarget::at(node, CopyWork::kType), from_symbol(call, dst, symbol, bytes, offset, kind));
}

Status hipGraphExecMemcpyNodeSetParamsFromSymbol(Call call, hipGraphExec_t exec, hipGraphNode_t node, void* dst,
                                                 const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind) {
  return set_linear(call, NodeTarget::at(exec, node, CopyWork::kType),
                    from_symbol(call, dst, symbol, bytes, offset, kind));
}

Status hipDrvGraphAddMemcpyNode(Call call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                size_t dependencyCount, const HIP_MEMCPY3D* params, hipCtx_t context) {
  TRY(check_context(context));
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount)).add(driver_copy_work(call, params));
}

Status hipDrvGraphMemcpyNodeGetParams(Call, hipGraphNode_t node, HIP_MEMCPY3D* params) {
  return give(params, to_driver_params(TRY(work_of<CopyWork>(node))->copy));
}

Status hipDrvGraphMemcpyNodeSetParams(Call call, hipGraphNode_t node, const HIP_MEMCPY3D* params) {
  return TRY(NodeTarget::at(node, CopyWork::kType)).set(driver_copy_work(call, params));
}

Status hipDrvGraphExecMemcpyNodeSetParams(Call call, hipGraphExec_t exec, hipGraphNode_t node,
                                          const HIP_MEMCPY3D* params, hipCtx_t context) {
  TRY(check_context(context));
  return TRY(NodeTarget::at(exec, node, CopyWork::kType)).set(driver_copy_work(call, params));
}

Status hipGraphAddMemsetNode(Call call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                             size_t dependencyCount, const hipMemsetParams* params) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount)).add(fill_work(call, params));
}

Status hipGraphMemsetNodeGetParams(Call, hipGraphNode_t node, hipMemsetParams* params) {
  return give(params, to_memset_params(TRY(work_of<FillWork>(node))->fill));
}

Status hipGraphMemsetNodeSetParams(Call call, hipGraphNode_t node, const hipMemsetParams* params) {
  return TRY(NodeTarget::at(node, FillWork::kType)).set(fill_work(call, params));
}

Status hipGraphExecMemsetNodeSetParams(Call call, hipGraphExec_t exec, hipGraphNode_t node,
                                       const hipMemsetParams* params) {
  return TRY(NodeTarget::at(exec, node, FillWork::kType)).set(fill_work(call, params));
}

Status hipDrvGraphAddMemsetNode(Call call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                                size_t dependencyCount, const hipMemsetParams* params, hipCtx_t context) {
  TRY(check_context(context));
  return hipGraphAddMemsetNode(call, node, graph, dependencies, dependencyCount, params);
}

Status hipDrvGraphExecMemsetNodeSetParams(Call call, hipGraphExec_t exec, hipGraphNode_t node,
                                          const hipMemsetParams* params, hipCtx_t context) {
  TRY(check_context(context));
  return hipGraphExecMemsetNodeSetParams(call, exec, node, params);
}

}  // namespace coxa::api
