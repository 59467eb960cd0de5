// What the random programs are made of. Every operation is defined for all inputs and has one right result, so the host
// and the GPU must agree bit for bit.
#pragma once

#ifdef __HIP__
#pragma clang force_cuda_host_device begin
#endif

namespace coxa::tests::program {

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;
using f16 = _Float16;
using f32 = float;
using f64 = double;

template <class T>
using Pair = T __attribute__((ext_vector_type(2)));

constexpr u32 kThreads = 100;  // which leaves the last wave partly filled
constexpr u32 kBlocks = 3;
constexpr u32 kRounds = 3;
constexpr u32 kTableSize = 256;
constexpr u32 kQuotients = 1 << 16;

struct Data {
  u64 table[kTableSize];
  u64 hashes[kBlocks][kThreads][kRounds];
};

// In a phase a thread reads any of one of these, and writes its own part of another.
struct Shared {
  u64 slots[kThreads];
  u32 counters[8];
};

template <class To, class From>
To bits_as(From value) {
  return __builtin_bit_cast(To, value);
}

// IEEE leaves a NaN's sign and payload open, so they are never read, and no NaN signals.
inline u64 bits(f16 x) { return x != x ? 0x7e00 : bits_as<u16>(x); }
inline u64 bits(f32 x) { return x != x ? 0x7fc00000 : bits_as<u32>(x); }
inline u64 bits(f64 x) { return x != x ? 0x7ff8000000000000 : bits_as<u64>(x); }
inline f16 as_f16(u16 x) { return bits_as<f16, u16>(bits(bits_as<f16>(x))); }
inline f32 as_f32(u32 x) { return bits_as<f32, u32>(bits(bits_as<f32>(x))); }
inline f64 as_f64(u64 x) { return bits_as<f64>(bits(bits_as<f64>(x))); }

template <class T>
T quotient(T a, T b) {
  return b == 0 || b == T(-1) ? a : a / b;
}

template <class T>
T remainder(T a, T b) {
  return b == 0 || b == T(-1) ? b : a % b;
}

template <class T>
T truncated(f64 x) {
  constexpr f64 kBeyond = static_cast<f64>(u64{1} << (8 * sizeof(T) - 1)) * (T(-1) < 0 ? 1 : 2);
  return x < kBeyond && x > (T(-1) < 0 ? -kBeyond : -1) ? static_cast<T>(x) : 7;
}

// The sum settles the sign of a zero, which the host's minimum and maximum leave open.
template <class T>
T least(T a, T b) {
  return __builtin_elementwise_min(a, b) + T(0);
}

template <class T>
T greatest(T a, T b) {
  return __builtin_elementwise_max(a, b) + T(0);
}

template <class T>
f16 to_f16(T x) {
  return static_cast<f16>(x);
}

// LLVM 22.1 narrows a product with a fused addition of +0, which loses a zero's sign. The sum settles it.
inline f16 to_f16(f32 x) { return static_cast<f16>(x) + f16(0); }

// Without optimisation, LLVM 22.1 gets __builtin_bswap64 wrong for gfx11. With it, these two halves become that again.
inline u16 swap_bytes16(u16 x) { return __builtin_bswap16(x); }
inline u32 swap_bytes32(u32 x) { return __builtin_bswap32(x); }
inline u64 swap_bytes64(u64 x) { return u64{swap_bytes32(x)} << 32 | swap_bytes32(x >> 32); }

inline u32 high_product(u32 a, u32 b) { return u64{a} * b >> 32; }
inline u64 high_product(u64 a, u64 b) { return __uint128_t{a} * b >> 64; }
inline void count(u32& counter, u32 amount) { __atomic_fetch_add(&counter, amount, __ATOMIC_RELAXED); }

// A pointer that may lead to private, shared or global memory.
[[gnu::noinline]] inline u64 load_flat(const u64* place) { return *place; }

// The recursion ends at another depth in each lane.
[[gnu::noinline]] inline u32 descend(u32 x, u32 depth) {
  const u32 kept[3] = {x * 3, x >> 3, ~x};
  return depth == 0 ? x : descend(x ^ x >> 7, depth - 1) * 5 + kept[x % 3];
}

struct Thread {
  u32 id, block;
  const u64* table;
  u64 hash;

  // Compilers keep small arrays in registers, and large ones in scratch memory.
  u32 small[8];
  u64 large[40];
  i8 bytes[24];

  void mix(u64 value) { hash = (hash ^ value ^ hash >> 29) * 0x9e3779b97f4a7c15; }

  void begin(u32 thread, u32 its_block, const Data& data) {
    id = thread;
    block = its_block;
    table = data.table;
    hash = table[(block * kThreads + id) % kTableSize] + id;
    for (u32 i = 0; i < 8; ++i) small[i] = hash >> 4 * i;
    for (u32 i = 0; i < 24; ++i) bytes[i] = hash >> 2 * i;
    for (u32 i = 0; i < 40; ++i) large[i] = table[(id + 3 * i) % kTableSize];
  }
};

// The hard cases of division and square root: operands and results in every part of the range.
struct Quotients {
  f32 singles[kQuotients][2];
  f64 doubles[kQuotients][2];

  void work_out(u32 index) {
    const auto pair = [](auto& x) {
      const auto root = __builtin_elementwise_sqrt(x[0]);
      x[0] /= x[1];
      x[1] = root;
    };
    pair(singles[index]);
    pair(doubles[index]);
  }
};

using Phase = void(Thread& self, const Shared& in, Shared& out, u32 round);

#ifdef __HIP__
#pragma clang force_cuda_host_device end

__attribute__((device)) inline void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

template <Phase kFirst, Phase kSecond>
__attribute__((device)) void run_on_device(Data& data) {
  __attribute__((shared)) Shared shared[2];
  Thread self;
  self.begin(__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workgroup_id_x(), data);
  shared[0].slots[self.id] = shared[1].slots[self.id] = self.hash;
  if (self.id < 8) shared[0].counters[self.id] = shared[1].counters[self.id] = 0;
  for (u32 round = 0; round < kRounds; ++round) {
    barrier();
    kFirst(self, shared[0], shared[1], round);
    barrier();
    kSecond(self, shared[1], shared[0], round);
    data.hashes[self.block][self.id][round] = self.hash;
  }
}

extern "C" __attribute__((global)) void quotients(Quotients* all) {
  all->work_out(__builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x());
}

#define EVERYWHERE __attribute__((host, device))
#define PROGRAM(name, first, second) \
  extern "C" __attribute__((global)) void name(Data* data) { run_on_device<first, second>(*data); }

#else

// Adds itself to a list.
struct Program {
  Program(const char* name, Phase* first, Phase* second) : name(name), phases{first, second}, next(all) { all = this; }

  const char* name;
  Phase* phases[2];
  const Program* next;
  static inline const Program* all = nullptr;
};

#define EVERYWHERE
#define PROGRAM(name, first, second) const Program name(#name, first, second);

#endif

}  // namespace coxa::tests::program
