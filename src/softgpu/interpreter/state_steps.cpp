// The handlers that move data between registers, lanes and memory, or that reach outside the wave.
#include "softgpu/cpu/access.h"
#include "softgpu/cpu/image.h"
#include "softgpu/cpu/matrix_unit.h"
#include "softgpu/cpu/routines.h"
#include "softgpu/interpreter/lane_loop.h"

namespace coxa::interpreter::steps {
namespace {

template <class T>
const T& detail(const Step* step) {
  return *static_cast<const T*>(step->detail);
}

// Both words of a wide value are read before either is written, since the pairs may overlap.
template <int kWords>
[[gnu::always_inline]] inline void copy_lanes(Frame& frame, const Step* step, const uint32_t* from) {
  using Bits = std::conditional_t<kWords == 2, uint64_t, uint32_t>;
  if (const uint64_t exec = frame.wave.exec(); is_lone(exec))
    return store_lane(lanes_at(frame, step->out), std::countr_zero(exec),
                      load_lane<Bits>(from, std::countr_zero(exec)));
  for_each_half<kWords>(frame, step, [=](size_t first, uint32_t* out) {
    for (uint32_t lane = 0; lane < kHalfWave; lane += kVectorLanes) {
      U32x8 words[kWords];
      for (int word = 0; word < kWords; ++word) words[word] = vector_at(from + word * kMaxLanes + first + lane);
      for (int word = 0; word < kWords; ++word) vector_at(out + word * kMaxLanes + lane) = words[word];
    }
  });
}

template <class T>
uint64_t copy_varying(Frame& frame, const Step* step) {
  copy_lanes<sizeof(T) / 4>(frame, step, lanes_at(frame, step->in[0]));
  COXA_NEXT_STEP;
}

template <class T>
uint64_t copy_uniform(Frame& frame, const Step* step) {
  set_uniform_result(frame, step, uniform_operand<T>(frame, step, 0));
  COXA_NEXT_STEP;
}

template <class T>
uint64_t broadcast(Frame& frame, const Step* step) {
  const uint64_t value = uniform_operand<T>(frame, step, 0);
  if (const uint64_t exec = frame.wave.exec(); is_lone(exec)) {
    store_lane<T>(lanes_at(frame, step->out), std::countr_zero(exec), value);
    COXA_NEXT_STEP;
  }
  for_each_half<sizeof(T) / 4>(frame, step, [=](size_t, uint32_t* out) {
    for (size_t word = 0; word < sizeof(T) / 4; ++word)
      for (uint32_t lane = 0; lane < kHalfWave; lane += kVectorLanes)
        vector_at(out + word * kMaxLanes + lane) = U32x8{} + static_cast<uint32_t>(value >> 32 * word);
  });
  COXA_NEXT_STEP;
}

// As on hardware, an index beyond the file reads register 0, and writes nothing.
template <class T, bool kVector>
uint64_t read_at_index(Frame& frame, const Step* step) {
  const uint64_t number = uint64_t{step->first_register} + uniform_operand<uint32_t>(frame, step, 0);
  if constexpr (kVector) {
    copy_lanes<sizeof(T) / 4>(frame, step, frame.wave.vgpr[number < kFirstAccumulator ? number : 0]);
  } else {
    set_uniform_result<T>(frame, step, frame.wave.scalar_pair(number < kM0 ? number : 0));
  }
  COXA_NEXT_STEP;
}

template <class T, bool kVector>
uint64_t write_at_index(Frame& frame, const Step* step) {
  const uint64_t number = uint64_t{step->first_register} + uniform_operand<uint32_t>(frame, step, 1);
  Step target = *step;
  if (kVector && number < kFirstAccumulator) {
    target.out = offsetof(Wave, vgpr) + number * sizeof frame.wave.vgpr[0];
    copy_lanes<sizeof(T) / 4>(frame, &target, lanes_at(frame, step->in[0]));
  } else if (!kVector && number < kM0) {
    target.out = offsetof(Wave, sgpr) + number * sizeof frame.wave.sgpr[0];
    set_uniform_result(frame, &target, uniform_operand<T>(frame, step, 0));
  }
  COXA_NEXT_STEP;
}

template <int kOffsetWords, bool kIndexed>
uint64_t access_lanes(Frame& frame, const Step* step) {
  const uint32_t* offsets = lanes_at(frame, step->in[0]);
  access_memory(frame.wave, detail<Access>(step),
                {.base = uniform_operand<uint64_t>(frame, step, 1),
                 .low = kOffsetWords >= 1 ? offsets : nullptr,
                 .high = kOffsetWords == 2 ? offsets + kMaxLanes : nullptr,
                 .index = kIndexed ? lanes_at(frame, step->in[2]) : nullptr});
  COXA_NEXT_STEP;
}

uint64_t access_scalars(Frame& frame, const Step* step) {
  load_scalars(frame.wave, detail<Access>(step), uniform_operand<uint64_t>(frame, step, 1));
  COXA_NEXT_STEP;
}

template <class Bits>
void call_on_lanes(Frame& frame, const Step* step) {
  if (const uint64_t exec = frame.wave.exec(); is_lone(exec)) {
    const uint32_t lane = std::countr_zero(exec);
    const auto in = [&](int index) { return load_lane<uint64_t>(lanes_at(frame, step->in[index]), lane); };
    return store_lane<Bits>(lanes_at(frame, step->out), lane, detail<HostRoutine>(step).one(in(0), in(1), in(2)));
  }
  for_each_half<sizeof(Bits) / 4>(frame, step, [&](size_t first, uint32_t* out) {
    const auto in = [&](int index) { return lanes_at(frame, step->in[index]) + first; };
    detail<HostRoutine>(step).half_wave(out, in(0), in(1), in(2));
  });
}

}  // namespace

Handler copy(bool wide, bool from_varying, bool to_varying) {
  if (from_varying) return wide ? copy_varying<uint64_t> : copy_varying<uint32_t>;
  if (to_varying) return wide ? broadcast<uint64_t> : broadcast<uint32_t>;
  return wide ? copy_uniform<uint64_t> : copy_uniform<uint32_t>;
}

Handler read_indexed(bool vector, bool wide) {
  if (vector) return wide ? read_at_index<uint64_t, true> : read_at_index<uint32_t, true>;
  return wide ? read_at_index<uint64_t, false> : read_at_index<uint32_t, false>;
}

Handler write_indexed(bool vector, bool wide) {
  if (vector) return wide ? write_at_index<uint64_t, true> : write_at_index<uint32_t, true>;
  return wide ? write_at_index<uint64_t, false> : write_at_index<uint32_t, false>;
}

Handler access(const Access& access, Type offset, bool indexed) {
  if (access.kind == Access::Kind::scalar_load) return access_scalars;
  if (indexed) return access_lanes<1, true>;
  return offset == Type::none ? access_lanes<0, false>
         : is_wide(offset)    ? access_lanes<2, false>
                              : access_lanes<1, false>;
}

uint64_t finish(Frame& frame, const Step* step) { return uniform_operand<uint64_t>(frame, step, 0); }

uint64_t call_once(Frame& frame, const Step* step) {
  const auto& routine = detail<HostRoutine>(step);
  const auto in = [&](int index) { return uniform_operand<uint64_t>(frame, step, index); };
  const uint64_t result = routine.one(in(0), in(1), in(2));
  is_wide(routine.result) ? set_uniform_result(frame, step, result) : set_uniform_result<uint32_t>(frame, step, result);
  COXA_NEXT_STEP;
}

uint64_t call_by_lane(Frame& frame, const Step* step) {
  is_wide(detail<HostRoutine>(step).result) ? call_on_lanes<uint64_t>(frame, step)
                                            : call_on_lanes<uint32_t>(frame, step);
  COXA_NEXT_STEP;
}

uint64_t lane_table(Frame& frame, const Step* step) {
  copy_lanes<1>(frame, step, detail<LaneTable>(step).data());
  COXA_NEXT_STEP;
}

uint64_t first_lane(Frame& frame, const Step* step) {
  set_uniform_result(frame, step, lanes_at(frame, step->in[0])[std::countr_zero(frame.wave.exec()) % kMaxLanes]);
  COXA_NEXT_STEP;
}

uint64_t read_lane(Frame& frame, const Step* step) {
  set_uniform_result(frame, step, lanes_at(frame, step->in[0])[uniform_operand<uint32_t>(frame, step, 1)]);
  COXA_NEXT_STEP;
}

uint64_t write_lane(Frame& frame, const Step* step) {
  lanes_at(frame, step->out)[uniform_operand<uint32_t>(frame, step, 1)] = uniform_operand<uint32_t>(frame, step, 0);
  COXA_NEXT_STEP;
}

uint64_t gather(Frame& frame, const Step* step) {
  const uint32_t* values = lanes_at(frame, step->in[0]);
  const uint32_t* sources = lanes_at(frame, step->in[1]);
  LaneTable moved;
  for (uint32_t lane = 0; lane < frame.wave.lanes; ++lane) moved[lane] = values[sources[lane] % kMaxLanes];
  copy_lanes<1>(frame, step, moved.data());
  COXA_NEXT_STEP;
}

uint64_t scatter(Frame& frame, const Step* step) {
  const uint32_t* values = lanes_at(frame, step->in[0]);
  const uint32_t* targets = lanes_at(frame, step->in[1]);
  LaneTable moved{};
  for_each_lane(frame.wave.exec(), [&](uint32_t lane) { moved[targets[lane] % kMaxLanes] = values[lane]; });
  copy_lanes<1>(frame, step, moved.data());
  COXA_NEXT_STEP;
}

uint64_t image(Frame& frame, const Step* step) {
  access_image(frame.wave, detail<ImageAccess>(step));
  COXA_NEXT_STEP;
}

uint64_t matrix(Frame& frame, const Step* step) {
  multiply(frame.wave, detail<MatrixProduct>(step));
  COXA_NEXT_STEP;
}

uint64_t fence(Frame& frame, const Step* step) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  COXA_NEXT_STEP;
}

