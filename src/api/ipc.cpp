// Handles of memory and events for other processes.
#include "memory/ipc.h"

#include <bit>

#include "api/allocation.h"
#include "api/context.h"
#include "stream/shared_event.h"

namespace coxa::api {

// An interior pointer names its whole allocation, as in CUDA.
Status hipIpcGetMemHandle(Call, hipIpcMemHandle_t* handle, void* pointer) {
  TRY(require(handle));
  const Ref<Allocation> allocation = TRY(allocation_around(pointer));
  if (allocation->kind != MemoryKind::device) return invalid("{} did not come from hipMalloc", pointer);
  return give(handle, std::bit_cast<hipIpcMemHandle_t>(TRY(export_memory(*allocation))));
}

Status hipIpcOpenMemHandle(Call call, void** pointer, hipIpcMemHandle_t handle, unsigned int flags) {
  TRY(require(pointer));
  TRY(check_flags(flags, hipIpcMemLazyEnablePeerAccess));
  const auto exported = std::bit_cast<ExportedMemory>(handle);
  if (exported.is_from_this_process()) return fail(hipErrorInvalidContext, "a process cannot open its own memory");
  return give(pointer, pointer_to(TRY(open_memory(call.device(), exported, current_context(call)))));
}

Status hipIpcCloseMemHandle(Call, void* pointer) {
  const Ref<Allocation> allocation = TRY(allocation_at(pointer));
  if (allocation->kind != MemoryKind::imported) {
    return invalid("{} did not come from hipIpcOpenMemHandle", pointer);
  }
  TRY(wait_for_users(*allocation));
  return check_freed(close_memory(*allocation));
}

Status hipIpcGetEventHandle(Call, hipIpcEventHandle_t* handle, hipEvent_t event) {
  TRY(require(handle, event));
  const Ref<Event> exported = TRY(event_of(event));
  if (!(exported->flags & hipEventInterprocess)) {
    return fail(hipErrorInvalidHandle, "the event was not created with hipEventInterprocess");
  }
  static_assert(sizeof(SharedEvent::Name) <= sizeof(*handle));
  *handle = {};
  std::memcpy(handle, &static_cast<const SharedEvent&>(*exported).name(), sizeof(SharedEvent::Name));
  return {};
}

Status hipIpcOpenEventHandle(Call call, hipEvent_t* event, hipIpcEventHandle_t handle) {
  TRY(require(event));
  SharedEvent::Name name = {};
  std::memcpy(&name, &handle, sizeof(name));
  const Ref<Event> opened = TRY(SharedEvent::open(call.device(), name));
  *event = opened->handle = Handles<Event>::insert(opened);
  return {};
}

}  // namespace coxa::api
