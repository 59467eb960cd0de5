// A device's limits on stacks, the heap, printf's buffer, scratch and the cache.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>

#include "api/context.h"
#include "stream/state.h"

namespace coxa::api {
namespace {

Result<std::atomic<size_t>*> changeable(const Device& device, int limit) {
  StreamState& state = device.state<StreamState>();
  if (limit == hipLimitStackSize) return &state.stack_bytes;
  if (limit == hipLimitMallocHeapSize) return &state.heap_bytes;
  if (limit == hipLimitPrintfFifoSize) return &state.printf_bytes;
  if (limit == hipExtLimitScratchCurrent) return &state_of(device).scratch_bytes;
  if (limit >= hipLimitRange) return invalid("{} is not a hipLimit_t", limit);
  return fail(hipErrorUnsupportedLimit, "limit {} is not supported by this call", limit);
}

size_t ceiling(const Device& device, int limit) {
  if (limit == hipExtLimitScratchCurrent) return std::max(device.memory_bytes, state_of(device).initial_scratch_bytes);
  return limit == hipLimitStackSize ? kMaxStackBytes : device.memory_bytes;
}

}  // namespace

Status hipDeviceGetLimit(Call call, size_t* value, hipLimit_t limit) {
  TRY(require(value));
  const int code = std::bit_cast<int>(limit);
  if (code == hipExtLimitScratchMin || code == hipLimitPersistingL2CacheSize) return give(value, 0);
  if (code == hipExtLimitScratchMax) return give(value, ceiling(call.device(), hipExtLimitScratchCurrent));
  return give(value, TRY(changeable(call.device(), code))->load());
}

Status hipDeviceSetLimit(Call call, hipLimit_t limit, size_t value) {
  const int code = std::bit_cast<int>(limit);
  if (code == hipLimitPersistingL2CacheSize) return value == 0 ? Status() : invalid("no cache can be set aside");
  std::atomic<size_t>* changed = TRY(changeable(call.device(), code));
  if (const size_t most = ceiling(call.device(), code); value > most) {
    return invalid("this limit can be at most {} bytes", most);
  }
  *changed = value;
  if (code == hipExtLimitScratchCurrent) hsa::keep_scratch(call.device(), value);
  return {};
}

}  // namespace coxa::api
