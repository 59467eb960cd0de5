// Accesses outside an allocation, in every kind of memory.
#include "cases.h"

__device__ int table[24];
__device__ int after_table[24];

namespace {

__global__ void fill(int* data, unsigned count) {
  // out-of-bounds in device_overrun, managed_overrun, pinned_overrun, pooled_overrun, graph_overrun
  if (threadIdx.x < count) data[threadIdx.x] = 1;
}
CASE(device_overrun) { fill<<<1, 128>>>(unwritten(100), 100 + bug); }

CASE(managed_overrun) {
  int* data = nullptr;
  must(hipMallocManaged(&data, 100 * sizeof(int)));
  fill<<<1, 128>>>(data, 100 + bug);
}

// Without a gap, the second allocation would start where the first ends.
CASE(graph_overrun) {
  const hipStream_t stream = new_stream();
  int *data = nullptr, *next = nullptr;
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  must(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  must(hipMallocAsync(&data, 1024 * sizeof(int), stream));
  must(hipMallocAsync(&next, 1024 * sizeof(int), stream));
  fill<<<1, 128, 0, stream>>>(data + 924, 100 + bug);
  must(hipStreamEndCapture(stream, &graph));
  must(hipGraphInstantiateWithFlags(&executable, graph, 0));
  must(hipGraphLaunch(executable, stream));
}

CASE(pinned_overrun) {
  int* data = nullptr;
  must(hipHostMalloc(&data, 100 * sizeof(int)));
  fill<<<1, 128>>>(data, 100 + bug);
}

CASE(pooled_overrun) {
  int* data = nullptr;
  must(hipMallocAsync(&data, 64 * sizeof(int), nullptr));
  fill<<<1, 128>>>(data, 64 + bug);
  must(hipFreeAsync(data, nullptr));
}

__global__ void difference(const int* in, int* out, unsigned first) {
  const int i = threadIdx.x;
  if (threadIdx.x >= first) out[i] = in[i - 1];  // out-of-bounds in underrun
}
CASE(underrun) {
  int* out = zeroed(64);
  difference<<<1, 64>>>(zeroed(64), out, !bug);
}

__global__ void terminate_text(char* text, int length) {
  text[length] = 0;  // out-of-bounds in one_byte_over
}
CASE(one_byte_over) { terminate_text<<<1, 1>>>(unwritten<char>(14 - bug), 13); }
CASE(null_pointer) { terminate_text<<<1, 1>>>(bug ? nullptr : unwritten<char>(1), 0); }

__global__ void store_vectors(float4* data) {
  data[threadIdx.x] = make_float4(1, 2, 3, 4);  // out-of-bounds in vector_straddles_end
}
CASE(vector_straddles_end) { store_vectors<<<1, 8>>>(reinterpret_cast<float4*>(unwritten<float>(32 - bug))); }

__global__ void count_bins(int* bins, unsigned count) {
  atomicAdd(&bins[threadIdx.x % count], 1);  // out-of-bounds in atomic_overrun
}
CASE(atomic_overrun) { count_bins<<<2, 64>>>(zeroed(10), 10 + bug); }

__global__ void read_uniform(const int* __restrict__ in, int* __restrict__ out, int index) {
  const int value = in[index];  // out-of-bounds in scalar_overrun
  out[threadIdx.x] = value + threadIdx.x;
}
CASE(scalar_overrun) { read_uniform<<<1, 64>>>(zeroed(5), unwritten(64), 4 + bug); }

__device__ __noinline__ void put(int* row, int column) {
  row[column] = column;  // out-of-bounds in overrun_in_callee
}
__global__ void fill_rows(int* data, int pitch) { put(data + blockIdx.x * pitch, threadIdx.x); }
CASE(overrun_in_callee) { fill_rows<<<2, 30>>>(unwritten(60), 30 + 2 * bug); }

__global__ void reverse_tile(int* out, unsigned count) {
  __shared__ int tile[48];
  if (threadIdx.x < count) tile[threadIdx.x] = threadIdx.x;  // out-of-bounds in shared_overrun
  __syncthreads();
  if (threadIdx.x < 48) out[threadIdx.x] = tile[47 - threadIdx.x];
}
CASE(shared_overrun) { reverse_tile<<<1, 64>>>(unwritten(48), 48 + bug); }

__global__ void stage(int* out) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = threadIdx.x;  // out-of-bounds in dynamic_shared_too_small
  __syncthreads();
  out[threadIdx.x] = staged[threadIdx.x / 2];
}
CASE(dynamic_shared_too_small) { stage<<<1, 64, (64 - bug) * sizeof(int)>>>(unwritten(64)); }

__global__ void use_stack(int* out, int index) {
  volatile int local[80];
  for (volatile int& value : local) value = 0;
  local[index] = 1;  // out-of-bounds in private_overrun
  out[threadIdx.x] = local[threadIdx.x];
}
CASE(private_overrun) { use_stack<<<1, 64>>>(unwritten(64), bug ? 4000 : 79); }

__global__ void fill_table(unsigned count) {
  if (threadIdx.x < count) table[threadIdx.x] = 1;  // out-of-bounds in variable_overrun
}
CASE(variable_overrun) { fill_table<<<1, 64>>>(24 + bug); }

}  // namespace
