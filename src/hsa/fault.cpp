#include "hsa/fault.h"

#include <cstdlib>

#include "base/log.h"
#include "base/settings.h"
#include "hsa/rocr.h"
#include "hsa/signal.h"

namespace coxa::hsa {
namespace {

hsa_status_t on_system_event(const hsa_amd_event_t* event, void*) {
  if (event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT &&
      event->memory_fault.fault_reason_mask & HSA_AMD_MEMORY_FAULT_IMPRECISE) {
    report_fault(fail(hipErrorIllegalAddress, "GPU fault, at an address that the driver cannot tell"));
  } else if (event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT) {
    const bool read_only = event->memory_fault.fault_reason_mask & HSA_AMD_MEMORY_FAULT_READ_ONLY;
    report_fault(fail(hipErrorIllegalAddress, "GPU memory fault at {:#x}, which is {}",
                      event->memory_fault.virtual_address, read_only ? "read-only" : "not mapped for the GPU"));
  } else if (event->event_type == HSA_AMD_GPU_HW_EXCEPTION_EVENT) {
    report_fault(fail(hipErrorLaunchFailure, "the GPU hung or met a hardware error, and was reset"));
  }
  return HSA_STATUS_SUCCESS;  // anything else makes ROCR abort
}

}  // namespace

Status watch_for_faults() {
  return check(hsa_amd_register_system_event_handler(on_system_event, nullptr), "watch for GPU faults");
}

void report_fault(const Status& failure) {
  static constinit std::atomic_flag reported;
  if (reported.test_and_set()) return;
  if (settings().abort_on_fault) {
    report("{}. Aborting, since HIP_SKIP_ABORT_ON_GPU_ERROR is 0.", failure.message());
    std::abort();
  }
  report("{}. Every later HIP call in this process fails.", failure.message());
  first_fault.store(new Status(failure), std::memory_order_release);
  Signal::wake_all_sleepers();
}

}  // namespace coxa::hsa
