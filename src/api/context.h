// Each device's settings, and contexts, which are other names for a device.
#pragma once

#include "api/call.h"

namespace coxa::api {

struct Context : RefCounted {
  using Handle = hipCtx_t;
  static constexpr HandleKind kKind = HandleKind::context;

  Context(const Device& device, unsigned flags) : device(device), flags(flags) {}

  const Device& device;
  const unsigned flags;
};

struct DeviceSettings {
  explicit DeviceSettings(const Device& device) : primary(Handles<Context>::insert(make_ref<Context>(device, 0))) {}

  const hipCtx_t primary;
  std::atomic<int> primary_users = 0;
  std::atomic<unsigned> flags = hipDeviceScheduleAuto;
  std::atomic<hipFuncCache_t> cache = hipFuncCachePreferNone;
  std::atomic<hipSharedMemConfig> banks = hipSharedMemBankSizeFourByte;
};

// The top of the thread's stack if that is on its current device, and otherwise the device's primary context.
hipCtx_t current_context(Call call);

Status set_device_flags(const Device& device, unsigned flags);
Status reset_device(const Device& device);

Status check_cache_config(hipFuncCache_t config);
Status check_bank_config(hipSharedMemConfig config);

}  // namespace coxa::api
