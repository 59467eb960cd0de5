// The calls that clang's generated host code makes. None of them starts the runtime.
#include <link.h>

#include <algorithm>

#include "api/call.h"
#include "api/process.h"
#include "base/log.h"
#include "library/registry.h"

namespace coxa::api {
namespace {

Registry::Unit& unit_of(void* binary) { return *static_cast<Registry::Unit*>(binary); }

bool is_in_main_program(const void* address) {
  const auto look_at_first = [](dl_phdr_info* program, size_t, void* wanted) {
    const bool found = std::any_of(program->dlpi_phdr, program->dlpi_phdr + program->dlpi_phnum, [&](const auto& part) {
      return part.p_type == PT_LOAD && address_of(wanted) - program->dlpi_addr - part.p_vaddr < part.p_memsz;
    });
    return found ? 1 : -1;
  };
  return dl_iterate_phdr(look_at_first, const_cast<void*>(address)) == 1;
}

}  // namespace

void** __hipRegisterFatBinary(Call, const void* wrapper) {
  return reinterpret_cast<void**>(Registry::get().add_unit(unwrap_fat_binary(wrapper)));
}

// This runs before the destructors of the same file's objects. The main program's code never goes away, so it stays
// registered for them.
void __hipUnregisterFatBinary(Call, void** binary) {
  if (!binary || is_late_child() || is_in_main_program(unit_of(binary).bundle)) return;
  Registry::get().remove_unit(&unit_of(binary));
}

void __hipRegisterFunction(Call, void** binary, const void* stub, char*, const char* name, unsigned int, void*, void*,
                           dim3*, dim3*, int*) {
  Registry::get().add_kernel(unit_of(binary), stub, name);
}

void __hipRegisterVar(Call, void** binary, void* symbol, char*, char* name, int, size_t, int, int) {
  Registry::get().add_variable(unit_of(binary), symbol, name);
}

void __hipRegisterManagedVar(Call, void* binary, void** pointer, void* initialValue, const char* name, size_t bytes,
                             unsigned int) {
  const Status added =
      Registry::get().add_managed(unit_of(binary), pointer, name, {static_cast<std::byte*>(initialValue), bytes});
  if (!added.ok()) report("managed variable {}: {}", demangle(name), added.message());
}

Status __hipPushCallConfiguration(Call call, dim3 grid, dim3 block, size_t sharedBytes, hipStream_t stream) {
  call.thread.pending_launches.push_back({grid, block, sharedBytes, stream});
  return {};
}

Status __hipPopCallConfiguration(Call call, dim3* grid, dim3* block, size_t* sharedBytes, hipStream_t* stream) {
  std::vector<PendingLaunch>& pending = call.thread.pending_launches;
  TRY(require(grid, block, sharedBytes, stream));
  if (pending.empty()) {
    // The stub goes on to launch regardless, so give it a grid that is refused.
    *grid = *block = dim3(0);
    *sharedBytes = 0;
    *stream = nullptr;
    return hipErrorMissingConfiguration;
  }
  const PendingLaunch& top = pending.back();
  std::tie(*grid, *block, *sharedBytes, *stream) = std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  pending.pop_back();
  return {};
}

}  // namespace coxa::api
