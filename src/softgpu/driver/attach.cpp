// The library's exports: four that put the software GPU beneath ROCR, its checker and its counts.
#include <dlfcn.h>
#include <hsa/hsa.h>

#include <cerrno>

#include "base/log.h"
#include "base/rocm_library.h"
#include "base/settings.h"
#include "softgpu/check/checker.h"
#include "softgpu/cpu/engine.h"
#include "softgpu/device/counts.h"
#include "softgpu/driver/hooks.h"

namespace coxa::softgpu {
namespace {

using HsaInit = decltype(&hsa_init);

// A function of ROCR's, or null. It stays loaded from here on, since a fresh copy would not be redirected.
void* find_in_rocr(const char* name) {
  void* library = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  return library ? dlsym(library, name) : nullptr;
}

// Starts nothing: the driver comes to life when ROCR opens it. Doing this twice is harmless.
Status attach(const void* rocr, const void* client) {
  if (!settings().error.empty()) return {EINVAL, settings().error};
  if (const char* feature = cpu::missing_host_feature()) return {ENOTSUP, feature};
  if (!rocr) return {ENOENT, "The software GPU needs libhsa-runtime64.so.1 to be loaded first."};
  for (const std::span<const Redirection> hooks : {libc_hooks(), client_hooks(), libdrm_hooks()}) {
    TRY(redirect_imports_at(rocr, hooks));
  }
  TRY(redirect_imports_at(client, client_hooks()));
  return redirect_importers_of("hsa_init", client_hooks());
}

}  // namespace
}  // namespace coxa::softgpu

// For a client that opens ROCR by itself. Each address is one within that library.
extern "C" [[gnu::visibility("default")]] const char* coxa_gpu_attach_to(const void* rocr, const void* client) {
  thread_local std::string message;
  const coxa::Status status = coxa::softgpu::attach(rocr, client);
  message = status.message();
  return status.ok() ? nullptr : message.c_str();
}

// Call it once ROCR is loaded, before hsa_init. Returns null, or a message that lasts until this thread calls again.
extern "C" [[gnu::visibility("default")]] const char* coxa_gpu_attach() {
  return coxa_gpu_attach_to(coxa::softgpu::find_in_rocr("hsa_status_string"), nullptr);
}

// For `coxa run`: calls this hsa_init, after attaching to its ROCR where the runtime would.
extern "C" [[gnu::visibility("default")]] hsa_status_t coxa_gpu_start(coxa::softgpu::HsaInit init) {
  static const coxa::Result<bool> wanted = coxa::wants_software_gpu();
  coxa::Status status = wanted.status();
  if (status.ok() && *wanted) status = coxa::softgpu::attach(reinterpret_cast<const void*>(init), nullptr);
  if (status.ok()) return init();
  coxa::report("{}", status.message());
  return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

// Null unless `coxa check` has asked for it.
extern "C" [[gnu::visibility("default")]] coxa::Checker* coxa_gpu_checker() { return coxa::check::process_checker(); }

extern "C" [[gnu::visibility("default")]] void coxa_gpu_counts(coxa::GpuCounts* counts) {
  *counts = coxa::softgpu::read_counts();
}

// Under LD_PRELOAD, a client's call lands here and not in ROCR.
extern "C" [[gnu::visibility("default")]] hsa_status_t hsa_init() {
  if (coxa::settings().gpu_mode != coxa::GpuMode::hardware) {
    if (const char* error = coxa_gpu_attach()) {
      coxa::report("{}", error);
      return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
  }
  const auto real_init = reinterpret_cast<coxa::softgpu::HsaInit>(coxa::softgpu::find_in_rocr("hsa_init"));
  return real_init ? real_init() : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}
