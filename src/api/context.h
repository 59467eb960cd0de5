// Each device's settings, and contexts, which are other names for a device.
#pragma once

#include "api/call.h"
#include "hsa/device_memory.h"

namespace coxa::api {

struct Context : RefCounted {
  using Handle = hipCtx_t;
  static constexpr HandleKind kKind = HandleKind::context;

  Context(const Device& device, unsigned flags) : device(device), flags(flags) {}

  const Device& device;
  const unsigned flags;
};

// A device's properties, and its attributes by hipDeviceAttribute_t.
struct Description {
  explicit Description(const Device& device);

  const hipDeviceProp_t properties;
  std::unordered_map<int, int> attributes;
};

struct ApiState final : DeviceState {
  static constexpr Layer kLayer = Layer::api;

  explicit ApiState(const Device& device) : DeviceState(device) {}
  Status reset() override;

  const Description description{device};
  const hipCtx_t primary = Handles<Context>::insert(make_ref<Context>(device, 0));
  std::atomic<int> primary_users = 0;
  std::atomic<unsigned> flags = hipDeviceScheduleAuto;
  std::atomic<hipFuncCache_t> cache = hipFuncCachePreferNone;
  const size_t initial_scratch_bytes = hsa::kept_scratch(device);
  std::atomic<size_t> scratch_bytes = initial_scratch_bytes;
};

inline ApiState& state_of(const Device& device) { return device.state<ApiState>(); }

// The top of the thread's stack if that is on its current device, and otherwise the device's primary context.
hipCtx_t current_context(Call call);

Status set_device_flags(const Device& device, unsigned flags);

Status check_cache_config(hipFuncCache_t config);
Status check_bank_config(hipSharedMemConfig config);

}  // namespace coxa::api
