// Choosing, naming, configuring and resetting devices.
#include <algorithm>
#include <bit>
#include <cstdio>

#include "api/capture_rules.h"
#include "api/context.h"
#include "api/process.h"
#include "library/registry.h"
#include "memory/reset.h"
#include "stream/pooled_memory.h"
#include "stream/services/services.h"

namespace coxa::api {
namespace {

// Copies as much as fits, always with a terminator.
Status give_text(char* buffer, int capacity, std::string_view text) {
  TRY(require(buffer));
  if (capacity <= 0) return fail(hipErrorInvalidValue, "the buffer has no room");
  buffer[text.copy(buffer, capacity - 1)] = '\0';
  return {};
}

Status unknown_limit(hipLimit_t limit) {
  return fail(hipErrorUnsupportedLimit, "limit {} is not supported", static_cast<int>(limit));
}

}  // namespace

Status set_device_flags(const Device& device, unsigned flags) {
  TRY(check_flags(flags, hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax));
  const unsigned schedule = flags & hipDeviceScheduleMask;
  if (std::popcount(schedule) > 1) return fail(hipErrorInvalidValue, "the flags name several ways to wait");
  per_device<DeviceSettings>(device).flags = schedule;
  static_assert(hsa::Waiting(std::bit_width(unsigned{hipDeviceScheduleYield})) == hsa::Waiting::yield);
  Marker::set_waiting(device, hsa::Waiting(std::bit_width(schedule)));
  return {};
}

Status reset_device(const Device& device) {
  for (const Ref<Stream>& stream : Handles<Stream>::all()) {
    if (&stream->device() == &device && Handles<Stream>::erase(stream->handle)) close_stream(*stream);
  }
  TRY(synchronize_device(device));
  free_device_memory(device);
  TRY(reset_services(device));
  Registry::get().reset(device);
  for (const Ref<Library>& library : Handles<Library>::all()) library->reset(device);

  DeviceSettings& settings = per_device<DeviceSettings>(device);
  settings.cache = hipFuncCachePreferNone;
  settings.banks = hipSharedMemBankSizeFourByte;
  stack_limit(device) = kDefaultStackBytes;
  return set_device_flags(device, hipDeviceScheduleAuto);
}

Status check_cache_config(hipFuncCache_t config) {
  if (std::bit_cast<unsigned>(config) <= hipFuncCachePreferEqual) return {};
  return fail(hipErrorInvalidValue, "unknown cache preference");
}

Status check_bank_config(hipSharedMemConfig config) {
  if (std::bit_cast<unsigned>(config) <= hipSharedMemBankSizeEightByte) return {};
  return fail(hipErrorInvalidValue, "unknown bank size");
}

Status hipGetDeviceCount(Call, int* count) {
  TRY(give(count, 0));
  TRY(start_runtime());
  return give(count, hsa::devices().size());
}

Status hipGetDevice(Call call, int* device) { return give(device, call.thread.device); }

Status hipSetDevice(Call call, int device) {
  call.thread.device = TRY(device_at(device))->index;
  call.thread.device_chosen = true;
  return {};
}

Status hipSetValidDevices(Call call, int* devices, int count) {
  if (count == 0) return {};
  TRY(require(devices));
  if (static_cast<size_t>(count) > hsa::devices().size())
    return fail(hipErrorInvalidValue, "there are not {} devices", count);
  for (const int device : std::span(devices, count)) TRY(device_at(device));
  if (!call.thread.device_chosen) call.thread.device = devices[0];
  return {};
}

Status hipInitDevice(Call, int device, unsigned int deviceFlags, unsigned int flags) {
  const Device& chosen = *TRY(device_at(device));
  TRY(check_flags(flags, hipInitDeviceFlagsAreValid));
  return flags ? set_device_flags(chosen, deviceFlags) : Status();
}

Status hipDeviceGet(Call, hipDevice_t* device, int ordinal) {
  TRY(require(device));
  return give(device, TRY(device_at(ordinal))->index);
}

Status hipDeviceGetName(Call, char* name, int capacity, hipDevice_t device) {
  return give_text(name, capacity, TRY(device_at(device))->name);
}

Status hipDeviceGetUuid(Call, hipUUID* uuid, hipDevice_t device) {
  const Device& named = *TRY(device_at(device));
  TRY(give(uuid, hipUUID{}));
  named.uuid.copy(uuid->bytes, sizeof(uuid->bytes));
  return {};
}

// Only Windows gives adapters a LUID.
Status hipDeviceGetLuid(Call, char* luid, unsigned int* nodeMask, hipDevice_t device) {
  TRY(require(luid, nodeMask));
  TRY(device_at(device));
  return fail(hipErrorNotSupported, "devices have no LUID on Linux");
}

Status hipDeviceGetPCIBusId(Call, char* busId, int capacity, int device) {
  const Device& named = *TRY(device_at(device));
  const std::string text = coxa::format("{:04x}:{:02x}:{:02x}.{:x}", named.pci_domain, named.pci_bus(),
                                        named.pci_slot(), named.pci_location & 7);
  TRY(give_text(busId, capacity, text));
  return text.size() < static_cast<size_t>(capacity) ? Status() : fail(hipErrorInvalidValue, "the buffer is too short");
}

Status hipDeviceGetByPCIBusId(Call, int* device, const char* busId) {
  TRY(require(device, busId));
  unsigned domain = 0, bus = 0, slot = 0, function = 0;
  if (std::sscanf(busId, "%8x:%2x:%2x.%1x", &domain, &bus, &slot, &function) < 3) {
    domain = 0;
    if (std::sscanf(busId, "%2x:%2x.%1x", &bus, &slot, &function) < 3) {
      return fail(hipErrorInvalidValue, "{} is not a PCI address", in_quotes(busId));
    }
  }
  for (const Device& each : hsa::devices()) {
    if (each.pci_domain == domain && each.pci_location == (bus << 8 | slot << 3 | function))
      return give(device, each.index);
  }
  return fail(hipErrorInvalidValue, "no device is at {}", in_quotes(busId));
}

Status hipDeviceComputeCapability(Call, int* major, int* minor, hipDevice_t device) {
  const Device& named = *TRY(device_at(device));
  TRY(require(major, minor));
  *major = static_cast<int>(named.major);
  return give(minor, named.minor);
}

Status hipDeviceTotalMem(Call, size_t* bytes, hipDevice_t device) {
  return give(bytes, TRY(device_at(device))->memory_bytes);
}

Status hipGetDeviceFlags(Call call, unsigned int* flags) {
  const Ref<Context> context = Handles<Context>::find(current_context(call));
  const unsigned others = context ? context->flags & ~hipDeviceScheduleMask : 0;
  return give(flags, per_device<DeviceSettings>(call.device()).flags | others);
}

Status hipSetDeviceFlags(Call call, unsigned int flags) { return set_device_flags(call.device(), flags); }

Status hipDeviceGetLimit(Call call, size_t* value, hipLimit_t limit) {
  TRY(require(value));
  const ServiceLimits& services = per_device<ServiceLimits>(call.device());
  if (limit == hipLimitStackSize) return give(value, stack_limit(call.device()).load());
  if (limit == hipLimitMallocHeapSize) return give(value, services.heap_bytes.load());
  if (limit == hipLimitPrintfFifoSize) return give(value, services.printf_bytes.load());
  return unknown_limit(limit);
}

Status hipDeviceSetLimit(Call call, hipLimit_t limit, size_t value) {
  if (std::bit_cast<int>(limit) >= hipLimitRange) return fail(hipErrorInvalidValue, "this is not a hipLimit_t");
  const bool is_stack = limit == hipLimitStackSize;
  if (!is_stack && limit != hipLimitMallocHeapSize && limit != hipLimitPrintfFifoSize) return unknown_limit(limit);
  if (const size_t most = is_stack ? kMaxStackBytes : call.device().memory_bytes; value > most) {
    return fail(hipErrorInvalidValue, "this limit can be at most {} bytes", most);
  }
  ServiceLimits& services = per_device<ServiceLimits>(call.device());
  if (is_stack) {
    stack_limit(call.device()) = value;
  } else {
    (limit == hipLimitMallocHeapSize ? services.heap_bytes : services.printf_bytes) = value;
  }
  return {};
}

Status hipDeviceGetCacheConfig(Call call, hipFuncCache_t* config) {
  return give(config, per_device<DeviceSettings>(call.device()).cache.load());
}

Status hipDeviceSetCacheConfig(Call call, hipFuncCache_t config) {
  TRY(check_cache_config(config));
  per_device<DeviceSettings>(call.device()).cache = config;
  return {};
}

Status hipDeviceGetSharedMemConfig(Call call, hipSharedMemConfig* config) {
  return give(config, per_device<DeviceSettings>(call.device()).banks.load());
}

Status hipDeviceSetSharedMemConfig(Call call, hipSharedMemConfig config) {
  TRY(check_bank_config(config));
  per_device<DeviceSettings>(call.device()).banks = std::max(config, hipSharedMemBankSizeFourByte);
  return {};
}

Status hipDeviceSynchronize(Call call) {
  TRY(check_not_captured(call.device()));
  return settling_pools(synchronize_device(call.device()));
}

Status hipDeviceReset(Call call) { return reset_device(call.device()); }

// Other PCIe devices' writes, like the host's, reach device memory through the host data path, which has a cache.
Status hipDeviceFlushGPUDirectRDMAWrites(Call call, hipFlushGPUDirectRDMAWritesTarget target,
                                         hipFlushGPUDirectRDMAWritesScope scope) {
  if (std::bit_cast<int>(target) != hipFlushGPUDirectRDMAWritesTargetCurrentDevice ||
      (scope != hipFlushGPUDirectRDMAWritesToOwner && scope != hipFlushGPUDirectRDMAWritesToAllDevices)) {
    return fail(hipErrorInvalidValue, "unknown target or scope");
  }
  if (volatile uint32_t* flush = call.device().host_path_flush[0]) {
    *flush = 1;
    [[maybe_unused]] const uint32_t posted = *flush;
  }
  return {};
}

}  // namespace coxa::api
