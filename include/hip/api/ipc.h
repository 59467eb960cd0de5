// Sharing allocations and events with other processes, through handles that are plain bytes.
#pragma once

#include <hip/api/error.h>
#include <hip/api/handles.h>

__COXA_BEGIN_DECLS

#define HIP_IPC_HANDLE_SIZE 64
#define hipIpcMemLazyEnablePeerAccess 0x1

typedef struct hipIpcMemHandle_st {
  char reserved[HIP_IPC_HANDLE_SIZE];
} hipIpcMemHandle_t;

typedef struct hipIpcEventHandle_st {
  char reserved[HIP_IPC_HANDLE_SIZE];
} hipIpcEventHandle_t;

// A process cannot open its own handles.
HIP_PUBLIC_API hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t* handle, void* pointer);
HIP_PUBLIC_API hipError_t hipIpcOpenMemHandle(void** pointer, hipIpcMemHandle_t handle, unsigned int flags);
HIP_PUBLIC_API hipError_t hipIpcCloseMemHandle(void* pointer);

// The event needs the flag hipEventInterprocess.
HIP_PUBLIC_API hipError_t hipIpcGetEventHandle(hipIpcEventHandle_t* handle, hipEvent_t event);
HIP_PUBLIC_API hipError_t hipIpcOpenEventHandle(hipEvent_t* event, hipIpcEventHandle_t handle);

__COXA_END_DECLS
