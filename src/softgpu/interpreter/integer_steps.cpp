// The handlers of the integer primitives.
#include "softgpu/interpreter/lane_loop.h"

namespace coxa::interpreter {
namespace {

using primitive::high;
using primitive::low;
using primitive::pack;

// The words of 64-bit lanes lie in separate registers. Addresses are made of these three operations, so they work on
// the words as they lie, which saves interleaving them.
uint64_t add_by_words(uint64_t a, uint64_t b) {
  const uint32_t sum = low(a) + low(b);
  return pack(sum, high(a) + high(b) + (sum < low(a)));
}

uint64_t shift_left_by_words(uint64_t a, uint32_t count) {
  const uint32_t lower = low(a) << count % 32;
  const uint32_t upper = high(a) << count % 32 | low(a) >> 1 >> ~count % 32;
  return pack(count & 32 ? 0 : lower, count & 32 ? lower : upper);
}

bool less_by_words(uint64_t a, uint64_t b) { return high(a) == high(b) ? low(a) < low(b) : high(a) < high(b); }

}  // namespace

template <>
constexpr auto kFastestForm<primitive::add<uint64_t>> = add_by_words;
template <>
constexpr auto kFastestForm<primitive::shift_left<uint64_t>> = shift_left_by_words;
template <>
constexpr auto kFastestForm<primitive::less<uint64_t>> = less_by_words;

const Shapes* find_integer_steps(Op op, Type on, Type result) {
  static const StepTable table = [] {
    StepTable all;
    for_each_integer_primitive(all);
    return all;
  }();
  return table.find(op, on, result);
}

}  // namespace coxa::interpreter
