// The attributes of functions and kernels.
#include <cstdint>
#include <utility>

#include "api/context.h"
#include "base/quirks.h"
#include "library/library.h"

namespace coxa::api {
namespace {

Result<Ref<Function>> kernel_on(hipKernel_t kernel, int device, hipError_t if_stale) {
  const Ref<Kernel> found = TRY(resolve<Kernel>(kernel, "kernel", if_stale));
  return found->function(*TRY(device_at(device)));
}

Result<int> fixed_attribute(const Function& function, int attribute) {
  const KernelInfo& kernel = function.info;
  switch (attribute) {
    case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return kernel.max_threads;
    case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return kernel.shared_bytes;
    case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return kernel.private_bytes;
    case HIP_FUNC_ATTRIBUTE_NUM_REGS:
      return kernel.vector_registers;
    case HIP_FUNC_ATTRIBUTE_PTX_VERSION:
    case HIP_FUNC_ATTRIBUTE_BINARY_VERSION:
      return 10 * function.device.major + function.device.minor;
    case HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:  // constants are ordinary device memory here
    case HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA:
      return 0;
    default:
      return invalid("unknown attribute {}", attribute);
  }
}

Result<int> attribute_of(Function& function, int attribute) {
  if (Function::is_setting(attribute)) return function.setting(attribute).value();
  return fixed_attribute(function, attribute);
}

// The least and the greatest value that a setting takes.
Result<std::pair<int, int>> range_of(const Function& function, int attribute) {
  switch (attribute) {
    case hipFuncAttributeMaxDynamicSharedMemorySize:
      return std::pair(0, function.dynamic_shared_capacity());
    case hipFuncAttributePreferredSharedMemoryCarveout:
      return std::pair(-1, 100);
    case hipFuncAttributeRequiredClusterWidth:
    case hipFuncAttributeRequiredClusterHeight:
    case hipFuncAttributeRequiredClusterDepth:
      return std::pair(0, INT32_MAX);
    case hipFuncAttributeNonPortableClusterSizeAllowed:
      return std::pair(Function::Setting::kUnset + 1, INT32_MAX);
    case hipFuncAttributeClusterSchedulingPolicyPreference:
      return std::pair<int, int>(hipClusterSchedulingPolicyDefault, hipClusterSchedulingPolicyLoadBalancing);
    default:
      return invalid("attribute {} cannot be set", attribute);
  }
}

// A setting has two levels, and the kind of handle says which one is meant.
Status set(Function& function, const void* handle, int attribute, int value) {
  const auto [least, most] = TRY(range_of(function, attribute));
  if (value < least || value > most) return invalid("this attribute ranges from {} to {}", least, most);
  Function::Setting& setting = function.setting(attribute);
  (kind_of(handle) == HandleKind::kernel ? setting.of_kernel : setting.of_function) = value;
  return {};
}

Status prefer_cache(Function& function, const void* handle, hipFuncCache_t config) {
  TRY(check_cache_config(config));
  return set(function, handle, hipFuncAttributePreferredSharedMemoryCarveout,
             quirk::kCarveoutOfCachePreference[config]);
}

}  // namespace

Status hipGetFuncBySymbol(Call call, hipFunction_t* function, const void* kernel) {
  return give(function, TRY(call.function(kernel, call.device()))->handle);
}

Status hipFuncGetAttributes(Call call, hipFuncAttributes* attributes, const void* kernel) {
  TRY(require(attributes));
  const Ref<Function> function = TRY(call.function(kernel, call.device()));
  const auto get = [&](hipFunction_attribute attribute) { return *attribute_of(*function, attribute); };
  *attributes = {.binaryVersion = get(HIP_FUNC_ATTRIBUTE_BINARY_VERSION),
                 .localSizeBytes = function->info.private_bytes,
                 .maxDynamicSharedSizeBytes = get(HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
                 .maxThreadsPerBlock = get(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                 .numRegs = get(HIP_FUNC_ATTRIBUTE_NUM_REGS),
                 .preferredShmemCarveout = get(HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
                 .ptxVersion = get(HIP_FUNC_ATTRIBUTE_PTX_VERSION),
                 .sharedSizeBytes = function->info.shared_bytes};
  return {};
}

Status hipFuncGetAttribute(Call call, int* value, hipFunction_attribute attribute, hipFunction_t function) {
  TRY(require(value));
  if (!function) return fail(hipErrorInvalidHandle, "the function is null");
  return give(value, TRY(attribute_of(*TRY(call.function(function, call.device())), attribute)));
}

Status hipFuncSetAttribute(Call call, const void* kernel, hipFuncAttribute attribute, int value) {
  const Ref<Function> function = TRY(call.function(kernel, call.device()));
  if (quirk::kFuncAttributeMaxPasses && attribute == hipFuncAttributeMax) return {};
  return set(*function, kernel, attribute, value);
}

// AMD's caches and banks are fixed, so preferences change nothing in how a kernel runs.
Status hipFuncSetCacheConfig(Call call, const void* kernel, hipFuncCache_t config) {
  return prefer_cache(*TRY(call.function(kernel, call.device())), kernel, config);
}

Status hipFuncSetSharedMemConfig(Call call, const void* kernel, hipSharedMemConfig config) {
  TRY(call.function(kernel, call.device()));
  return check_bank_config(config);
}

Status hipKernelSetCacheConfig(Call, hipKernel_t kernel, hipFuncCache_t config, hipDevice_t device) {
  return prefer_cache(*TRY(kernel_on(kernel, device, hipErrorInvalidHandle)), kernel, config);
}

Status hipKernelGetAttribute(Call, int* value, hipFunction_attribute attribute, hipKernel_t kernel,
                             hipDevice_t device) {
  TRY(require(value));
  const Ref<Function> function = TRY(kernel_on(kernel, device, hipErrorInvalidHandle));
  if (Function::is_setting(attribute)) return give(value, function->setting(attribute).of_kernel.load());
  return give(value, TRY(fixed_attribute(*function, attribute)));
}

Status hipKernelSetAttribute(Call, hipFunction_attribute attribute, int value, hipKernel_t kernel, hipDevice_t device) {
  return set(*TRY(kernel_on(kernel, device, hipErrorInvalidValue)), kernel, attribute, value);
}

Status hipKernelSetAttributeForDevice(Call, hipKernel_t kernel, hipFuncAttribute attribute, int value, int device) {
  const hipError_t if_stale = kernel ? hipErrorInvalidDeviceFunction : hipErrorInvalidHandle;
  return set(*TRY(kernel_on(kernel, device, if_stale)), kernel, attribute, value);
}

}  // namespace coxa::api
