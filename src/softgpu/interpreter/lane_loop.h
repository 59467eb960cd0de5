// Makes handlers out of functions of one lane: a vectorised loop for each way in which the arguments can vary.
#pragma once

#include <utility>

#include "softgpu/cpu/lanes.h"
#include "softgpu/interpreter/step.h"

namespace coxa::interpreter {

// Kernels often run in a single thread, and then a step works on that lane alone.
inline bool is_lone(uint64_t exec) { return (exec ^ (exec - 1)) > exec - 1; }

// Where a result waits when some lanes of its register must keep their values. No instruction has so many temporaries
// that they reach these rows.
constexpr uint32_t kStagedResult = sizeof(Frame) - 2 * kMaxLanes * sizeof(uint32_t);

// It saves what registers it uses, so that handlers need no stack frame for the case that calls it.
template <int kWords>
[[gnu::noinline, clang::preserve_most]] void merge_staged(Frame& frame, const Step* step) {
  const uint64_t exec = frame.wave.exec();
  for (size_t first = 0; first < kWords * kMaxLanes; first += kHalfWave) {
    if (const uint32_t mask = exec >> first % kMaxLanes)
      merge_half(lanes_at(frame, step->out) + first, lanes_at(frame, kStagedResult) + first, mask);
  }
}

// Calls fill(first lane, out) for each half of the wave up to the last active lane, and keeps what it must of the old
// result.
template <int kWords, class Fill>
[[gnu::always_inline]] inline void for_each_half(Frame& frame, const Step* step, Fill fill) {
  uint64_t exec = frame.wave.exec();
  const bool direct = exec == UINT64_MAX || exec == UINT32_MAX || step->spare_lanes != 0;
  uint32_t* const out = lanes_at(frame, direct ? step->out : kStagedResult);
#pragma nounroll
  for (size_t first = 0; exec != 0; first += kHalfWave, exec >>= kHalfWave) fill(first, out + first);
  if (!direct) merge_staged<kWords>(frame, step);
}

template <class T, bool kVaries>
class Argument {
 public:
  Argument(Frame& frame, const Step* step, size_t index) {
    if constexpr (std::is_same_v<T, bool>) {
      mask_ = uniform_operand<uint64_t>(frame, step, index);
    } else if constexpr (kVaries) {
      lanes_ = lanes_at(frame, step->in[index]);
    } else {
      value_ = uniform_operand<T>(frame, step, index);
    }
  }

  [[gnu::always_inline]] T operator()(size_t first, uint32_t lane) const {
    if constexpr (std::is_same_v<T, bool>) {
      return (static_cast<uint32_t>(mask_ >> first) & 1u << lane) != 0;
    } else if constexpr (kVaries) {
      return load_lane<T>(lanes_ + first, lane);
    } else {
      return value_;
    }
  }

 private:
  const uint32_t* lanes_ = nullptr;
  uint64_t mask_ = 0;
  T value_{};
};

template <auto kFunction>
struct LaneLoop;

template <class Result, class... Args, Result (*kFunction)(Args...)>
struct LaneLoop<kFunction> {
  static constexpr auto kIndices = std::index_sequence_for<Args...>{};

  template <unsigned kShape>
  static uint64_t run(Frame& frame, const Step* step) {
    with_arguments<kShape>(frame, step, kIndices);
    COXA_NEXT_STEP;
  }

  // A condition is a mask either way, so a select needs no handlers for a uniform one.
  static constexpr Shapes shapes() {
    return []<unsigned... kShape>(std::integer_sequence<unsigned, kShape...>) {
      constexpr unsigned kCondition = (std::is_same_v<Args, bool> || ...);
      return Shapes{run < kShape == 0 ? 0 : kShape | kCondition > ...};
    }(std::make_integer_sequence<unsigned, 1u << sizeof...(Args)>{});
  }

 private:
  template <unsigned kShape, size_t... kIndex>
  [[gnu::always_inline]] static void with_arguments(Frame& frame, const Step* step, std::index_sequence<kIndex...>) {
    if constexpr (kShape == 0) {
      set_uniform_result(frame, step, kFunction(uniform_operand<Args>(frame, step, kIndex)...));
    } else if constexpr (std::is_same_v<Result, bool>) {
      compare(frame, step, Argument<Args, (kShape >> kIndex & 1) != 0>(frame, step, kIndex)...);
    } else {
      compute(frame, step, Argument<Args, (kShape >> kIndex & 1) != 0>(frame, step, kIndex)...);
    }
  }

  template <class... Arguments>
  [[gnu::always_inline]] static void compute(Frame& frame, const Step* step, Arguments... arguments) {
    if (const uint64_t exec = frame.wave.exec(); is_lone(exec)) {
      const size_t lane = std::countr_zero(exec);
      return store_lane(lanes_at(frame, step->out) + lane, 0, kFunction(arguments(lane, 0)...));
    }
    for_each_half<sizeof(Result) / 4>(frame, step, [=](size_t first, uint32_t* out) {
      COXA_VECTORISE
      for (uint32_t lane = 0; lane < kHalfWave; ++lane) store_lane(out, lane, kFunction(arguments(first, lane)...));
    });
  }

  // Inactive lanes give 0, and only as many bits are written as the wave has lanes, so the mask is also its own ballot.
  template <class... Arguments>
  [[gnu::always_inline]] static void compare(Frame& frame, const Step* step, Arguments... arguments) {
    const uint64_t exec = frame.wave.exec();
    const bool lone = is_lone(exec);
    uint64_t mask = lone ? to_bits(kFunction(arguments(std::countr_zero(exec), 0)...)) : 0;
#pragma nounroll
    for (size_t first = 0; !lone && first < kMaxLanes && exec >> first != 0; first += kHalfWave) {
      alignas(32) uint32_t holds[kHalfWave];
      COXA_VECTORISE
      for (uint32_t lane = 0; lane < kHalfWave; ++lane) holds[lane] = -uint32_t{kFunction(arguments(first, lane)...)};
      uint32_t bits = 0;
      for (uint32_t lane = 0; lane < kHalfWave; lane += kVectorLanes)
        bits |= sign_bits(I32x8(vector_at(holds + lane))) << lane;
      mask |= uint64_t{bits} << first;
    }
    frame.wave.lanes == kMaxLanes ? set_uniform_result(frame, step, mask & exec)
                                  : set_uniform_result<uint32_t>(frame, step, mask & exec);
  }
};

// A primitive, or an equal function that makes a better loop.
template <auto kFunction>
constexpr auto kFastestForm = kFunction;

// The handlers of a family of primitives.
class StepTable {
 public:
  template <auto kFunction>
  void operator()(Op op, LaneFunction<kFunction> function) {
    entries_[size_++] = {op, function.kOn, function.kType, LaneLoop<kFastestForm<kFunction>>::shapes()};
  }

  const Shapes* find(Op op, Type on, Type result) const {
    for (size_t i = 0; i < size_; ++i)
      if (entries_[i].op == op && entries_[i].on == on && entries_[i].result == result) return &entries_[i].shapes;
    return nullptr;
  }

 private:
  struct Entry {
    Op op;
    Type on, result;
    Shapes shapes;
  };

  std::array<Entry, 64> entries_{};
  size_t size_ = 0;
};

}  // namespace coxa::interpreter
