// The calls that clang's generated host code makes. None of them starts the runtime.
#include <unistd.h>

#include "api/call.h"
#include "api/process.h"
#include "base/log.h"
#include "library/registry.h"

namespace coxa::api {
namespace {

constinit std::atomic<bool> exiting = false;

// exit() destroys the main thread's thread_local objects before it runs any handler or static destructor.
void watch_for_exit() {
  struct Watcher {
    ~Watcher() { exiting = true; }
  };
  if (gettid() != getpid()) return;
  thread_local const Watcher watcher;
}

Registry::Unit& unit_of(void* binary) { return *static_cast<Registry::Unit*>(binary); }

}  // namespace

void** __hipRegisterFatBinary(Call, const void* wrapper) {
  watch_for_exit();
  return reinterpret_cast<void**>(Registry::get().add_unit(unwrap_fat_binary(wrapper)));
}

// Clang calls this before the file's static destructors, which may still use its kernels. At exit, they stay.
void __hipUnregisterFatBinary(Call, void** binary) {
  if (binary && !exiting && !is_late_child()) Registry::get().remove_unit(reinterpret_cast<Registry::Unit*>(binary));
}

void __hipRegisterFunction(Call, void** binary, const void* stub, char*, const char* name, unsigned int, void*, void*,
                           dim3*, dim3*, int*) {
  Registry::get().add_kernel(unit_of(binary), stub, name);
}

void __hipRegisterVar(Call, void** binary, void* symbol, char*, char* name, int, size_t, int, int) {
  Registry::get().add_variable(unit_of(binary), symbol, name);
}

void __hipRegisterTexture(Call, void** binary, void* symbol, char*, char* name, int, int, int) {
  Registry::get().add_variable(unit_of(binary), symbol, name);
}

void __hipRegisterSurface(Call, void** binary, void* symbol, char*, char* name, int, int) {
  Registry::get().add_variable(unit_of(binary), symbol, name);
}

void __hipRegisterManagedVar(Call, void* binary, void** pointer, void* initialValue, const char* name, size_t bytes,
                             unsigned int) {
  const Status added =
      Registry::get().add_managed(unit_of(binary), pointer, name, {static_cast<std::byte*>(initialValue), bytes});
  if (!added.ok()) report("managed variable {}: {}", demangle(name), added.message());
}

// Some builds of AMD's runtime hold HIP's headers precompiled. The others answer as this does.
void __hipGetPCH(Call, const char** header, unsigned int* bytes) {
  if (header) *header = nullptr;
  if (bytes) *bytes = 0;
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
