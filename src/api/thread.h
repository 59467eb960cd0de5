// What HIP keeps for each host thread.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "stream/stream.h"

namespace coxa::api {

// A launch's configuration, between <<<...>>> or hipConfigureCall and the launch itself.
struct PendingLaunch {
  dim3 grid, block;
  size_t shared_bytes;
  hipStream_t stream;
  std::vector<std::byte> arguments;
};

struct Thread {
  // The main thread's is never destroyed, since static destructors may call HIP.
  static Thread& current() { return self_ ? *self_ : create(); }
  Stream& own_stream(const Device& on);

  int device = 0;
  bool device_chosen = false;
  hipError_t last_error = hipSuccess;
  hipError_t last_result = hipSuccess;
  hipStreamCaptureMode capture_mode = hipStreamCaptureModeGlobal;
  std::vector<PendingLaunch> pending_launches;
  std::vector<hipCtx_t> contexts;

  // Recent answers to "which function is this stub or kernel, on this device". The handles are looked up on each use,
  // so an entry needs no invalidating.
  struct KnownKernel {
    const void* name = nullptr;
    const Device* device = nullptr;
    hipFunction_t function = nullptr;
  };
  std::array<KnownKernel, 512> known_kernels;

 private:
  static Thread& create();
  ~Thread();

  static constinit inline thread_local Thread* self_ = nullptr;
  std::map<int, Ref<Stream>> own_streams_;
};

}  // namespace coxa::api
