// The functions that translated kernels call, which clang compiles to PTX when Coxa is built: the ISA's routines, and
// every access that does not simply reach the card's memory.
#include <cstdlib>

// What clang's wrappers of the standard headers expect from CUDA's.
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
extern "C" __device__ void *malloc(size_t), free(void*);

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <limits>
#include <utility>

#include "softgpu/isa/memory.h"
#include "softgpu/nvidia/ptx/abi.h"

#pragma clang force_cuda_host_device begin
#include "softgpu/isa/atomic_functions.h"
#include "softgpu/isa/routine_functions.h"
#include "softgpu/nvidia/ptx/device/transcendentals.h"
#pragma clang force_cuda_host_device end

#define INLINE __attribute__((device, always_inline)) inline
#define CALLED __attribute__((device, flatten, noinline, used))

namespace coxa::ptx {
namespace {

// Being volatile, nothing that these lead to stays in a register.
using Call = volatile __attribute__((address_space(5))) Frame;
using Pair = uint64_t __attribute__((ext_vector_type(2)));

constexpr uint32_t kHostPageShift = 12;

template <class T>
INLINE volatile T& at(uint64_t address) {
  return *reinterpret_cast<volatile T*>(address);
}

template <class T>
INLINE T* for_atomics(volatile T& word) {
  return const_cast<T*>(&word);
}

INLINE Site site_of(Call& call) { return __builtin_bit_cast(Site, uint64_t{call.site}); }
INLINE volatile Launch& launch_of(Call& call) { return at<Launch>(call.launch); }
INLINE volatile State& state_of(Call& call) { return at<State>(launch_of(call).state); }
INLINE volatile Slot& slot_of(Call& call) {
  return at<Slot>(state_of(call).slots + call.ticket % State::kSlots * sizeof(Slot));
}
INLINE volatile uint32_t& stop_of(Call& call) { return state_of(call).stops[launch_of(call).serial % State::kStops]; }
INLINE bool is_stopped(Call& call) { return stop_of(call) == launch_of(call).serial; }
INLINE uint64_t address_of(Call& call) { return call.address + call.done; }
INLINE bool is_in(uint64_t aperture, Call& call) { return call.address >> 32 == aperture >> 32; }

INLINE void pause(uint32_t nanoseconds) { asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds) : "memory"); }
INLINE void end_if_stopped(Call& call) {
  if (is_stopped(call)) asm volatile("exit;");
}

// Large ranges are found by the card's pages, and small ones by the host's.
INLINE volatile uint32_t& hint(Call& call, uint32_t shift) {
  const uint32_t index = static_cast<uint32_t>(address_of(call) >> shift) % State::kHints;
  return state_of(call).hints[index];
}

INLINE void learn(Call& call) {
  const volatile Slot& slot = slot_of(call);
  if (slot.range_number == 0) return;
  volatile HostRange& range = state_of(call).ranges[slot.range_number];
  range.begin = slot.range.begin;
  range.end = slot.range.end;
  range.offset = slot.range.offset;
  range.rights = slot.range.rights;
  __nvvm_membar_gl();
  range.epoch = slot.range.epoch;
  hint(call, kPageShift) = slot_of(call).range_number;
  hint(call, kHostPageShift) = slot_of(call).range_number;
}

INLINE bool allows(uint32_t rights, Call& call) {
  return rights >= (site_of(call).kind == Site::load ? kReadable : kWritable);
}

// Where the card reaches a host address, or zero if it has not learned that.
INLINE uint64_t on_host(Call& call) {
#pragma nounroll
  for (uint32_t shift = kPageShift; shift >= kHostPageShift; shift -= kPageShift - kHostPageShift) {
    const uint32_t number = hint(call, shift);
    const volatile HostRange& range = state_of(call).ranges[number];
    if (range.epoch >= launch_of(call).epoch && address_of(call) >= range.begin && address_of(call) < range.end &&
        allows(range.rights, call))
      return address_of(call) + range.offset;
  }
  return 0;
}

// The generic address of a piece that is in LDS, in private memory or on the card; or zero.
INLINE uint64_t on_card(Call& call) {
  if (is_in(isa::kSharedAperture, call)) {
    uint64_t base = 0;
    asm volatile("cvta.shared.u64 %0, lds;" : "=l"(base));
    return base + static_cast<uint32_t>(address_of(call));
  }
  if (is_in(isa::kPrivateAperture, call)) {
    const auto offset = static_cast<uint32_t>(address_of(call));
    return offset < launch_of(call).private_bytes
               ? call.scratch + site_of(call).part * launch_of(call).private_bytes + offset
               : 0;
  }
  const uint64_t page = (address_of(call) >> kPageShift) - launch_of(call).first_page;
  return page < kWindowPages && allows(state_of(call).pages[page], call) ? address_of(call) : 0;
}

INLINE bool is_beyond_lds(Call& call) {
  return is_in(isa::kSharedAperture, call) && static_cast<uint32_t>(address_of(call)) >= launch_of(call).lds_bytes;
}

