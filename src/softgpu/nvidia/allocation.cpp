#include "softgpu/nvidia/allocation.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/bits.h"

namespace coxa::nvidia {

using ptx::kPageBytes;

Result<std::shared_ptr<Allocation>> Allocation::make(Card& card, uint64_t size, uint64_t skew) {
  const InContext current(card.primary);
  const cu::AllocationProperties properties = {.location = {.device = card.device}};
  uint64_t handle = 0;
  size = align_up(skew + size, kPageBytes);
  TRY(check(cuda.cuMemCreate(&handle, size, &properties, 0), "allocate the card's memory"));
  return std::make_shared<Allocation>(card, handle, size, skew);
}

Result<std::shared_ptr<Allocation>> Allocation::adopt(Card& card, uint64_t size, uint64_t skew, int process,
                                                      int descriptor) {
  const int owner = syscall(SYS_pidfd_open, process, 0);
  const int copy = owner < 0 ? -1 : syscall(SYS_pidfd_getfd, owner, descriptor, 0);
  const int error = errno;
  if (owner >= 0) close(owner);
  if (copy < 0)
    return fail(EINVAL, "cannot share the card's memory with process {}, which needs the right to trace it: {}",
                process, std::strerror(error))
        .loud();
  const InContext current(card.primary);
  uint64_t handle = 0;
  const int result = cuda.cuMemImportFromShareableHandle(&handle, copy, cu::kDescriptorHandle);
  close(copy);
  TRY(check(result, "import the card's memory").loud());
  return std::make_shared<Allocation>(card, handle, align_up(skew + size, kPageBytes), skew);
}

Allocation::~Allocation() {
  if (descriptor_ >= 0) close(descriptor_);
  const InContext current(card.primary);
  cuda.cuMemRelease(handle_);
}

Status Allocation::map(const Window& window, uint64_t address, const Card& user) {
  const uint64_t first = address - skew;
  if (first % kPageBytes != 0 || !window.holds(first, size_))
    return fail(EINVAL,
                "the card's memory cannot be mapped at {:#x}: it needs a multiple of 2 MiB that was reserved with no "
                "address given",
                address)
        .loud();
  const InContext current(card.primary);
  if (!mappings_.contains(address))
    TRY(check(cuda.cuMemMap(first, size_, 0, handle_, 0), "map the card's memory").loud());
  ++mappings_[address];
  // The host's copies go through the card that holds it.
  const cu::AccessRights rights[] = {{.location = {.device = card.device}}, {.location = {.device = user.device}}};
  if (mappings_[address] > 1 && &user == &card) return {};
  Status granted =
      check(cuda.cuMemSetAccess(first, size_, rights, &user == &card ? 1 : 2), "grant access to the card's memory");
  if (!granted.ok()) unmap(address);
  return granted;
}

void Allocation::unmap(uint64_t address) {
  if (--mappings_.at(address) != 0) return;
  mappings_.erase(address);
  const InContext current(card.primary);
  cuda.cuMemUnmap(address - skew, size_);
}

Result<int> Allocation::descriptor() {
  const InContext current(card.primary);
  if (descriptor_ < 0)
    TRY(check(cuda.cuMemExportToShareableHandle(&descriptor_, handle_, cu::kDescriptorHandle, 0),
              "export the card's memory"));
  return int{descriptor_};
}

}  // namespace coxa::nvidia
