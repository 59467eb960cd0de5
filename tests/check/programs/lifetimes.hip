// Memory that is used after it is freed, or before it is written.
#include "cases.h"

namespace {

__global__ void store(int* data) {
  // use-after-free in write_after_free, pinned_after_free, after_ordered_free, freed_by_other_stream
  data[threadIdx.x] = 1;
}

__global__ void load(const int* in, int* out) {
  const int value = in[threadIdx.x];  // use-after-free in read_after_free, stale_after_reallocation, stale_managed
  out[threadIdx.x] = value;
}

CASE(write_after_free) {
  int* data = unwritten(64);
  if (bug) must(hipFree(data));
  store<<<1, 64>>>(data);
}

CASE(read_after_free) {
  int *in = zeroed(64), *out = unwritten(64);
  if (bug) must(hipFree(in));
  load<<<1, 64>>>(in, out);
}

CASE(stale_after_reallocation) {
  int *old = zeroed(64), *out = unwritten(64);
  must(hipFree(old));
  int* fresh = zeroed(64);
  load<<<1, 64>>>(bug ? old : fresh, out);
}

CASE(pinned_after_free) {
  int* data = nullptr;
  must(hipHostMalloc(&data, 64 * sizeof(int)));
  if (bug) must(hipHostFree(data));
  store<<<1, 64>>>(data);
}

CASE(stale_managed) {
  int *neighbour = nullptr, *old = nullptr, *fresh = nullptr;
  must(hipMallocManaged(&neighbour, 64 * sizeof(int)));
  must(hipMallocManaged(&old, 64 * sizeof(int)));
  must(hipFree(old));
  must(hipMallocManaged(&fresh, 64 * sizeof(int)));
  load<<<1, 64>>>(bug ? old : fresh, neighbour);
}

CASE(after_ordered_free) {
  const hipStream_t stream = new_stream();
  int* data = nullptr;
  must(hipMallocAsync(&data, 64 * sizeof(int), stream));
  if (bug) must(hipFreeAsync(data, stream));
  store<<<1, 64, 0, stream>>>(data);
  if (!bug) must(hipFreeAsync(data, stream));
}

CASE(freed_by_other_stream) {
  const hipStream_t user = new_stream(), owner = new_stream();
  int* data = nullptr;
  must(hipMallocAsync(&data, 64 * sizeof(int), owner));
  follow(user, owner);
  store<<<1, 64, 0, user>>>(data);
  if (!bug) follow(owner, user);
  must(hipFreeAsync(data, owner));
}

__global__ void twice(const int* in, int* out) {
  const int value = in[threadIdx.x];  // uninitialized in never_written, fill_counts_elements, copied_unwritten
  out[threadIdx.x] = value * value;
}

CASE(never_written) { twice<<<1, 64>>>(bug ? unwritten(64) : zeroed(64), unwritten(64)); }

CASE(fill_counts_elements) {
  int* in = unwritten(64);
  must(hipMemset(in, 0, bug ? 64 : 64 * sizeof(int)));
  twice<<<1, 64>>>(in, unwritten(64));
}

CASE(copied_unwritten) {
  int *source = bug ? unwritten(64) : zeroed(64), *in = zeroed(64);
  must(hipMemcpy(in, source, 64 * sizeof(int), hipMemcpyDeviceToDevice));
  twice<<<1, 64>>>(in, unwritten(64));
}

__global__ void accumulate(int* total) {
  atomicAdd(total, threadIdx.x);  // uninitialized in counter_not_cleared
}
CASE(counter_not_cleared) { accumulate<<<2, 64>>>(bug ? unwritten(1) : zeroed(1)); }

__global__ void sum_pairs(int* out, unsigned filled) {
  __shared__ int tile[128];
  if (threadIdx.x < filled) tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const int partner = tile[threadIdx.x ^ 64];  // uninitialized in shared_tail_unwritten
  out[threadIdx.x] = partner * threadIdx.x;
}
CASE(shared_tail_unwritten) { sum_pairs<<<1, 128>>>(unwritten(128), bug ? 100 : 128); }

struct Padded {
  char tag;
  double value;
};

__global__ void set_fields(Padded* records, bool with_value) {
  records[threadIdx.x].tag = 1;
  if (with_value) records[threadIdx.x].value = 2;
}
__global__ void copy_records(const Padded* from, Padded* to) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void scale_values(Padded* records) {
  records[threadIdx.x].value *= 3;  // uninitialized in field_unwritten
}
CASE(field_unwritten) {
  Padded* records = unwritten<Padded>(64);
  set_fields<<<1, 64>>>(records, !bug);
  scale_values<<<1, 64>>>(records);
}

CASE(padding_copied) {
  Padded *records = unwritten<Padded>(64), *copies = unwritten<Padded>(64);
  set_fields<<<1, 64>>>(records, true);
  copy_records<<<1, 64>>>(records, copies);
  scale_values<<<1, 64>>>(copies);
  expect(fetch(copies + 63).value == 6);
}

}  // namespace
