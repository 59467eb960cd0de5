// The part of CUDA's driver API that the engine uses. The library is opened at run time, so no toolkit is needed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/result.h"

namespace coxa::nvidia {

// Every handle of the driver's is a pointer, and every result an int.
using Handle = void*;

namespace cu {

enum Error : int { kSuccess = 0, kOutOfMemory = 2, kNoDevice = 100, kNotReady = 600 };
enum DeviceAttribute : int { kMultiprocessors = 16, kMajor = 75, kMinor = 76, kHasVirtualMemory = 102 };
enum FunctionAttribute : int { kLocalBytes = 3, kMostDynamicSharedBytes = 8 };
enum LinkOption : int { kMostRegisters = 0, kErrorLog = 5, kErrorLogBytes = 6 };
enum HostFlags : unsigned { kPortable = 1, kMapped = 2, kReadOnly = 8 };

constexpr int kStackLimit = 0;
constexpr int kPtxInput = 1;
constexpr unsigned kNonBlockingStream = 1;
constexpr int kDescriptorHandle = 1;

struct Location {
  int type = 1;  // a device
  int device;
};

struct AllocationProperties {
  int type = 1;  // pinned
  int handle_types = kDescriptorHandle;
  Location location;
  void* unused = nullptr;
  uint64_t flags = 0;
};

struct AccessRights {
  Location location;
  int flags = 3;  // read and write
};

struct Copy2d {
  enum Memory : int { host = 1, device = 2 };
  struct Side {
    size_t x = 0, y = 0;
    Memory memory;
    uint64_t on_host, on_device;
    Handle array = nullptr;
    size_t pitch;
  };

  Side from, to;
  size_t width, height;
};
static_assert(sizeof(AllocationProperties) == 32 && sizeof(AccessRights) == 12 && sizeof(Copy2d) == 128);

}  // namespace cu

// The symbol, which says which version is meant, and the parameters.
#define COXA_CUDA_FUNCTIONS(F)                                                                                       \
  F(cuInit, unsigned)                                                                                                \
  F(cuDriverGetVersion, int*)                                                                                        \
  F(cuGetErrorString, int, const char**)                                                                             \
  F(cuDeviceGetCount, int*)                                                                                          \
  F(cuDeviceGet, int*, int)                                                                                          \
  F(cuDeviceGetName, char*, int, int)                                                                                \
  F(cuDeviceGetAttribute, int*, int, int)                                                                            \
  F(cuDeviceCanAccessPeer, int*, int, int)                                                                           \
  F(cuDevicePrimaryCtxRetain, Handle*, int)                                                                          \
  F(cuCtxCreate_v2, Handle*, unsigned, int)                                                                          \
  F(cuCtxPushCurrent_v2, Handle)                                                                                     \
  F(cuCtxPopCurrent_v2, Handle*)                                                                                     \
  F(cuCtxGetLimit, size_t*, int)                                                                                     \
  F(cuCtxSetLimit, int, size_t)                                                                                      \
  F(cuMemGetInfo_v2, size_t*, size_t*)                                                                               \
  F(cuMemAddressReserve, uint64_t*, size_t, size_t, uint64_t, uint64_t)                                              \
  F(cuMemCreate, uint64_t*, size_t, const cu::AllocationProperties*, uint64_t)                                       \
  F(cuMemRelease, uint64_t)                                                                                          \
  F(cuMemMap, uint64_t, size_t, size_t, uint64_t, uint64_t)                                                          \
  F(cuMemUnmap, uint64_t, size_t)                                                                                    \
  F(cuMemSetAccess, uint64_t, size_t, const cu::AccessRights*, size_t)                                               \
  F(cuMemExportToShareableHandle, int*, uint64_t, int, uint64_t)                                                     \
  F(cuMemImportFromShareableHandle, uint64_t*, intptr_t, int)                                                        \
  F(cuMemHostAlloc, void**, size_t, unsigned)                                                                        \
  F(cuMemHostRegister_v2, uint64_t, size_t, unsigned)                                                                \
  F(cuMemHostUnregister, uint64_t)                                                                                   \
  F(cuMemHostGetDevicePointer_v2, uint64_t*, uint64_t, unsigned)                                                     \
  F(cuMemcpyHtoDAsync_v2, uint64_t, uint64_t, size_t, Handle)                                                        \
  F(cuMemcpyDtoHAsync_v2, uint64_t, uint64_t, size_t, Handle)                                                        \
  F(cuMemcpyDtoDAsync_v2, uint64_t, uint64_t, size_t, Handle)                                                        \
  F(cuMemcpy2DAsync_v2, const cu::Copy2d*, Handle)                                                                   \
  F(cuMemsetD8Async, uint64_t, unsigned char, size_t, Handle)                                                        \
  F(cuMemsetD32Async, uint64_t, unsigned, size_t, Handle)                                                            \
  F(cuStreamCreate, Handle*, unsigned)                                                                               \
  F(cuStreamQuery, Handle)                                                                                           \
  F(cuStreamSynchronize, Handle)                                                                                     \
  F(cuStreamWriteValue64_v2, Handle, uint64_t, uint64_t, unsigned)                                                   \
  F(cuLinkCreate_v2, unsigned, int*, void**, Handle*)                                                                \
  F(cuLinkAddData_v2, Handle, int, const void*, size_t, const char*, unsigned, int*, void**)                         \
  F(cuLinkComplete, Handle, void**, size_t*)                                                                         \
  F(cuLinkDestroy, Handle)                                                                                           \
  F(cuModuleLoadData, Handle*, const void*)                                                                          \
  F(cuModuleUnload, Handle)                                                                                          \
  F(cuModuleGetFunction, Handle*, Handle, const char*)                                                               \
  F(cuModuleGetGlobal_v2, uint64_t*, size_t*, Handle, const char*)                                                   \
  F(cuFuncGetAttribute, int*, int, Handle)                                                                           \
  F(cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, Handle, int, size_t)                                          \
  F(cuFuncSetAttribute, Handle, int, int)                                                                            \
  F(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,    \
    void**)                                                                                                          \
  F(cuLaunchCooperativeKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, \
    void**)

struct Cuda {
#define COXA_MEMBER(name, ...) int (*name)(__VA_ARGS__);
  COXA_CUDA_FUNCTIONS(COXA_MEMBER)
#undef COXA_MEMBER
};

// Valid once open_cuda() has succeeded. Any thread may call its functions.
extern Cuda cuda;

Status open_cuda();

// A failure's code is an errno value. `doing` follows "CUDA cannot".
Status check(int result, std::string_view doing);

// Makes a context the thread's for a while. The thread may be one of the program's, which has its own.
class InContext {
 public:
  explicit InContext(Handle context) { cuda.cuCtxPushCurrent_v2(context); }
  ~InContext() {
    Handle context = nullptr;
    cuda.cuCtxPopCurrent_v2(&context);
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
};

}  // namespace coxa::nvidia