uint64_t set_rounding(Frame& frame, const Step* step) {
  constexpr uint32_t kHostDirections[] = {0, 2, 1, 3};  // MXCSR has down before up
  __builtin_ia32_ldmxcsr(kPlainFloatControl | kHostDirections[step->constant[0]] << 13);
  COXA_NEXT_STEP;
}

uint64_t clock(Frame& frame, const Step* step) {
  set_uniform_result(frame, step, frame.wave.group->services->clock());
  COXA_NEXT_STEP;
}

uint64_t interrupt(Frame& frame, const Step* step) {
  frame.wave.group->services->interrupt(uniform_operand<uint32_t>(frame, step, 0));
  COXA_NEXT_STEP;
}

uint64_t signal(Frame& frame, const Step* step) {
  set_uniform_result(frame, step, signal_barrier(frame.wave, uniform_operand<uint32_t>(frame, step, 0) != 0));
  COXA_NEXT_STEP;
}

uint64_t global_sync(Frame& frame, const Step* step) {
  const auto in = [&](int index) { return uniform_operand<uint64_t>(frame, step, index); };
  set_uniform_result(frame, step, ask_global_sync(frame.wave, in(0), in(1), in(2)));
  COXA_NEXT_STEP;
}

}  // namespace coxa::interpreter::steps
