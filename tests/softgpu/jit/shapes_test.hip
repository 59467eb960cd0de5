// Kernels of the shapes that the JIT treats specially. Each runs with arguments for which its guesses hold, and with
// others for which they fail, and must give what the host computes.
#include <climits>
#include <numeric>

#include "device/harness.h"

namespace {

template <class T>
std::vector<T> noisy(size_t count, unsigned seed = 0) {
  std::vector<T> values(count);
  auto* bytes = reinterpret_cast<uint8_t*>(values.data());
  for (size_t index = 0; index < count * sizeof(T); ++index) bytes[index] = noise(index * 8 + seed);
  return values;
}

template <class T>
struct Copy : DeviceArray<T> {
  explicit Copy(const std::vector<T>& values) : DeviceArray<T>(values.size()) {
    OK(hipMemcpy(this->data(), values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice));
  }
};

template <class T>
void check_same(const std::vector<T>& found, const std::vector<T>& expected) {
  size_t wrong = 0;
  while (wrong < found.size() && found[wrong] == expected[wrong]) ++wrong;
  CHECK(wrong == expected.size());
}

template <class T, class Body>
__global__ void for_each_thread(T* out, const T* in, Body body) {
  body(out, in, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
}

// Threads must not depend on each other. What none writes must stay as it was.
template <class T, class Body>
void compare(size_t count, dim3 grid, dim3 block, Body body) {
  const std::vector<T> in = noisy<T>(count);
  std::vector<T> expected = noisy<T>(count, 1);
  const Copy<T> device_in(in), out(expected);
  for_each_thread<<<grid, block>>>(out.data(), device_in.data(), body);
  for (int y = 0; y < static_cast<int>(grid.y * block.y); ++y)
    for (int x = 0; x < static_cast<int>(grid.x * block.x); ++x) body(expected.data(), in.data(), x, y);
  check_same(out.read(), expected);
}

template <class T>
void check_flat_index() {
  for (const int width : {1, 7, 31, 32, 64, 100, 192, 1000}) {
    CAPTURE(sizeof(T), width);
    constexpr int kCells = 3001;
    compare<T>(6 * kCells, 12, 256, [=] __host__ __device__(T * out, const T* in, int flat, int) {
      if (flat >= kCells) return;
      const int pitch = width + 3, i = (flat / width + 1) * pitch + flat % width + 1;
      out[i] = in[i - 1] + in[i + pitch] + in[i - pitch];
    });
  }
}

TEST_CASE("cells that come from a flat index") {
  on_each_device();
  check_flat_index<uint8_t>();
  check_flat_index<uint16_t>();
  check_flat_index<uint64_t>();
  check_flat_index<uint4>();
}

TEST_CASE("rows of any pitch, in blocks of any shape") {
  on_each_device();
  for (const dim3 block : {dim3(16, 16), dim3(4, 32), dim3(24, 5)}) {
    for (const int pitch : {0, 1, 50, 64, -50}) {
      CAPTURE(block.x, pitch);
      compare<unsigned>(20'000, {2, 3}, block,
                        [=] __host__ __device__(unsigned* out, const unsigned* in, int x, int y) {
                          if (x > 0 && y != 3)
                            out[y * 48 + x] = in[9000 + y * pitch + x] + in[9000 + x * pitch + y] * in[y];
                        });
    }
  }
}

template <class T, int kCount>
void check_struct() {
  using Struct = std::array<T, kCount>;
  CAPTURE(sizeof(T), kCount);
  for (const int count : {512, 450}) {
    compare<Struct>(512, 2, 256, [=] __host__ __device__(Struct * out, const Struct* in, int i, int) {
      if (i >= count) return;
      for (int field = 0; field < kCount; ++field)
        if (field != 2) out[i][field] = in[i][kCount - 1 - field] + field;
    });
  }
}

TEST_CASE("arrays of structs, of which one field is left alone") {
  on_each_device();
  check_struct<uint8_t, 3>();
  check_struct<uint16_t, 5>();
  check_struct<uint32_t, 2>();
  check_struct<uint32_t, 7>();
  check_struct<uint32_t, 17>();
  check_struct<uint64_t, 6>();
}

TEST_CASE("indices that are contiguous in all lanes but a few") {
  on_each_device();
  for (const int stray : {-1, 0, 1, 31, 32, 63, 64, 255}) {
    CAPTURE(stray);
    compare<uint64_t>(4096, 4, 256, [=] __host__ __device__(uint64_t* out, const uint64_t* in, int i, int) {
      if (i % 5 == stray % 5 + 1) return;
      out[i == stray ? 4000 : i] = in[std::max(i - 2, 0)] + in[(i + stray + 1) % 1000] + in[in[i] % 4096];
    });
  }
}

TEST_CASE("comparisons with the thread's number, where sums wrap") {
  on_each_device();
  for (const unsigned origin : {0u, 10u, -40u, INT_MAX - 70u, INT_MAX + 1u}) {
    for (const unsigned bound : {0u, 1u, 64u, 77u, -3u, INT_MAX + 0u, INT_MAX + 9u}) {
      CAPTURE(origin, bound);
      compare<unsigned>(1024, 1, 192, [=] __host__ __device__(unsigned* out, const unsigned*, int i, int) {
        const unsigned rising = origin + i, falling = origin - i, wide = origin + 8 * i;
        if (rising < bound) out[i] = 1;
        if (static_cast<int>(rising) <= static_cast<int>(bound)) out[i + 200] = 2;
        if (falling >= bound) out[i + 400] = 3;
        if (static_cast<int>(wide) > static_cast<int>(bound)) out[i + 600] = 4;
        if (static_cast<int>(falling) < static_cast<int>(bound)) out[i + 800] = 5;
      });
    }
  }
}

TEST_CASE("private arrays, with an index that is the same in all lanes or not") {
  on_each_device();
  for (const unsigned spread : {0, 1}) {
    compare<uint64_t>(300, 2, 150, [=] __host__ __device__(uint64_t* out, const uint64_t* in, int i, int) {
      uint64_t own[100];
      for (int k = 0; k < 100; ++k) own[k] = in[k] + i;
      for (unsigned k = 0; k < 20 + i % 3 * spread; ++k) own[(in[k] + i * spread) % 100] += own[in[k + 1] % 100];
      out[i] = std::accumulate(own, own + 100, uint64_t{0}, [](uint64_t sum, uint64_t item) { return 3 * sum + item; });
    });
  }
}

TEST_CASE("arrays in registers, with an index that is the same in all lanes") {
  on_each_device();
  for (const unsigned start : {0, 13}) {
    compare<unsigned>(300, 2, 150, [=] __host__ __device__(unsigned* out, const unsigned* in, int i, int) {
      using Registers = unsigned __attribute__((ext_vector_type(32)));
      Registers own = in[i], common = start;
#pragma nounroll
      for (unsigned k = start; k < 100; ++k) {
        common[k * 5 % 32] += k + common[k % 32];
        if ((in[k] + i) % 3 != 0) own[k * 7 % 32] += 3 * own[k % 32] + common[k * 3 % 32];
      }
      for (int k = 0; k < 32; ++k) out[i] = 3 * out[i] + own[k];
    });
  }
}

// Each round strides across the input, and mixes the threads' sums through a tree.
__global__ void stride_and_reduce(unsigned* out, const unsigned* in, int count, int stride, int rounds) {
  extern __shared__ unsigned sums[];
  unsigned total = 0;
  for (int round = 0; round < rounds; ++round) {
    unsigned sum = total;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) sum = 3 * sum + in[i];
    sums[threadIdx.x] = sum;
    for (unsigned half = 512; half > 0; half /= 2) {
      __syncthreads();
      if (threadIdx.x < half && threadIdx.x + half < blockDim.x) sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    __syncthreads();
    total = sums[0];
    __syncthreads();
  }
  if (threadIdx.x == blockDim.x - 1) out[blockIdx.x] = total;
}

TEST_CASE("barriers hold while waves take turns in a loop, and when their time runs out") {
  on_each_device();
  constexpr int kBlocks = 3, kCount = 30 * 8192 + 100;
  const std::vector<unsigned> in = noisy<unsigned>(kCount);
  const Copy<unsigned> device_in(in);
  for (const int threads : {40, 256, 1000}) {
    for (const auto [stride, rounds] : {std::pair(8192, 150), std::pair(8200, 3), std::pair(700, 2)}) {
      CAPTURE(threads, stride);
      const DeviceArray<unsigned> out(kBlocks);
      stride_and_reduce<<<kBlocks, threads, 4 * threads>>>(out.data(), device_in.data(), kCount, stride, rounds);
      std::vector<unsigned> expected(kBlocks);
      for (int block = 0; block < kBlocks; ++block) {
        unsigned factor = 0, addend = 0;
        for (int first = block * threads; first < (block + 1) * threads; ++first) {
          unsigned power = 1, sum = 0;
          for (int i = first; i < kCount; i += stride, power *= 3) sum = 3 * sum + in[i];
          factor += power;
          addend += sum;
        }
        for (int round = 0; round < rounds; ++round) expected[block] = expected[block] * factor + addend;
      }
      check_same(out.read(), expected);
    }
  }
}

__global__ void count_bytes(unsigned* out, const uint8_t* in, int count) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    if (i < count / 2 || i % 3 != 0) atomicAdd(&counts[in[i]], i);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], counts[threadIdx.x]);
}

