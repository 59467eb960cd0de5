// The built-in profiler's record of each call, and of the work that it gave a device. AMD marks this API as unstable.
#pragma once

#include <hip/api/error.h>
#include <hip/api/handles.h>

__COXA_BEGIN_DECLS

#define HIP_PROFILER_EXT_VERSION_MAJOR 0
#define HIP_PROFILER_EXT_VERSION_MINOR 1
#define HIP_PROFILER_EXT_VERSION_PATCH 0

typedef enum HipGpuOpExt { HIP_OP_DISPATCH_EXT, HIP_OP_COPY_EXT, HIP_OP_BARRIER_EXT } HipGpuOpExt;

// Each direction has a linear kind, one of rows, and one of arrays.
typedef enum HipCopyKindExt {
  HIP_COPY_KIND_UNKNOWN_EXT,
  HIP_COPY_KIND_H2D_EXT,
  HIP_COPY_KIND_H2D_RECT_EXT,
  HIP_COPY_KIND_H2D_IMAGE_EXT,
  HIP_COPY_KIND_D2H_EXT,
  HIP_COPY_KIND_D2H_RECT_EXT,
  HIP_COPY_KIND_D2H_IMAGE_EXT,
  HIP_COPY_KIND_D2D_EXT,
  HIP_COPY_KIND_D2D_RECT_EXT,
  HIP_COPY_KIND_D2D_IMAGE_EXT,
  HIP_COPY_KIND_BUFFER_TO_IMAGE_EXT,
  HIP_COPY_KIND_IMAGE_TO_BUFFER_EXT,
  HIP_COPY_KIND_FILL_EXT,
  HIP_COPY_KIND_BATCH_EXT,
} HipCopyKindExt;

static inline int hipCopyKindIsSDMAExt(HipCopyKindExt kind) {
  return (kind >= HIP_COPY_KIND_H2D_EXT && kind < HIP_COPY_KIND_D2D_EXT) || kind == HIP_COPY_KIND_BATCH_EXT;
}

// Times are nanoseconds since the Unix epoch.
typedef struct hipGpuActivityExt {
  __extension__ union {
    uint64_t _flags_u64;
    __extension__ struct {
      uint64_t op : 3, is_graph : 1, copy_kind : 4, : 8, device_id : 16, queue_id : 16, : 16;
    };
  };
  uint64_t begin_ns, end_ns;
  __extension__ union {
    uint64_t bytes;
    const char* kernel_name;
  };
  uint32_t gpu_op_count;  // in a call's first, which leads to the rest
  uint32_t _reserved_u32;
  const struct hipGpuActivityExt* next;
  __extension__ union {
    __extension__ struct {
      uint32_t grid_x, grid_y, grid_z, block_x, block_y, block_z;
      const uint8_t* kernel_args;
      uint32_t kernel_args_size, _reserved_dispatch;
    };
    __extension__ struct {
      const void *src, *dst;
      uint8_t _reserved_copy[24];
    };
  };
  uint8_t _pad1[40];
} hipGpuActivityExt;

typedef struct hipApiRecordExt {
  const char* api_name;
  __extension__ union {
    uint64_t _flags_u64;
    __extension__ struct {
      uint64_t has_gpu_activity : 1, : 63;
    };
  };
  uint64_t thread_id, start_ns, end_ns;
  hipStream_t stream;
  const hipGpuActivityExt* _spill_tail;
  void *memory1, *memory2;  // what is allocated, freed or written; what is read
  uint64_t size;
  uint32_t chunk_id;  // the record's own number
  uint8_t _pad1[44];
  hipGpuActivityExt gpu;
} hipApiRecordExt;

typedef void (*hipProfilerChunkCallback)(const hipApiRecordExt* records, uint32_t count, uint32_t chunk,
                                         void* userData);

// These two nest. The outermost hipProfilerDisableExt waits for every device.
HIP_PUBLIC_API hipError_t hipProfilerEnableExt(uint64_t* firstRecord, uint64_t state);
HIP_PUBLIC_API hipError_t hipProfilerDisableExt(uint64_t* endRecord);
HIP_PUBLIC_API hipError_t hipProfilerGetRecordsExt(const hipApiRecordExt* const** chunks, size_t* chunkCount,
                                                   size_t* chunkSize, size_t* recordCount);
// The callback gets each chunk when it is complete, and the last at exit. The chunk is then freed.
HIP_PUBLIC_API hipError_t hipProfilerRegisterChunkCallbackExt(hipProfilerChunkCallback callback, void* userData);

__COXA_END_DECLS
