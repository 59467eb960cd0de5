// The interpreter's code: an array of steps, each of which does one operation for a whole wave and jumps to the next.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "softgpu/cpu/wave.h"
#include "softgpu/isa/primitives.h"

namespace coxa::interpreter {

using namespace cpu;

// A wave, with room for the values that live within one instruction. Steps name their operands by offset in here.
// A b1 is a 64-bit mask, whether or not it varies.
struct Frame {
  static constexpr uint32_t kTemporaries = 768;

  Wave wave;
  uint64_t zero;  // always
  uint64_t uniform[kTemporaries];
  alignas(64) uint32_t varying[2 * kTemporaries][kMaxLanes];
};

struct Step;

// Returns the value that the block's exit asks for.
using Handler = uint64_t (*)(Frame& frame, const Step* step);

struct Step {
  Handler run = nullptr;
  uint32_t out = 0;
  uint32_t spare_lanes = ~0u;  // zero if inactive lanes of the result must keep their values
  std::array<uint32_t, 3> in{};
  uint32_t first_register = 0;  // of a step that indexes registers

  // A uniform operand is the OR of what lies at its offset, which for a constant is Frame::zero, and this.
  std::array<uint64_t, 3> constant{};
  const void* detail = nullptr;  // a HostRoutine, Access, MatrixProduct, ImageAccess or LaneTable
};

inline uint32_t* lanes_at(Frame& frame, uint32_t offset) {
  return reinterpret_cast<uint32_t*>(reinterpret_cast<std::byte*>(&frame) + offset);
}

template <class T>
[[gnu::always_inline]] inline T uniform_operand(Frame& frame, const Step* step, size_t index) {
  decltype(to_bits(T{})) bits = 0;
  std::memcpy(&bits, lanes_at(frame, step->in[index]), sizeof bits);
  return from_bits<T>(bits | step->constant[index]);
}

template <class T>
[[gnu::always_inline]] inline void set_uniform_result(Frame& frame, const Step* step, T value) {
  const auto bits = to_bits(value);
  std::memcpy(lanes_at(frame, step->out), &bits, sizeof bits);
}

#define COXA_NEXT_STEP [[clang::musttail]] return step[1].run(frame, step + 1)

// The handlers of one form of a primitive, by which of its arguments vary: bit i stands for argument i.
using Shapes = std::array<Handler, 8>;

// Null if there is no such primitive.
const Shapes* find_integer_steps(Op op, Type on, Type result);
const Shapes* find_float_steps(Op op, Type on, Type result);

// The handlers of everything else. Operands are in the order of the node's arguments.
namespace steps {

Handler copy(bool wide, bool from_varying, bool to_varying);
Handler read_indexed(bool vector, bool wide);
Handler write_indexed(bool vector, bool wide);
Handler access(const Access& access, Type offset, bool indexed);

uint64_t finish(Frame& frame, const Step* step);
uint64_t call_once(Frame& frame, const Step* step);
uint64_t call_by_lane(Frame& frame, const Step* step);
uint64_t lane_table(Frame& frame, const Step* step);
uint64_t first_lane(Frame& frame, const Step* step);
uint64_t read_lane(Frame& frame, const Step* step);
uint64_t write_lane(Frame& frame, const Step* step);
uint64_t gather(Frame& frame, const Step* step);
uint64_t scatter(Frame& frame, const Step* step);
uint64_t matrix(Frame& frame, const Step* step);
uint64_t fence(Frame& frame, const Step* step);
uint64_t set_rounding(Frame& frame, const Step* step);
uint64_t clock(Frame& frame, const Step* step);
uint64_t interrupt(Frame& frame, const Step* step);
uint64_t image(Frame& frame, const Step* step);
uint64_t signal(Frame& frame, const Step* step);
uint64_t global_sync(Frame& frame, const Step* step);

// For watched dispatches. Their detail is the Block; the first has its node as a constant, and the second as `out`.
uint64_t observe_nodes(Frame& frame, const Step* step);
uint64_t observe_access(Frame& frame, const Step* step);
uint64_t observe_exit(Frame& frame, const Step* step);
// The first has the Fence as a constant. The second goes on its constant's number of steps ahead if the wave is
// followed.
uint64_t observe_fence(Frame& frame, const Step* step);
uint64_t leap_if_followed(Frame& frame, const Step* step);

}  // namespace steps

// MXCSR with every exception masked, denormals kept, and rounding to nearest.
constexpr uint32_t kPlainFloatControl = 0x1f80;

}  // namespace coxa::interpreter
