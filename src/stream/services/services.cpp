#include "stream/services/services.h"

#include "stream/services/heap.h"
#include "stream/services/hostcall.h"
#include "stream/services/printf_buffer.h"

namespace coxa {

Result<uint64_t> service_address(Hidden kind, const Function& function) {
  if (kind == Hidden::heap) return per_device<DeviceHeap>(function.device).books_address();
  if (kind == Hidden::printf_buffer) return per_device<PrintfBuffer>(function.device).address();
  if (!function.device.host_atomics) {
    return fail(hipErrorIllegalState,
                "kernel {} uses printf, assert or malloc, which need PCIe atomics, and the link to device {} has none. "
                "For printf, compile with -mprintf-kind=buffered",
                demangle(function.info.name), function.device.index)
        .loud();
  }
  return hostcall_buffer(function.device);
}

Status reset_services(const Device& device) { return per_device<DeviceHeap>(device).reset(); }

}  // namespace coxa
