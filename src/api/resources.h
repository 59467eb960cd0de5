// A device's compute units as HIP hands them around: in resources, in descriptors made from those, and in contexts.
#pragma once

#include "api/call.h"
#include "stream/execution_context.h"

namespace coxa::api {

// HIP has no call that destroys one, so there is only one for each set of units, and it lasts.
struct ResourceDescriptor : RefCounted {
  using Handle = hipDevResourceDesc_t;
  static constexpr HandleKind kKind = HandleKind::resource_descriptor;

  ResourceDescriptor(const Device& device, const UnitSet& units) : device(device), units(units) {}

  const Device& device;
  const UnitSet units;
};

inline Result<Ref<ExecutionContext>> context_of(hipExecutionCtx_t handle) {
  return resolve<ExecutionContext>(handle, "execution context", hipErrorInvalidValue);
}

// Checks the arguments of a call that asks for a resource, and answers it.
Status give_resource(hipDevResource* resource, hipDevResourceType type, const Device& device, const UnitSet& units);

}  // namespace coxa::api
