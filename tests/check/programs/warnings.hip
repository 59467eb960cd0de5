// Mistakes that often go unpunished, and so are only warnings. A mark may name the GPUs whose code shows the mistake.
#include <unistd.h>

#include <cstring>

#include "cases.h"

namespace {

__global__ void sync_if_below(int* out, unsigned limit) {
  __shared__ int tile[256];
  tile[threadIdx.x] = 1;
  if (threadIdx.x < limit) __syncthreads();  // barrier in waves_skip_barrier, lanes_skip_barrier
  out[threadIdx.x] = tile[threadIdx.x];
}
CASE(waves_skip_barrier) { sync_if_below<<<1, 256>>>(unwritten(256), bug ? 128 : 256); }
CASE(lanes_skip_barrier) { sync_if_below<<<1, 200>>>(unwritten(200), bug ? 199 : 200); }

__global__ void stride_and_sync(int* data, unsigned count) {
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
    data[i] = i;
    __syncthreads();  // barrier in uneven_loop
  }
}
CASE(uneven_loop) { stride_and_sync<<<1, 128>>>(unwritten(384), bug ? 320 : 384); }

__global__ void sync_on_both_sides(volatile int* out, unsigned limit) {
  if (threadIdx.x < limit) {
    __syncthreads();  // barrier in different_barriers
    out[threadIdx.x] = 1;
    asm volatile("; below");
  } else {
    out[threadIdx.x] = 2;
    __syncthreads();  // barrier in different_barriers
  }
}
CASE(different_barriers) { sync_on_both_sides<<<1, 128>>>(unwritten(128), bug ? 64 : 128); }

enum class Fence { none, block, device, late };

__device__ void fence(Fence kind) {
  if (kind == Fence::block) __threadfence_block();
  if (kind == Fence::device) __threadfence();
}

template <Fence kWriter, Fence kReader>
__global__ void pass_message(int* data, int* flag, int* out, unsigned writer = 0) {
  if (blockIdx.x == writer) {
    // fence in writer_lacks_fence, fence_after_flag, unfenced_between_kernels on gfx942 gfx1100 gfx1201
    // fence in reader_lacks_fence, reader_fences_its_block
    // fence in writer_fences_its_block on gfx942
    *data = 42;
    if constexpr (kWriter != Fence::none) fence(kWriter);
    atomicExch(flag, 1);
    if constexpr (kWriter == Fence::late) __threadfence();
  } else {
    while (atomicAdd(flag, 0) == 0) {
    }
    if constexpr (kReader != Fence::none) fence(kReader);
    // fence in writer_lacks_fence, fence_after_flag, unfenced_between_kernels on gfx942 gfx1100 gfx1201
    // fence in reader_lacks_fence, reader_fences_its_block
    // fence in writer_fences_its_block on gfx942
    const int value = data[threadIdx.x];
    *out = value;
  }
}

template <Fence kWriter, Fence kReader>
auto message_kernel(bool bug) {
  return bug ? pass_message<kWriter, kReader> : pass_message<Fence::device, Fence::device>;
}

template <Fence kWriter, Fence kReader>
void pass_between_blocks(bool bug) {
  int* out = unwritten(1);
  message_kernel<kWriter, kReader>(bug)<<<2, 1>>>(unwritten(1), zeroed(1), out, 0);
  expect(fetch(out) == 42);
}
CASE(writer_lacks_fence) { pass_between_blocks<Fence::none, Fence::device>(bug); }
CASE(writer_fences_its_block) { pass_between_blocks<Fence::block, Fence::device>(bug); }
CASE(fence_after_flag) { pass_between_blocks<Fence::late, Fence::device>(bug); }
CASE(reader_lacks_fence) { pass_between_blocks<Fence::device, Fence::none>(bug); }
CASE(reader_fences_its_block) { pass_between_blocks<Fence::device, Fence::block>(bug); }

CASE(unfenced_between_kernels) {
  int *data = unwritten(1), *flag = zeroed(1), *out = unwritten(1);
  const auto kernel = message_kernel<Fence::none, Fence::device>(bug);
  kernel<<<1, 1, 0, new_stream()>>>(data, flag, out, 0);
  kernel<<<1, 1, 0, new_stream()>>>(data, flag, out, 1);
}

// One thread stands for its block on each side, and the orders are those of the atomics.
__global__ void pass_tile(int* data, int* flag, int* out) {
  if (blockIdx.x == 0) data[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x == 0 && blockIdx.x == 0) __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  while (threadIdx.x == 0 && __hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) == 0) {
  }
  __syncthreads();
  if (blockIdx.x == 1) out[threadIdx.x] = data[threadIdx.x];
}
CASE(release_and_acquire) { pass_tile<<<2, 256>>>(unwritten(256), zeroed(1), unwritten(256)); }

template <int kScope>
__global__ void raise_flag(int* flag) {
  if (blockIdx.x == 0) {
    // scope in flag_of_block_scope on gfx942 gfx1201
    __hip_atomic_store(flag, 1, __ATOMIC_RELAXED, kScope);
  } else {
    // scope in flag_of_block_scope on gfx942 gfx1201
    while (__hip_atomic_load(flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) == 0) {
    }
  }
}
CASE(flag_of_block_scope) {
  (bug ? raise_flag<__HIP_MEMORY_SCOPE_WORKGROUP> : raise_flag<__HIP_MEMORY_SCOPE_AGENT>)<<<2, 1>>>(zeroed(1));
}

