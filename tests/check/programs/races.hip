// Accesses that nothing orders: between waves, blocks, streams and the branches of a graph.
#include "cases.h"

namespace {

__global__ void reverse(int* out, bool barrier) {
  __shared__ int tile[256];
  tile[threadIdx.x] = threadIdx.x;  // race in shared_no_barrier
  if (barrier) __syncthreads();
  const int value = tile[255 - threadIdx.x];  // race in shared_no_barrier
  out[threadIdx.x] = value;
}
CASE(shared_no_barrier) { reverse<<<1, 256>>>(unwritten(256), !bug); }

__global__ void rotate(int* out, int rounds, bool barrier) {
  __shared__ int tile[256];
  int value = threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    tile[threadIdx.x] = value + round;  // race in tile_reused_early
    __syncthreads();
    value = tile[(threadIdx.x + 64) % 256];  // race in tile_reused_early
    if (barrier) __syncthreads();
  }
  out[threadIdx.x] = value;
}
CASE(tile_reused_early) { rotate<<<1, 256>>>(unwritten(256), 3, !bug); }

// Every thread reads its neighbour's item, but the last of each 32 uses it only in the bug.
__global__ void add_next(int* out, unsigned width) {
  __shared__ int tile[257];
  tile[threadIdx.x] = tile[256] = 0;
  __syncthreads();
  tile[threadIdx.x] = threadIdx.x;  // race in read_past_wave
  __syncwarp();
  const int next = tile[threadIdx.x + 1];  // race in read_past_wave
  out[threadIdx.x] = next & -(threadIdx.x % width != width - 1);
}
CASE(read_past_wave) { add_next<<<1, 256>>>(unwritten(256), bug ? 256 : 32); }

__global__ void count_in_shared(int* out, bool atomic) {
  __shared__ int bins[32];
  if (threadIdx.x < 32) bins[threadIdx.x] = 0;
  __syncthreads();
  if (atomic) {
    atomicAdd(&bins[threadIdx.x % 32], 1);
  } else {
    bins[threadIdx.x % 32] += 1;  // race in shared_counter
  }
  __syncthreads();
  if (threadIdx.x < 32) out[threadIdx.x] = bins[threadIdx.x];
}
CASE(shared_counter) { count_in_shared<<<1, 256>>>(unwritten(32), !bug); }

__global__ void exchange(int* data, int* out, bool barrier) {
  data[threadIdx.x] = threadIdx.x + 1;  // race in waves_no_barrier
  if (barrier) __syncthreads();
  const int value = data[255 - threadIdx.x];  // race in waves_no_barrier
  out[threadIdx.x] = value;
}
CASE(waves_no_barrier) { exchange<<<1, 256>>>(zeroed(256), unwritten(256), !bug); }

__global__ void count_blocks(int* total, bool atomic) {
  if (atomic) {
    atomicAdd(total + threadIdx.x, 1);
  } else {
    total[threadIdx.x] += 1;  // race in blocks_share_counter
  }
}
CASE(blocks_share_counter) { count_blocks<<<8, 1>>>(zeroed(1), !bug); }

__global__ void label(int* out, int pitch) {
  out[blockIdx.x * pitch + threadIdx.x] = blockIdx.x + 1;  // race in blocks_overlap
}
CASE(blocks_overlap) { label<<<4, 64>>>(zeroed(256), 64 - bug); }

__global__ void shift(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int next = in[i + 1];  // race in stencil_in_place
  __syncthreads();
  out[i] = next + 1;  // race in stencil_in_place
}
CASE(stencil_in_place) {
  int* in = zeroed(257);
  shift<<<4, 64>>>(in, bug ? in : unwritten(256));
}

__global__ void produce(int* data) {
  // race in streams_unordered, event_recorded_early, non_blocking_stream, graph_branches, copy_too_soon
  data[threadIdx.x] = 7;
}

__global__ void consume(const int* data, int* out) {
  // race in streams_unordered, event_recorded_early, non_blocking_stream, graph_branches
  const int value = data[threadIdx.x];
  out[threadIdx.x] = value;
}

CASE(streams_unordered) {
  int *data = zeroed(64), *out = unwritten(64);
  const hipStream_t first = new_stream(), second = new_stream();
  produce<<<1, 64, 0, first>>>(data);
  if (!bug) must(hipStreamSynchronize(first));
  consume<<<1, 64, 0, second>>>(data, out);
}

CASE(event_recorded_early) {
  int *data = zeroed(64), *out = unwritten(64);
  const hipStream_t first = new_stream(), second = new_stream();
  if (bug) follow(second, first);
  produce<<<1, 64, 0, first>>>(data);
  if (!bug) follow(second, first);
  consume<<<1, 64, 0, second>>>(data, out);
}

CASE(non_blocking_stream) {
  int *data = zeroed(64), *out = unwritten(64);
  const hipStream_t stream = new_stream(bug ? hipStreamNonBlocking : hipStreamDefault);
  produce<<<1, 64>>>(data);
  consume<<<1, 64, 0, stream>>>(data, out);
}

CASE(copy_too_soon) {
  int *data = zeroed(64), *out = unwritten(64);
  const hipStream_t first = new_stream(), second = new_stream();
  produce<<<1, 64, 0, first>>>(data);
  must(hipMemcpyAsync(out, data, 64 * sizeof(int), hipMemcpyDeviceToDevice, bug ? second : first));
}

CASE(graph_branches) {
  int *data = zeroed(64), *out = unwritten(64);
  const hipStream_t trunk = new_stream(), branch = new_stream();
  must(hipStreamBeginCapture(trunk, hipStreamCaptureModeGlobal));
  follow(branch, trunk);
  produce<<<1, 64, 0, branch>>>(data);
  if (!bug) follow(trunk, branch);
  consume<<<1, 64, 0, trunk>>>(data, out);
  follow(trunk, branch);
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  must(hipStreamEndCapture(trunk, &graph));
  must(hipGraphInstantiateWithFlags(&executable, graph, 0));
  must(hipGraphLaunch(executable, trunk));
}

}  // namespace