TEST_CASE("counting in shared memory") {
  on_each_device();
  constexpr int kCount = 100'001;
  const std::vector<uint8_t> in = noisy<uint8_t>(kCount);
  const Copy<uint8_t> device_in(in);
  const DeviceArray<unsigned> out(256);
  count_bytes<<<70, 256>>>(out.data(), device_in.data(), kCount);
  std::vector<unsigned> expected(256);
  for (int i = 0; i < kCount; ++i)
    if (i < kCount / 2 || i % 3 != 0) expected[in[i]] += i;
  check_same(out.read(), expected);
}

// As a scan that looks back does, but the first blocks wait for nothing.
__global__ void follow_earlier_blocks(unsigned* totals, unsigned free_blocks) {
  unsigned before = 0;
  while (blockIdx.x >= free_blocks && before == 0) before = __atomic_load_n(&totals[blockIdx.x - 1], __ATOMIC_ACQUIRE);
  __atomic_store_n(&totals[blockIdx.x], before + 1, __ATOMIC_RELEASE);
}

TEST_CASE("blocks may wait for earlier ones, though the first suggest that none does") {
  on_each_device();
  constexpr unsigned kBlocks = 40'000;
  for (const unsigned free_blocks : {1000, 1000, 25'000}) {
    const DeviceArray<unsigned> totals(kBlocks);
    follow_earlier_blocks<<<kBlocks, 1>>>(totals.data(), free_blocks);
    CHECK(totals.read().back() == kBlocks - free_blocks + 1);
  }
}

// With ones in A and B, each round adds the depth to every sum. The sums swap places as they go.
__global__ void multiply_and_swap(float* out, int rounds) {
#ifdef __GFX9__
  using Sums = float __attribute__((ext_vector_type(16)));
  Sums sums = out[threadIdx.x];
  sums[0] += 1000;
#pragma nounroll
  for (int round = 0; round < rounds; ++round)
    sums = Sums(__builtin_amdgcn_mfma_f32_32x32x2f32(1, 1, sums, 0, 0, 0)).sf0123456789abcde;
  for (int i = 0; i < 16; ++i) out[64 * i + threadIdx.x] = sums[i];
#else
  out[0] = rounds;
#endif
}

TEST_CASE("a product's sums may change places between rounds") {
  if (on_each_device() != 64) return;
  constexpr int kRounds = 21;
  const DeviceArray<float> out(16 * 64);
  multiply_and_swap<<<1, 64>>>(out.data(), kRounds);
  std::vector<float> expected(16 * 64, 2 * kRounds);
  std::fill_n(&expected[kRounds % 16 * 64], 64, 1000 + 2 * kRounds);
  check_same(out.read(), expected);
}

}  // namespace
