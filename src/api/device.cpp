// Choosing, naming, configuring and resetting devices.
#include <algorithm>
#include <bit>
#include <cstdio>

#include "api/context.h"
#include "api/process.h"
#include "graph/capture_gate.h"
#include "stream/pooled_memory.h"
#include "stream/state.h"

namespace coxa::api {
namespace {

// Copies as much as fits, always with a terminator.
Status give_text(char* buffer, int capacity, std::string_view text) {
  TRY(require(buffer));
  if (capacity <= 0) return invalid("the buffer has no room");
  buffer[text.copy(buffer, capacity - 1)] = '\0';
  return {};
}

}  // namespace

Status set_device_flags(const Device& device, unsigned flags) {
  TRY(check_flags(flags, hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax));
  const unsigned schedule = flags & hipDeviceScheduleMask;
  if (std::popcount(schedule) > 1) return invalid("the flags name several ways to wait");
  state_of(device).flags = schedule;
  static_assert(hsa::Waiting(std::bit_width(unsigned{hipDeviceScheduleYield})) == hsa::Waiting::yield);
  device.state<StreamState>().markers.waiting = hsa::Waiting(std::bit_width(schedule));
  return {};
}

Status ApiState::reset() {
  cache = hipFuncCachePreferNone;
  if (scratch_bytes.exchange(initial_scratch_bytes) != initial_scratch_bytes) {
    hsa::keep_scratch(device, initial_scratch_bytes);
  }
  return set_device_flags(device, hipDeviceScheduleAuto);
}

Status check_cache_config(hipFuncCache_t config) {
  if (std::bit_cast<unsigned>(config) <= hipFuncCachePreferEqual) return {};
  return invalid("unknown cache preference");
}

Status check_bank_config(hipSharedMemConfig config) {
  if (std::bit_cast<unsigned>(config) <= hipSharedMemBankSizeEightByte) return {};
  return invalid("unknown bank size");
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
  if (static_cast<size_t>(count) > hsa::devices().size()) return invalid("there are not {} devices", count);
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
  return text.size() < static_cast<size_t>(capacity) ? Status() : invalid("the buffer is too short");
}

Status hipDeviceGetByPCIBusId(Call, int* device, const char* busId) {
  TRY(require(device, busId));
  unsigned domain = 0, bus = 0, slot = 0, function = 0;
  if (std::sscanf(busId, "%8x:%2x:%2x.%1x", &domain, &bus, &slot, &function) < 3) {
    domain = 0;
    if (std::sscanf(busId, "%2x:%2x.%1x", &bus, &slot, &function) < 3) {
      return invalid("{} is not a PCI address", in_quotes(busId));
    }
  }
  for (const Device& each : hsa::devices()) {
    if (each.pci_domain == domain && each.pci_location == (bus << 8 | slot << 3 | function))
      return give(device, each.index);
  }
  return invalid("no device is at {}", in_quotes(busId));
}

Status hipDeviceComputeCapability(Call, int* major, int* minor, hipDevice_t device) {
  const Device& named = *TRY(device_at(device));
  TRY(require(major, minor));
  *major = static_cast<int>(named.major);
  return give(minor, named.minor);
}

Status hipDeviceGetExecAffinitySupport(Call, int* supported, hipExecAffinityType type, hipDevice_t device) {
  const bool has_pairs = TRY(device_at(device))->unit_width == 2;
  switch (std::bit_cast<int>(type)) {
    case hipExecAffinityTypeCUCount:
      return give(supported, true);
    case hipExtExecAffinityTypeGranularityCU:
      return give(supported, !has_pairs);
    case hipExtExecAffinityTypeGranularityWGP:
      return give(supported, has_pairs);
    default:
      return invalid("unknown type of affinity");
  }
}

Status hipDeviceTotalMem(Call, size_t* bytes, hipDevice_t device) {
  return give(bytes, TRY(device_at(device))->memory_bytes);
}

Status hipGetDeviceFlags(Call call, unsigned int* flags) {
  const Ref<Context> context = Handles<Context>::find(current_context(call));
  const unsigned others = context ? context->flags & ~hipDeviceScheduleMask : 0;
  return give(flags, state_of(call.device()).flags | others);
}

Status hipSetDeviceFlags(Call call, unsigned int flags) { return set_device_flags(call.device(), flags); }

Status hipDeviceGetCacheConfig(Call call, hipFuncCache_t* config) {
  return give(config, state_of(call.device()).cache.load());
}

Status hipDeviceSetCacheConfig(Call call, hipFuncCache_t config) {
  TRY(check_cache_config(config));
  state_of(call.device()).cache = config;
  return {};
}

Status hipDeviceGetSharedMemConfig(Call, hipSharedMemConfig* config) {
  return give(config, hipSharedMemBankSizeFourByte);
}

Status hipDeviceSetSharedMemConfig(Call, hipSharedMemConfig config) { return check_bank_config(config); }

Status hipDeviceSynchronize(Call call) {
  TRY(graph::check_may_wait(call.device()));
  return shrinking_pools(synchronize_device(call.device()));
}

Status hipDeviceReset(Call call) { return call.device().reset(); }

// Other PCIe devices' writes, like the host's, reach device memory through the host data path, which has a cache.
Status hipDeviceFlushGPUDirectRDMAWrites(Call call, hipFlushGPUDirectRDMAWritesTarget target,
                                         hipFlushGPUDirectRDMAWritesScope scope) {
  if (std::bit_cast<int>(target) != hipFlushGPUDirectRDMAWritesTargetCurrentDevice ||
      (scope != hipFlushGPUDirectRDMAWritesToOwner && scope != hipFlushGPUDirectRDMAWritesToAllDevices)) {
    return invalid("unknown target or scope");
  }
  if (volatile uint32_t* flush = call.device().host_path_flush[0]) {
    *flush = 1;
    [[maybe_unused]] const uint32_t posted = *flush;
  }
  return {};
}

}  // namespace coxa::api
