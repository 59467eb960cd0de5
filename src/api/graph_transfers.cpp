// Copy and fill nodes.
#include "api/context.h"
#include "api/graph_nodes.h"
#include "api/transfers.h"
#include "base/quirks.h"
#include "memory/address_map.h"

namespace coxa::api {
namespace {

using graph::CopyWork;
using graph::FillWork;

// A symbol's node takes the direction at its word, so memory that is said to be a device's must be.
WorkResult symbol_work(Call call, const Copy& copy, const void* other_side) {
  TRY(require(other_side));
  if (copy.kind != hipMemcpyDeviceToDevice || AddressMap::find(other_side)) return CopyWork::make(call.device(), copy);
  return invalid("{} is not device memory", other_side);
}

// A null context means the current one.
Status check_context(hipCtx_t context) {
  if (context) TRY(resolve<Context>(context, "context", hipErrorInvalidContext));
  return {};
}

}  // namespace

Status NodeTarget::set_linear(WorkResult replacement) const {
  if (executable && replacement.status().code() == hipErrorInvalidMemcpyDirection)
    return invalid("an executable's copy cannot change its direction");
  const Copy copy = TRY(replacement)->as<CopyWork>()->copy;
  const uint64_t distance = std::max(copy.to.start(), copy.from.start()) - std::min(copy.to.start(), copy.from.start());
  if (quirk::kLinearSettersAreStricter && (copy.box.empty() || distance < copy.box.width))
    return invalid("a copy node cannot be set to an empty or overlapping copy");
  return set(std::move(replacement));
}

WorkResult hipGraphAddMemcpyNode(Call call, const hipMemcpy3DParms* params) {
  TRY(require(params));
  return CopyWork::make(call.device(), TRY(make_copy(*params)), *params);
}

hipMemcpy3DParms params_of(const CopyWork& work) {
  const auto* given = std::get_if<hipMemcpy3DParms>(&work.as_given);
  return given ? *given : to_3d_params(work.copy);
}

Status hipGraphMemcpyNodeGetParams(Call, hipGraphNode_t node, hipMemcpy3DParms* params) {
  return give(params, params_of(*TRY(work_of<CopyWork>(node))));
}

WorkResult hipGraphAddMemcpyNode1D(Call call, void* dst, const void* src, size_t bytes, hipMemcpyKind kind) {
  TRY(require(dst, src));
  return CopyWork::make(call.device(), TRY(make_copy(dst, src, bytes, kind)));
}

WorkResult hipGraphAddMemcpyNodeToSymbol(Call call, const void* symbol, const void* src, size_t bytes, size_t offset,
                                         hipMemcpyKind kind) {
  return symbol_work(call, TRY(hipMemcpyToSymbol(call, symbol, src, bytes, offset, kind)), src);
}

WorkResult hipGraphAddMemcpyNodeFromSymbol(Call call, void* dst, const void* symbol, size_t bytes, size_t offset,
                                           hipMemcpyKind kind) {
  return symbol_work(call, TRY(hipMemcpyFromSymbol(call, dst, symbol, bytes, offset, kind)), dst);
}

WorkResult hipDrvGraphAddMemcpyNode(Call call, const HIP_MEMCPY3D* params, hipCtx_t context) {
  TRY(check_context(context));
  const Copy copy = TRY(hipDrvMemcpy3D(call, params));
  return CopyWork::make(call.device(), copy, *params);
}

Status hipDrvGraphMemcpyNodeGetParams(Call, hipGraphNode_t node, HIP_MEMCPY3D* params) {
  const Ref<const CopyWork> work = TRY(work_of<CopyWork>(node));
  const auto* given = std::get_if<HIP_MEMCPY3D>(&work->as_given);
  return give(params, given ? *given : to_driver_params(work->copy));
}

WorkResult hipGraphAddMemsetNode(Call call, const hipMemsetParams* params) {
  TRY(require(params));
  TRY(require(params->dst));
  const auto [to, element, height, pitch, value, elements] = *params;
  if (height == 0) return invalid("a fill node has at least one row");
  if (element != 1 && element != 2 && element != 4) return invalid("an element has 1, 2 or 4 bytes, not {}", element);
  const size_t width = checked_product(elements, element).value_or(SIZE_MAX);
  const Place place = {to, height == 1 ? std::max(pitch, width) : pitch, height};
  return FillWork::make(call.device(), TRY(checked(Fill{place, {width, height}, value, element})), pitch);
}

hipMemsetParams params_of(const FillWork& work) {
  const auto [to, box, value, element] = work.fill;
  return {pointer_to(to.start()), element, box.height, work.given_pitch, value, box.width / element};
}

Status hipGraphMemsetNodeGetParams(Call, hipGraphNode_t node, hipMemsetParams* params) {
  return give(params, params_of(*TRY(work_of<FillWork>(node))));
}

WorkResult hipDrvGraphAddMemsetNode(Call call, const hipMemsetParams* params, hipCtx_t context) {
  TRY(check_context(context));
  return hipGraphAddMemsetNode(call, params);
}

}  // namespace coxa::api