template <int kScope>
__global__ void count(int* totals, unsigned pitch) {
  // scope in counter_of_block_scope on gfx1201
  // scope in counter_of_device_scope on gfx942 gfx1201
  __hip_atomic_fetch_add(totals + blockIdx.x * pitch, 1, __ATOMIC_RELAXED, kScope);
}
CASE(counter_of_block_scope) { count<__HIP_MEMORY_SCOPE_WORKGROUP><<<4, 128>>>(zeroed(4), !bug); }

template <class T = int>
T* managed(size_t count) {
  T* memory = nullptr;
  must(hipMallocManaged(&memory, count * sizeof(T)));
  std::memset(memory, 0, count * sizeof(T));
  return memory;
}

CASE(counter_of_device_scope) {
  int* total = managed(1);
  for (const int device : {1, 0}) {
    must(hipSetDevice(device));
    (bug ? count<__HIP_MEMORY_SCOPE_AGENT> : count<__HIP_MEMORY_SCOPE_SYSTEM>)<<<1, 1>>>(total, 0);
  }
  must(hipSetDevice(1));
  must(hipDeviceSynchronize());
  must(hipSetDevice(0));
}

// The host's mistakes show only if the work ends within a few milliseconds, which on a busy machine it may not.
constexpr int kTries = 20;

__global__ void add_one(const int* in, int* out) {
  const int value = in[threadIdx.x];  // host-access in host_writes_input
  out[threadIdx.x] = value + 1;       // host-access in host_reads_result, host_waits_for_other_stream
}

CASE(host_reads_result) {
  int *in = managed(64), *out = managed(64);
  for (int round = 0; round < kTries; ++round) {
    add_one<<<1, 64>>>(in, out);
    must(hipGetLastError());
    expect(in[5] == 0);
    if (!bug) must(hipDeviceSynchronize());
    const volatile int result = out[5];  // host-access in host_reads_result
    expect(bug || result == 1);
    must(hipDeviceSynchronize());
  }
}

CASE(host_waits_for_other_stream) {
  int *in = zeroed(64), *out = nullptr;
  must(hipHostMalloc(&out, 64 * sizeof(int)));
  const hipStream_t stream = new_stream(), other = new_stream();
  for (int round = 0; round < kTries; ++round) {
    add_one<<<1, 64, 0, stream>>>(in, out);
    must(hipStreamSynchronize(bug ? other : stream));
    const volatile int result = out[63];  // host-access in host_waits_for_other_stream
    expect(bug || result == 1);
    must(hipStreamSynchronize(stream));
  }
}

CASE(host_writes_input) {
  int *in = managed(64), *out = unwritten(64);
  for (int round = 0; round < kTries; ++round) {
    add_one<<<1, 64>>>(in, out);
    if (!bug) must(hipDeviceSynchronize());
    in[9] = round;  // host-access in host_writes_input
    must(hipDeviceSynchronize());
  }
}

CASE(staging_reused_early) {
  constexpr size_t kCount = 1 << 18;
  int *staging = nullptr, *data = unwritten(kCount);
  must(hipHostMalloc(&staging, kCount * sizeof(int)));
  const hipStream_t stream = new_stream();
  for (int round = 0; round < kTries; ++round) {
    must(hipMemcpyAsync(data, staging, kCount * sizeof(int), hipMemcpyHostToDevice, stream));
    if (!bug) must(hipStreamSynchronize(stream));
    staging[0] = round;  // host-access in staging_reused_early
    must(hipStreamSynchronize(stream));
  }
}

// The system's calls must be able to reach whatever the host may touch.
void pass_through_pipe(int* value) {
  int ends[2];
  expect(pipe(ends) == 0 && write(ends[1], value, sizeof *value) == sizeof *value &&
         read(ends[0], value, sizeof *value) == sizeof *value);
  close(ends[0]);
  close(ends[1]);
}

CASE(host_uses_other_half) {
  int* both = managed(128);
  for (int round = 0; round < kTries; ++round) {
    add_one<<<1, 64>>>(both, both);
    both[64] = round;
    pass_through_pipe(both + 65);
    must(hipDeviceSynchronize());
  }
}

__global__ void tell_host(int* data, int* flag, int value) {
  data[threadIdx.x] = value;
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) __hip_atomic_store(flag, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}
CASE(host_polls_a_flag) {
  int *data = managed(64), *flag = managed(1);
  for (int round = 1; round <= kTries; ++round) {
    tell_host<<<1, 64>>>(data, flag, round);
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) != round) usleep(100);
    pass_through_pipe(data + 7);
    expect(data[7] == round);
  }
}

CASE(host_function_reads) {
  int *in = zeroed(64), *out = managed(64);
  add_one<<<1, 64>>>(in, out);
  must(hipLaunchHostFunc(nullptr, [](void* result) { expect(*static_cast<int*>(result) == 1); }, out));
}

}  // namespace
