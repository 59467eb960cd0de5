#include "softgpu/nvidia/cuda.h"

#include <dlfcn.h>

#include <cerrno>
#include <cstdlib>

#include "base/imports.h"

namespace coxa::nvidia {

Cuda cuda;

Status open_cuda() {
  constexpr int kOldestDriver = 11080;  // the first that takes PTX 7.8
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) return fail(ENODEV, "there is no NVIDIA driver: {}", dlerror());

  const char* missing = nullptr;
#define COXA_FIND(name, ...)                                                \
  cuda.name = reinterpret_cast<decltype(cuda.name)>(dlsym(library, #name)); \
  missing = cuda.name ? missing : #name;
  COXA_CUDA_FUNCTIONS(COXA_FIND)
#undef COXA_FIND
  int version = 0;
  if (cuda.cuDriverGetVersion) cuda.cuDriverGetVersion(&version);
  if (version < kOldestDriver)
    return fail(ENODEV, "the NVIDIA driver is for CUDA {}.{}, and 11.8 is the oldest that will do", version / 1000,
                version % 1000 / 10);
  if (missing) return fail(ENODEV, "the NVIDIA driver's library has no {}", missing);

  // The driver would shut down before the program's static destructors, which may still use the GPU.
  static const Redirection kNoExitHandlers[] = {{"__cxa_atexit", +[](void (*)(void*), void*, void*) { return 0; }}};
  TRY(redirect_imports_at(reinterpret_cast<const void*>(cuda.cuInit), kNoExitHandlers));
  // With fewer connections, a stream whose kernel waits can hold up the one that it waits for.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  const int result = cuda.cuInit(0);
  return result == cu::kNoDevice ? fail(ENODEV, "the NVIDIA driver finds no card") : check(result, "start");
}

Status check(int result, std::string_view doing) {
  if (result == cu::kSuccess) return {};
  const char* text = nullptr;
  cuda.cuGetErrorString(result, &text);
  return fail(result == cu::kOutOfMemory ? ENOMEM : EIO, "CUDA cannot {}: {} ({})", doing,
              text ? text : "unknown error", result);
}

}  // namespace coxa::nvidia
