// The runtime's own kernels. They use no header or device library, so that every target compiles quickly.
#include "arguments.h"

#define DEVICE __attribute__((device, always_inline)) inline
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, kBlockThreads)))

namespace coxa::kernels {
namespace {

using Byte = unsigned char;
using Vector = U32 __attribute__((ext_vector_type(4)));

// The driver turns on unaligned access from gfx900 on, so one kernel serves every alignment.
template <class T>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  T value;
};

template <class T>
DEVICE auto* global(U64 address) {
  return reinterpret_cast<__attribute__((address_space(1))) T*>(address);
}

// Stores `source(offset, T{})` across this thread's share of its tile, with the widest T that fits.
template <class MakeSource>
DEVICE void transfer(const Transfer& job, MakeSource make_source) {
  const U32 thread = __builtin_amdgcn_workitem_id_x(), lanes = 1 << job.lane_bits, lane = thread & (lanes - 1);
  const U32 row = __builtin_amdgcn_workgroup_id_y() * (kBlockThreads >> job.lane_bits) + (thread >> job.lane_bits);
  if (row >= job.height) return;
  const U64 tile = U64{__builtin_amdgcn_workgroup_id_x()} * job.tile_bytes;
  const U32 size = job.width - tile < job.tile_bytes ? job.width - tile : job.tile_bytes;
  const auto start = [&](const Rows& rows) {
    return rows.start + __builtin_amdgcn_workgroup_id_z() * rows.slice + tile + row * rows.pitch;
  };
  const U64 to = start(job.to);
  const auto source = make_source(start(job.from));
  const auto store = [&]<class T>(U64 offset, T value) { global<Unaligned<T>>(to + offset)->value = value; };

  // A whole block on one row keeps four loads in flight, at offsets that fit in the instructions.
  constexpr U32 kDepth = 4, kStride = kBlockThreads * kVectorBytes;
  const U32 bulk = lanes == kBlockThreads ? size & -(kDepth * kStride) : 0;
#pragma nounroll
  for (U32 done = 0; done != bulk; done += kDepth * kStride) {
    const U64 offset = U64{lane} * kVectorBytes + done;
    Vector values[kDepth];
    for (U32 each = 0; each < kDepth; ++each) values[each] = source(offset + each * kStride, Vector{});
    for (U32 each = 0; each < kDepth; ++each) store(offset + each * kStride, values[each]);
  }

  const auto finish = [&]<class T>(U32 from, T unit) {
    const U32 end = size & -U32{sizeof(T)};
#pragma nounroll
    for (U32 offset = from + lane * sizeof(T); offset < end; offset += lanes * sizeof(T))
      store(offset, source(offset, unit));
    return end;
  };
  finish(finish(finish(bulk, Vector{}), U32{}), Byte{});
}

template <class T>
DEVICE void act_on(const Word& job) {
  auto* word = global<T>(job.address);
  const T value = job.value;
  if (job.action == WordAction::write) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
  } else if (job.action == WordAction::read) {
    *global<T>(job.value) = __atomic_load_n(word, __ATOMIC_ACQUIRE);
  } else if (job.action >= WordAction::add) {
    __atomic_fetch_add(word, job.action == WordAction::add ? value : -value, __ATOMIC_ACQ_REL);
  } else {
    // An acquire on each turn would keep emptying the caches under other kernels.
    while (!is_met(job.action, __atomic_load_n(word, __ATOMIC_RELAXED), value, static_cast<T>(job.mask))) {
      __builtin_amdgcn_s_sleep(2);
    }
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
  }
}

}  // namespace

KERNEL void coxa_copy(Transfer job) {
  transfer(job, [](U64 from) {
    return [from]<class T>(U64 offset, T) -> T { return global<Unaligned<T>>(from + offset)->value; };
  });
}

KERNEL void coxa_fill(Transfer job) {
  transfer(job, [pattern = job.pattern](U64) {
    return [pattern]<class T>(U64 offset, T) -> T { return sizeof(T) == 1 ? pattern >> offset % 4 * 8 : pattern; };
  });
}

KERNEL void coxa_word(Word job) { job.bytes == 4 ? act_on<U32>(job) : act_on<U64>(job); }

#if defined(__GFX10__) || \
    (defined(__GFX9__) && !defined(__gfx942__) && !defined(__gfx950__) && !defined(__gfx9_4_generic__))
KERNEL void coxa_wave_sync(U32 blocks) { __builtin_amdgcn_ds_gws_init(blocks - 1, 0); }
#endif

}  // namespace coxa::kernels
