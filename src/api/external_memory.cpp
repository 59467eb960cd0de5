// Memory that belongs to another API.
#include "memory/external_memory.h"

#include <bit>

#include "api/call.h"
#include "base/bits.h"

namespace coxa::api {

Status hipImportExternalMemory(Call call, hipExternalMemory_t* memory, const hipExternalMemoryHandleDesc* desc) {
  TRY(require(memory, desc));
  TRY(check_flags(desc->flags, hipExternalMemoryDedicated));
  const int type = std::bit_cast<int>(desc->type);
  if (type < hipExternalMemoryHandleTypeOpaqueFd || type > hipExternalMemoryHandleTypeNvSciBuf) {
    return invalid("unknown handle type {}", type);
  }
  if (desc->size == 0) return invalid("the memory is empty");
  if (type != hipExternalMemoryHandleTypeOpaqueFd) {
    return fail(hipErrorNotSupported, "external memory is imported by a file descriptor");
  }
  return give(memory, TRY(ExternalMemory::import(call.device(), desc->handle.fd, desc->size)));
}

Status hipExternalMemoryGetMappedBuffer(Call, void** pointer, hipExternalMemory_t memory,
                                        const hipExternalMemoryBufferDesc* desc) {
  TRY(require(pointer, desc));
  TRY(check_flags(desc->flags, 0));
  const Ref<ExternalMemory> imported = TRY(resolve<ExternalMemory>(memory, "external memory", hipErrorInvalidValue));
  return give(pointer, pointer_to(TRY(imported->map(desc->offset, desc->size))));
}

Status hipDestroyExternalMemory(Call, hipExternalMemory_t memory) {
  return Handles<ExternalMemory>::erase(memory) ? Status() : invalid("{} is not a live external memory", memory);
}

}  // namespace coxa::api
