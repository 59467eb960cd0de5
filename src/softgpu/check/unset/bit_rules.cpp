#include "softgpu/check/unset/bit_rules.h"

#include <bit>

#include "softgpu/cpu/routines.h"
#include "softgpu/isa/primitives.h"

namespace coxa::check {
namespace {

using isa::Node;
using isa::Op;
using isa::Type;

constexpr uint64_t kAll = UINT64_MAX;
constexpr uint64_t kCount = 63;  // the bits of a count of bits

constexpr size_t index_of(Op op, Type on, Type type) {
  return (static_cast<size_t>(op) * 8 + static_cast<size_t>(on)) * 8 + static_cast<size_t>(type);
}

isa::Evaluate function_of(const Node& node) {
  static const auto kFunctions = [] {
    std::array<isa::Evaluate, index_of(Op::call, Type::none, Type::none)> functions = {};
    const auto add = [&](Op op, auto form) { functions[index_of(op, form.kOn, form.kType)] = form.on_bits; };
    isa::for_each_integer_primitive(add);
    isa::for_each_float_primitive(add);
    for (const Op op : {Op::bit_and, Op::bit_or, Op::bit_xor})
      functions[index_of(op, Type::b1, Type::b1)] = functions[index_of(op, Type::u64, Type::u64)];
    functions[index_of(Op::select, Type::b1, Type::b1)] = functions[index_of(Op::select, Type::b1, Type::u64)];
    return functions;
  }();
  return node.op == Op::call ? cpu::host_routine(static_cast<isa::Routine>(node.immediate)).one
                             : kFunctions[index_of(node.op, node.on, node.type)];
}

Spread moved(uint64_t bits) { return {bits, true}; }
Spread computed(uint64_t bits) { return {bits, false}; }

uint64_t least(Operand x) { return x.value & ~x.unset; }
uint64_t most(Operand x) { return x.value | x.unset; }

// Arithmetic on an unset number is no copy, even where adding zero or doubling leaves its bits in order. A narrow
// number is worked on in a whole register, whatever lies above it.
bool is_unset_number(uint64_t unset) { return (unset & 0xff) == 0xff; }

// A carry is unset where the least and the greatest sums differ.
Spread of_sum(Operand a, Operand b, bool subtracts, uint64_t width) {
  const uint64_t unset = a.unset | b.unset;
  const uint64_t carries =
      subtracts ? (least(a) - most(b)) ^ (most(a) - least(b)) : (least(a) + least(b)) ^ (most(a) + most(b));
  const uint64_t sum = subtracts ? a.value - b.value : a.value + b.value;
  const bool stay = (carries & ~unset & width) == 0 && (a.unset & b.unset) == 0 &&
                    (((sum ^ a.value) & a.unset) | ((sum ^ b.value) & b.unset)) == 0;
  return {unset | carries, stay && !is_unset_number(unset)};
}

Spread of_product(Operand a, Operand b) {
  if (a.unset == 0) std::swap(a, b);
  if (b.unset == 0 && std::popcount(b.value) <= 1) return {a.unset * b.value, !is_unset_number(a.unset)};
  const auto upwards = [](Operand x, Operand factor) {
    return -((x.unset & -x.unset) * (most(factor) & -most(factor)));
  };
  return computed(upwards(a, b) | upwards(b, a));
}

Spread of_order(const Node& node, Operand a, Operand b) {
  const uint64_t sign = isa::is_signed(node.on) ? sign_bit(node.on) : 0;
  a.value ^= sign;
  b.value ^= sign;
  const auto holds = [&](uint64_t x, uint64_t y) { return node.op == Op::less ? x < y : x <= y; };
  return computed(holds(least(a), most(b)) == holds(most(a), least(b)) ? 0 : kAll);
}

Spread of_selection(const Operands& operands) {
  const auto [condition, a, b] = operands;
  if (condition.unset != 0) return computed((a.value ^ b.value) | a.unset | b.unset);
  return moved(condition.value != 0 ? a.unset : b.unset);
}

Spread of_integers(const Node& node, const Operands& operands) {
  const auto [a, b, c] = operands;
  const auto zeros_are_set = [&](auto count) { return count(uint32_t(least(a))) < count(uint32_t(a.unset)); };
  switch (node.op) {
    case Op::select:
      return of_selection(operands);
    case Op::low:
    case Op::high:
    case Op::pack:
    case Op::reverse_bits:
      return moved(function_of(node)(a.unset, b.unset, 0));
    case Op::bit_xor:
      return moved(node.args[0] == node.args[1] ? 0 : a.unset | b.unset);
    case Op::bit_and:
      return moved((a.unset & most(b)) | (b.unset & most(a)));
    case Op::bit_or:
      return moved((a.unset & ~least(b)) | (b.unset & ~least(a)));
    case Op::shift_left:
    case Op::shift_right:
      if ((b.unset & (isa::is_wide(node.type) ? 63 : 31)) != 0) return computed(most(a) != 0 ? kAll : 0);
      return moved(function_of(node)(a.unset, b.value, 0));
    case Op::add:
    case Op::sub:
      return of_sum(a, b, node.op == Op::sub, all_ones(node.type));
    case Op::mul:
      return of_product(a, b);
    case Op::mul_high:
      return computed(most(a) != 0 && most(b) != 0 ? kAll : 0);
    case Op::equal:
    case Op::not_equal:
      return computed(((a.value ^ b.value) & ~(a.unset | b.unset)) != 0 ? 0 : kAll);
    case Op::less:
    case Op::less_equal:
      return of_order(node, a, b);
    case Op::popcount:
      return computed(kCount);
    case Op::leading_zeros:
      return computed(zeros_are_set(std::countl_zero<uint32_t>) ? 0 : kCount);
    case Op::trailing_zeros:
      return computed(zeros_are_set(std::countr_zero<uint32_t>) ? 0 : kCount);
    case Op::from_half:
      return computed((a.unset & 0xffff) != 0 ? kAll : 0);
    default:
      return computed(kAll);
  }
}

Spread of_any(const Node& node, const Operands& operands) {
  const auto [a, b, c] = operands;
  if ((a.unset | b.unset | c.unset) == 0) return moved(0);
  if (node.op == Op::to_half) return computed(0xffff);
  if (node.op != Op::call) return isa::is_float(node.on) ? computed(kAll) : of_integers(node, operands);
  if (static_cast<isa::Routine>(node.immediate) != isa::Routine::permute_bytes || c.unset != 0) return computed(kAll);
  return moved(evaluate(node, a.unset, b.unset, c.value) ^ evaluate(node, 0, 0, c.value));
}

}  // namespace

uint64_t evaluate(const Node& node, uint64_t a, uint64_t b, uint64_t c) {
  return function_of(node)(a, b, c) & all_ones(node.type);
}

Spread spread(const Node& node, const Operands& operands) {
  const Spread result = of_any(node, operands);
  return {result.unset & all_ones(node.type), result.only_moved};
}

}  // namespace coxa::check
