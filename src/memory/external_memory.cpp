#include "memory/external_memory.h"

#include "base/bits.h"
#include "hsa/device_memory.h"
#include "hsa/virtual_memory.h"
#include "memory/address_map.h"
#include "memory/attached_buffer.h"

namespace coxa {

Result<ExternalMemory::Handle> ExternalMemory::import(const Device& device, int descriptor, size_t size) {
  const int copy = TRY(hsa::duplicate(descriptor));
  const auto memory = make_ref<ExternalMemory>(device, hsa::own_descriptor(copy, size));
  TRY(memory->attach());
  return memory->handle = Handles<ExternalMemory>::insert(memory);
}

Status ExternalMemory::attach() {
  const Device* user = sole_user(device);
  Owned buffer = TRY(hsa::attach_dma_buf(static_cast<int>(file_.handle()), user));
  if (buffer.size() < file_.size()) return invalid("the memory has {} bytes, not {}", buffer.size(), file_.size());
  const uint64_t address = buffer.address();
  attachments_.push_back({address, make_ref<AttachedBuffer>(user, std::move(buffer))});
  return {};
}

Result<uint64_t> ExternalMemory::map(uint64_t offset, size_t size) {
  if (size == 0 || !fits(offset, size, file_.size())) {
    return invalid("{} bytes from {} are not within the memory's {}", size, offset, file_.size());
  }
  const auto list_in = [&](const Attachment& attachment) {
    return static_cast<bool>(AddressMap::insert({.address = attachment.address + offset,
                                                 .size = size,
                                                 .kind = MemoryKind::external,
                                                 .device = &device,
                                                 .backing = attachment.backing}));
  };
  const std::scoped_lock lock(mutex_);
  for (const Attachment& attachment : attachments_) {
    if (list_in(attachment)) return attachment.address + offset;
  }
  TRY(attach());
  if (!list_in(attachments_.back())) return stale_registration();
  return attachments_.back().address + offset;
}

}  // namespace coxa