// A kernel that indexes its arguments finds them in its parameter, which is nearer than the host.
INLINE uint64_t in_arguments(Call& call) {
  const uint64_t offset = address_of(call) - launch_of(call).argument_address;
  const bool is_there = offset < launch_of(call).argument_bytes && site_of(call).kind == Site::load;
  return is_there ? call.launch + offsetof(Launch, arguments) + offset : 0;
}

template <class T>
INLINE void move(Call& call, uint64_t pointer) {
  using Local = volatile __attribute__((address_space(5))) uint8_t;
  auto& own =
      *reinterpret_cast<volatile __attribute__((address_space(5))) T*>(reinterpret_cast<Local*>(call.data) + call.done);
  if (site_of(call).kind == Site::load) {
    own = at<T>(pointer);
  } else {
    at<T>(pointer) = own;
  }
}

template <class T, class Bits = isa::BitsOf<T>>
INLINE uint64_t update(Call& call, uint64_t pointer) {
  for (;;) {
    const Bits old = at<Bits>(pointer);
    const Bits wanted = isa::updated<T>(static_cast<isa::Atomic>(site_of(call).operation), old,
                                        static_cast<Bits>(call.data[0]), static_cast<Bits>(call.data[1]));
    if (is_in(isa::kPrivateAperture, call)) {
      at<Bits>(pointer) = wanted;
      return old;
    }
    if (__sync_val_compare_and_swap(reinterpret_cast<Bits*>(pointer), old, wanted) == old) return old;
  }
}

// Has the host do something, and waits for its answer. If the host refuses, the launch is marked as stopped.
INLINE void ask(Call& call) {
  if (is_stopped(call)) return;
  call.ticket = __sync_fetch_and_add(for_atomics(state_of(call).tickets), 1);
  const auto turn = [&]()->volatile uint32_t& { return state_of(call).turns[call.ticket % State::kSlots]; };
  const auto round = [&] { return call.ticket / State::kSlots * State::kSlots; };
  for (uint32_t ahead = 0; (ahead = round() - turn()) != 0;) pause(std::min(ahead, 1u << 14) * 16);

  volatile Slot& slot = slot_of(call);
  slot.data[0] = call.data[0];
  slot.data[1] = call.data[1];
  slot.address = call.address;
  slot.site = call.site;
  slot.done = call.done;
  slot.bytes = call.bytes;
  slot.serial = launch_of(call).serial;
  slot.thread = __nvvm_read_ptx_sreg_tid_x();
  slot.block[0] = __nvvm_read_ptx_sreg_ctaid_x();
  slot.block[1] = __nvvm_read_ptx_sreg_ctaid_y();
  slot.block[2] = __nvvm_read_ptx_sreg_ctaid_z();
  __nvvm_membar_sys();
  slot.asked = call.ticket + 1;
  while (slot.answered != call.ticket + 1) pause(200);
  __nvvm_membar_sys();

  call.data[0] = slot.data[0];
  call.data[1] = slot.data[1];
  if (slot.refused) stop_of(call) = launch_of(call).serial;
  learn(call);
  __nvvm_membar_gl();
  turn() = round() + State::kSlots;
}

// Of many threads that compare and swap one word, as printf's do, each would wait behind the rest and then find its
// value stale. So those that fail take turns, and learn the value only when theirs comes.
INLINE void wait_to_retry(Call& call) {
  constexpr uint64_t kTurn = 30'000, kLongestPause = 500'000;
  const auto now = [] { return __nvvm_read_ptx_sreg_globaltimer(); };
  uint64_t* next = for_atomics(state_of(call).next_retry);
  __atomic_fetch_max(next, now(), __ATOMIC_RELAXED);
  const uint64_t turn = __sync_fetch_and_add(next, kTurn);
  for (int64_t left = 0; (left = turn - now()) > 0 && !is_stopped(call);)
    pause(std::min<uint64_t>(left / 2, +kLongestPause));
}

}  // namespace

extern "C" CALLED void coxa_ask(Call& call) {
  call.done = 0;
  ask(call);
}

// ptxas counts on the threads that made a call together to return from it together, and shuffles after it without
// waiting. Threads that have slept apart do not rejoin by themselves, so such a function ends by gathering them.
INLINE uint32_t threads_here() {
  uint32_t mask = 0;
  asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
}
INLINE void gather(uint32_t threads) { __nvvm_bar_warp_sync(threads); }

