#include "library/managed_variable.h"

#include <hip/hip_runtime_api.h>
#include <sys/mman.h>

#include <algorithm>

#include "memory/host_memory.h"

namespace coxa {

Result<Ref<ManagedVariable>> ManagedVariable::create(size_t size, SharedBytes initial_value) {
  size = std::max<size_t>(size, 1);
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return fail(hipErrorOutOfMemory, "no room for a managed variable of {} bytes", size);
  // Skipping zeros leaves the pages of a large, zeroed variable untouched.
  Bytes& value = initial_value.bytes;
  while (!value.empty() && value.back() == std::byte{0}) value = value.first(value.size() - 1);
  std::ranges::copy(value, static_cast<std::byte*>(pages));
  return Ref(new ManagedVariable(make_ref<Pages>(static_cast<std::byte*>(pages), size), std::move(initial_value)));
}

ManagedVariable::Pages::~Pages() { munmap(start, size); }

Status ManagedVariable::publish() {
  const std::scoped_lock lock(mutex_);
  if (!allocation_) allocation_ = TRY(adopt_managed(address(), size(), pages_));
  return {};
}

void ManagedVariable::retract() {
  const std::scoped_lock lock(mutex_);
  if (allocation_) forget(*allocation_);
}

void ManagedVariable::restore_initial_value() {
  std::fill(std::ranges::copy(initial_value_.bytes, pages_->start).out, pages_->start + size(), std::byte{0});
}

}  // namespace coxa
