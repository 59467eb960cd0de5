// Unset bits that are read, moved about and computed with. The twins drop them before they decide anything.
#include <hip/hip_fp16.h>

#include "cases.h"

namespace {

// The first `set` of them are zero.
int* partly_set(size_t count, size_t set) {
  int* memory = unwritten(count);
  must(hipMemset(memory, 0, set * sizeof(int)));
  return memory;
}

__global__ void fold_lanes(const int* slots, unsigned live, int* total) {
  int mine = slots[threadIdx.x] + 3;  // uninitialized in idle_lanes
  for (unsigned step = 1; step < 32; step *= 2) {
    const int theirs = __shfl_down(mine, step, 32);
    const int merged = mine + theirs + (theirs == 0), keep = -(threadIdx.x + step < live);
    mine = (merged & keep) | (mine & ~keep);
  }
  if (threadIdx.x == 0) *total = mine;
}
CASE(idle_lanes) {
  int* total = unwritten(1);
  fold_lanes<<<1, 32>>>(partly_set(32, 4), 4 + bug, total);
  expect(bug || fetch(total) == 12);
}

__global__ void square_and_reverse(const int* in, unsigned live, int* out) {
  __shared__ float tile[128];
  const int value = in[threadIdx.x];  // uninitialized in through_shared
  tile[threadIdx.x] = 0.5F * value * value;
  __syncthreads();
  if (threadIdx.x < live) out[threadIdx.x] = tile[live - 1 - threadIdx.x];
}
CASE(through_shared) { square_and_reverse<<<1, 128>>>(partly_set(128, 70), 70 + bug, unwritten(128)); }

__global__ void mark_positive(const int* in, int* out) {
  const int value = in[threadIdx.x];  // uninitialized in decides_a_store, decides_one_lane
  if (value > 0) out[threadIdx.x] = 1;
}
CASE(decides_a_store) { mark_positive<<<1, 32>>>(partly_set(32, bug ? 0 : 32), zeroed(32)); }
CASE(decides_one_lane) {
  int* in = unwritten(32);
  must(hipMemset(in, 1, (32 - bug) * sizeof(int)));
  mark_positive<<<1, 32>>>(in, zeroed(32));
}

__global__ void count_down(const unsigned* counts, float* out) {
  float value = 1;
  const unsigned count = counts[threadIdx.x];  // uninitialized in decides_a_loop
  for (unsigned left = count % 8; left != 0; --left) value = value * value + 1;
  out[threadIdx.x] = value;
}
CASE(decides_a_loop) {
  count_down<<<1, 32>>>(bug ? unwritten<unsigned>(32) : zeroed<unsigned>(32), unwritten<float>(32));
}

__global__ void follow_links(const int* links, const int* table, int* out) {
  const int link = links[threadIdx.x];  // uninitialized in decides_an_address
  out[threadIdx.x] = table[link & 15];
}
CASE(decides_an_address) { follow_links<<<1, 32>>>(partly_set(32, 32 - bug), zeroed(16), unwritten(32)); }

__global__ void first_zero(const int* in, int* out) {
  const int value = in[threadIdx.x];  // uninitialized in first_of_a_ballot
  const int first = __builtin_ctzll(__ballot(value == 0) | uint64_t{1} << 32);
  if (threadIdx.x == 0) *out = first;
}
CASE(first_of_a_ballot) { first_zero<<<1, 32>>>(partly_set(32, !bug), unwritten(1)); }

struct Fields {
  double value;
  short count;
  unsigned kind : 3, size : 9;
  unsigned long long : 0;
  unsigned late : 8, later : 8;
};
__global__ void set_bit_fields(Fields* all, bool with_later) {
  Fields& each = all[threadIdx.x];
  each.kind = 1, each.size = threadIdx.x, each.value = 2, each.count = 3, each.late = 4;
  if (with_later) each.later = 5;
}
__global__ void add_bit_fields(Fields* all, int* out) {
  Fields& each = all[threadIdx.x];
  const int size = ++each.size, later = each.later;  // uninitialized in bit_fields
  out[threadIdx.x] = each.kind + size + later;
}
CASE(bit_fields) {
  Fields* all = unwritten<Fields>(64);
  int* out = unwritten(64);
  set_bit_fields<<<1, 64>>>(all, !bug);
  add_bit_fields<<<1, 64>>>(all, out);
  expect(bug || fetch(out + 9) == 16);
}

__global__ void stage_bit_fields(Fields* all) {
  __shared__ Fields tile[128];
  tile[threadIdx.x].kind = 1, tile[threadIdx.x].size = threadIdx.x, tile[threadIdx.x].value = 2;
  __syncthreads();
  all[threadIdx.x] = tile[127 - threadIdx.x];
}
CASE(bit_fields_through_shared) {
  Fields* all = unwritten<Fields>(128);
  stage_bit_fields<<<1, 128>>>(all);
  expect(fetch(all).size == 127);
}

// One unset item among set ones might be padding, until it is computed with.
__global__ void scale_and_add(const int* in, int* out, int scale, int added) {
  const int value = in[threadIdx.x];  // uninitialized in last_item_unchanged
  out[threadIdx.x] = value * scale + added;
}
CASE(last_item_unchanged) { scale_and_add<<<1, 32>>>(partly_set(32, 32 - bug), unwritten(32), 1, 0); }

__global__ void double_items(const int* in, int* out) {
  const int value = in[threadIdx.x];  // uninitialized in last_item_doubled
  out[threadIdx.x] = 2 * value;
}
CASE(last_item_doubled) { double_items<<<1, 32>>>(partly_set(32, 32 - bug), unwritten(32)); }

struct Tagged {
  char tag;
  double value;
};
__global__ void set_tagged(Tagged* records) { records[threadIdx.x].tag = 1, records[threadIdx.x].value = 2; }
__global__ void reverse_tagged(const Tagged* from, Tagged* to) {
  __shared__ Tagged tile[128];
  tile[threadIdx.x] = from[threadIdx.x];
  __syncthreads();
  to[threadIdx.x] = tile[127 - threadIdx.x];
}
CASE(padding_through_shared) {
  Tagged *from = unwritten<Tagged>(128), *to = unwritten<Tagged>(128);
  set_tagged<<<1, 128>>>(from);
  reverse_tagged<<<1, 128>>>(from, to);
  expect(fetch(to).value == 2);
}

struct Named {
  int length;
  char name[200];
};
__global__ void set_named(Named* records) { records[threadIdx.x].length = 1, records[threadIdx.x].name[0] = 'a'; }
__global__ void copy_named(const Named* from, Named* to) {
  to[threadIdx.x] = from[threadIdx.x];  // uninitialized in records_partly_set
}
CASE(records_partly_set) {
  Named *from = unwritten<Named>(32), *to = unwritten<Named>(32);
  set_named<<<1, bug ? 8 : 32>>>(from);
  copy_named<<<1, 32>>>(from, to);
}

__global__ void exchange_tagged(Tagged* records) {
  long words[2];
  memcpy(words, records + threadIdx.x, sizeof words);
  for (long& word : words) word = __shfl_xor(word, 1);
  Tagged record;
  memcpy(&record, words, sizeof words);
  ++record.tag;
  records[threadIdx.x] = record;
}
CASE(padding_through_lanes) {
  Tagged* records = unwritten<Tagged>(64);
  set_tagged<<<1, 64>>>(records);
  exchange_tagged<<<1, 64>>>(records);
  expect(fetch(records).tag == 2);
}

__global__ void add_halves(__half* bins, unsigned count) {
  // out-of-bounds in half_atomics
  atomicAdd(bins + threadIdx.x % count, __half(1));
}
CASE(half_atomics) {
  __half* bins = zeroed<__half>(7);
  add_halves<<<2, 56>>>(bins, 7 + bug);
  expect(bug || static_cast<float>(fetch(bins + 6)) == 16);
}

// Each block's atomics share a word with a byte that the other block stores to, and with one that is never written.
__global__ void count_in_bytes(unsigned char* bytes) {
  __hip_atomic_fetch_add(bytes + 4 * blockIdx.x, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_or(bytes + 4 * blockIdx.x + 1, 2, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  if (threadIdx.x == 0) bytes[4 * (1 - blockIdx.x) + 2] = 7;
}
CASE(byte_atomics) {
  unsigned char* bytes = unwritten<unsigned char>(7);
  must(hipMemset2D(bytes, 4, 0, 2, 2));
  count_in_bytes<<<2, 100>>>(bytes);
  expect(fetch(bytes + 4) == 100 && fetch(bytes + 5) == 2);
}

__global__ void count_in_shared(int* out, unsigned cleared) {
  __shared__ int bins[8];
  if (threadIdx.x < cleared) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 8], 1);  // uninitialized in spare_bin
  __syncthreads();
  if (threadIdx.x < 7) out[threadIdx.x] = bins[threadIdx.x];
}
CASE(spare_bin) { count_in_shared<<<1, 128>>>(unwritten(7), 7 - bug); }

// Every column of A is the one given, whose last rows are never written. The rows of D before `kept` are stored.
__global__ void multiply_tile(const float* column, unsigned kept, float* out) {
  const float item = column[threadIdx.x % 16];  // uninitialized in edge_of_a_product
#if defined(__gfx942__)
  using Sums = float __attribute__((ext_vector_type(4)));
  const Sums sums = __builtin_amdgcn_mfma_f32_16x16x4f32(item, 1.0F, Sums{}, 0, 0, 0);
  for (unsigned index = 0; index < 4; ++index)
    if (const unsigned row = threadIdx.x / 16 * 4 + index; row < kept) out[row * 16 + threadIdx.x % 16] = sums[index];
#elif defined(__gfx1100__)
  using Halves = _Float16 __attribute__((ext_vector_type(16)));
  using Sums = float __attribute__((ext_vector_type(8)));
  const Sums sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(Halves(item), Halves(1), Sums{});
  for (unsigned index = 0; index < 8; ++index)
    if (const unsigned row = 2 * index + threadIdx.x / 16; row < kept) out[row * 16 + threadIdx.x % 16] = sums[index];
#else
  *out = item + kept;
#endif
}
CASE(edge_of_a_product) {
  int lanes = 0;
  must(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  multiply_tile<<<1, lanes>>>(reinterpret_cast<float*>(partly_set(16, 5)), 5 + bug, unwritten<float>(256));
}

// An optimiser leaves these as branches with nothing but arithmetic in them. Without one they store to the stack.
#ifdef __OPTIMIZE__
__global__ void refine(const int* in, unsigned live, float* out) {
  float value = in[threadIdx.x];
  if (value > 1) {
    value = sinf(value) / (value + 2);
  } else if (value < -1) {
    value = logf(-value) / (value - 2);
  }
  asm volatile("" : "+v"(value));
  if (threadIdx.x < live) out[threadIdx.x] = value;
}
CASE(idle_lanes_branch) { refine<<<1, 32>>>(partly_set(32, 8), 8, unwritten<float>(32)); }
#else
CASE(idle_lanes_branch) {}
#endif

}  // namespace