// A load or a store at any flat address, in pieces that are aligned both there and in the frame.
extern "C" CALLED void coxa_move(Call& call) {
  call.callers = threads_here();
#pragma nounroll
  for (call.done = 0; call.done < site_of(call).bytes; call.done = call.done + call.bytes) {
    const uint32_t left = site_of(call).bytes - call.done;
    call.bytes = 1u << std::min(31 - __builtin_clz(left),
                                __builtin_ctz(static_cast<uint32_t>(call.address) | call.done | sizeof(Pair)));
    if (is_beyond_lds(call)) continue;
    uint64_t pointer = on_card(call);
    if (pointer == 0) pointer = in_arguments(call);
    if (pointer == 0) pointer = on_host(call);
    if (pointer != 0) {
      const uint32_t bytes = call.bytes;
      bytes == 4    ? move<uint32_t>(call, pointer)
      : bytes == 8  ? move<uint64_t>(call, pointer)
      : bytes == 16 ? move<Pair>(call, pointer)
      : bytes == 2  ? move<uint16_t>(call, pointer)
                    : move<uint8_t>(call, pointer);
      continue;
    }
    if (__sync_lock_test_and_set(for_atomics(state_of(call).learning), 1) == 0) {
      ask(call);
      state_of(call).learning = 0;
    } else {
      pause(2000);
      call.bytes = 0;
    }
    end_if_stopped(call);
  }
  gather(call.callers);
}

INLINE Pair access(Call& call, uint64_t address, uint64_t bits, Pair data) {
  const auto site = __builtin_bit_cast(Site, bits);
  const Launch& launch = *reinterpret_cast<const Launch*>(call.launch);
  const uint64_t page = (address >> kPageShift) - launch.first_page;
  const bool is_whole = (site.bytes == 4 || site.bytes == 8) && (address & (site.bytes - 1)) == 0;
  const bool is_private = address - isa::kPrivateAperture < launch.private_bytes;
  if (is_whole && (is_private || (page < kWindowPages && at<State>(launch.state).pages[page] >= kWritable))) {
    if (is_private) address += call.scratch + site.part * launch.private_bytes - isa::kPrivateAperture;
    if (site.kind == Site::load) return Pair{site.bytes == 4 ? at<uint32_t>(address) : at<uint64_t>(address), 0};
    if (site.bytes == 4) at<uint32_t>(address) = data.x;
    if (site.bytes == 8) at<uint64_t>(address) = data.x;
    return data;
  }
  call.data[0] = site.kind == Site::load ? 0 : data.x;
  call.data[1] = site.kind == Site::load ? 0 : data.y;
  call.address = address;
  call.site = bits;
  coxa_move(call);
  return Pair{call.data[0], call.data[1]};
}

// coxa_move with less to write at each call, and a short way for whole words on the card. The frame has its `launch`
// and its `scratch` already.
extern "C" CALLED Pair coxa_access(Call& call, uint64_t address, uint64_t bits, uint32_t is_active, Pair data) {
  const uint32_t callers = threads_here();
  const Pair result = is_active ? access(call, address, bits, data) : Pair{};
  gather(callers);
  return result;
}

// An atomic at any flat address. The card's own are not atomic against the host's, so the host does those in its
// memory.
extern "C" CALLED void coxa_update(Call& call) {
  call.callers = threads_here();
  call.done = 0;
  if (is_in(isa::kSharedAperture, call)) call.address = call.address & -uint64_t{site_of(call).bytes};
  if (is_beyond_lds(call)) {
    call.data[0] = 0;
  } else if (const uint64_t pointer = (call.address & (site_of(call).bytes - 1)) == 0 ? on_card(call) : 0) {
    call.data[0] = isa::with_atomic_type(static_cast<isa::Type>(site_of(call).type),
                                         [&]<class T>(T) { return update<T>(call, pointer); });
  } else {
    call.swapped_in = call.data[0];
#pragma nounroll
    for (call.is_retry = 0;; call.is_retry = 1) {
      ask(call);
      end_if_stopped(call);
      const bool is_swap = static_cast<isa::Atomic>(site_of(call).operation) == isa::Atomic::compare_swap;
      if (!is_swap || call.is_retry != 0 || (call.data[0] ^ call.data[1]) << (64 - 8 * site_of(call).bytes) == 0) break;
      wait_to_retry(call);
      call.data[0] = call.swapped_in;
    }
  }
  gather(call.callers);
}

}  // namespace coxa::ptx

template <int kNumber>
CALLED uint64_t coxa_routine(uint64_t a, uint64_t b, uint64_t c) {
  using coxa::isa::Routine;
  if (kNumber == static_cast<int>(Routine::exp2))
    return coxa::isa::LaneFunction<coxa::ptx::exp2_in_floats>::on_bits(a, b, c);
  if (kNumber == static_cast<int>(Routine::log2))
    return coxa::isa::LaneFunction<coxa::ptx::log2_in_floats>::on_bits(a, b, c);
  uint64_t result = 0;
  coxa::isa::routine::for_each([&]<coxa::isa::Routine kRoutine, auto kFunction> {
    if constexpr (static_cast<int>(kRoutine) == kNumber) result = coxa::isa::LaneFunction<kFunction>::on_bits(a, b, c);
  });
  return result;
}

// Nothing calls this. It has every routine compiled.
extern "C" CALLED void coxa_routines() {
  []<int... kNumbers>(std::integer_sequence<int, kNumbers...>) {
    (coxa_routine<kNumbers>(0, 0, 0), ...);
  }(std::make_integer_sequence<int, static_cast<int>(coxa::isa::Routine::count)>());
}
