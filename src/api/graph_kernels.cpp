// Kernel nodes.
#include <cstring>

#include "api/call.h"
#include "api/graph_nodes.h"

namespace coxa::api {
namespace {

using graph::KernelAttributes;
using graph::KernelWork;

// The program gets a copy of the arguments that is the node's alone, since programs edit it and then set it again.
// The pointers come first, and the values are aligned as the kernel's are.
void** lend_arguments(const NodeTarget& target, const Launch& launch) {
  const KernelInfo& kernel = launch.function->info;
  if (kernel.parameters.empty()) return nullptr;
  const size_t table_bytes = kernel.parameters.size() * sizeof(void*), alignment = launch.encoded_alignment();
  std::byte* space = target.graph->getter_space(target.node, table_bytes + alignment + kernel.parameter_bytes);
  auto* values = pointer_to<std::byte>(align_up(address_of(space + table_bytes), alignment));
  std::memcpy(values, launch.packed_arguments.data(), kernel.parameter_bytes);
  auto** table = reinterpret_cast<void**>(space);
  for (size_t index = 0; index < kernel.parameters.size(); ++index)
    table[index] = values + kernel.parameters[index].offset;
  return table;
}

Status check_window(const hipAccessPolicyWindow& window) {
  const auto hit = std::bit_cast<unsigned>(window.hitProp), miss = std::bit_cast<unsigned>(window.missProp);
  if (hit > hipAccessPropertyPersisting || miss > hipAccessPropertyStreaming) {
    return invalid("the window has an access property that it cannot have");
  }
  if (!(window.hitRatio >= 0 && window.hitRatio <= 1)) return invalid("a hit ratio is from 0 to 1");
  // No AMD GPU can set part of its cache aside, so the largest window is an empty one.
  if (window.num_bytes > 0) return invalid("the window is larger than the device allows");
  return {};
}

Status unknown_attribute(hipLaunchAttributeID attribute) {
  return invalid("kernel nodes have no attribute {}", std::bit_cast<int>(attribute));
}

Status change(KernelAttributes& attributes, hipLaunchAttributeID attribute, const hipLaunchAttributeValue& value) {
  switch (attribute) {
    case hipLaunchAttributeAccessPolicyWindow:
      TRY(check_window(value.accessPolicyWindow));
      return give(&attributes.window, value.accessPolicyWindow);
    case hipLaunchAttributeCooperative:
      return give(&attributes.cooperative, value.cooperative);
    case hipLaunchAttributePriority:
      if (value.priority < -1 || value.priority > 1) return invalid("a priority is from -1 to 1");
      return give(&attributes.priority, value.priority);
    case hipLaunchAttributeMemSyncDomain:
      return give(&attributes.domain, value.memSyncDomain);
    case hipLaunchAttributeMemSyncDomainMap:
      return give(&attributes.domain_map, value.memSyncDomainMap);
    case hipLaunchAttributeClusterDimension:
      return check_cluster(value);
    default:
      return unknown_attribute(attribute);
  }
}

}  // namespace

// A function brings its device with it. A host stub or a kernel handle means the current device, except in an
// executable, whose nodes cannot move.
WorkResult kernel_work(Call call, const hipKernelNodeParams* params, const NodeTarget* old) {
  TRY(require(params));
  if (!params->func) return fail(hipErrorInvalidDeviceFunction, "the node names no kernel");
  const Device* device = old && old->executable ? old->work->device : &call.device();
  if (kind_of(params->func) == HandleKind::function) device = &TRY(call.function(params->func, *device))->device;
  Launch launch = TRY(describe_launch(call, *device, params->func, params->gridDim, params->blockDim,
                                      params->sharedMemBytes, params->kernelParams, params->extra));
  TRY(launch.validate());
  return KernelWork::make(std::move(launch), old ? old->work->as<KernelWork>()->attributes : KernelAttributes());
}

Status hipGraphAddKernelNode(Call call, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* dependencies,
                             size_t dependencyCount, const hipKernelNodeParams* params) {
  return TRY(NewNode::at(node, graph, dependencies, dependencyCount)).add(kernel_work(call, params));
}

hipKernelNodeParams params_of(const KernelWork& work) {
  const Launch& launch = work.launch;
  const auto blocks = [&](int axis) { return launch.blocks[axis] + (launch.remainder[axis] != 0); };
  return {.blockDim = {launch.block[0], launch.block[1], launch.block[2]},
          .func = const_cast<void*>(launch.named_as),
          .gridDim = {blocks(0), blocks(1), blocks(2)},
          .sharedMemBytes = static_cast<unsigned>(launch.shared_bytes)};
}

Status hipGraphKernelNodeGetParams(Call, hipGraphNode_t node, hipKernelNodeParams* params) {
  TRY(require(params));
  const NodeTarget target = TRY(NodeTarget::at(node, KernelWork::kType));
  const KernelWork& work = *target.work->as<KernelWork>();
  *params = params_of(work);
  params->kernelParams = lend_arguments(target, work.launch);
  return {};
}

Status hipGraphKernelNodeSetParams(Call call, hipGraphNode_t node, const hipKernelNodeParams* params) {
  const NodeTarget target = TRY(NodeTarget::at(node, KernelWork::kType));
  return target.set(kernel_work(call, params, &target));
}

Status hipGraphExecKernelNodeSetParams(Call call, hipGraphExec_t exec, hipGraphNode_t node,
                                       const hipKernelNodeParams* params) {
  const NodeTarget target = TRY(NodeTarget::at(exec, node, KernelWork::kType));
  return target.set(kernel_work(call, params, &target));
}

Status hipGraphKernelNodeGetAttribute(Call, hipGraphNode_t node, hipLaunchAttributeID attribute,
                                      hipLaunchAttributeValue* value) {
  TRY(require(value));
  const KernelAttributes attributes = TRY(work_of<KernelWork>(node))->attributes;
  switch (attribute) {
    case hipLaunchAttributeAccessPolicyWindow:
      return give(&value->accessPolicyWindow, attributes.window);
    case hipLaunchAttributeCooperative:
      return give(&value->cooperative, attributes.cooperative);
    case hipLaunchAttributePriority:
      return give(&value->priority, attributes.priority);
    case hipLaunchAttributeMemSyncDomain:
      return give(&value->memSyncDomain, attributes.domain);
    case hipLaunchAttributeMemSyncDomainMap:
      return give(&value->memSyncDomainMap, attributes.domain_map);
    case hipLaunchAttributeClusterDimension:
      value->clusterDim = {1, 1, 1};
      return {};
    default:
      return unknown_attribute(attribute);
  }
}

Status hipGraphKernelNodeSetAttribute(Call, hipGraphNode_t node, hipLaunchAttributeID attribute,
                                      const hipLaunchAttributeValue* value) {
  TRY(require(value));
  const NodeTarget target = TRY(NodeTarget::at(node, KernelWork::kType));
  const KernelWork& old = *target.work->as<KernelWork>();
  KernelAttributes attributes = old.attributes;
  TRY(change(attributes, attribute, *value));
  return target.set(KernelWork::make(Launch(old.launch), attributes));
}

Status hipGraphKernelNodeCopyAttributes(Call, hipGraphNode_t src, hipGraphNode_t dst) {
  const NodeTarget target = TRY(NodeTarget::at(dst, KernelWork::kType));
  return target.set(
      KernelWork::make(Launch(target.work->as<KernelWork>()->launch), TRY(work_of<KernelWork>(src))->attributes));
}

}  // namespace coxa::api
