#include "softgpu/check/unset/bit_rules.h"

#include <catch2/catch_test_macros.hpp>
#include <random>
#include <vector>

#include "softgpu/isa/primitives.h"

namespace coxa::check {
namespace {

using isa::Node;
using isa::Op;
using isa::Type;

Node node_of(Op op, Type on, Type type) { return {.op = op, .type = type, .on = on, .args = {0, 1, 2}}; }

// Few bits, many, a run of them, or none.
uint64_t some_bits(std::mt19937_64& random) {
  const uint64_t a = random(), b = random(), c = random();
  const uint64_t kinds[] = {0, a, a & b & c, uint64_t{1} << a % 64, UINT64_MAX << a % 64, UINT64_MAX >> a % 64, a % 40};
  return kinds[random() % std::size(kinds)];
}

Operands random_operands(std::mt19937_64& random, const Node& node) {
  Operands operands;
  for (size_t index = 0; index < operands.size(); ++index) {
    const Type type = node.op == Op::select && index != 0 ? node.type : node.on;
    const auto bits = [&] { return type == Type::b1 ? -(random() % 2) : some_bits(random) & all_ones(type); };
    operands[index] = {bits(), bits()};
  }
  return operands;
}

TEST_CASE("no value of the unset bits changes a bit of a result that counts as set") {
  std::vector<Node> nodes;
  const auto add = [&](Op op, auto form) { nodes.push_back(node_of(op, form.kOn, form.kType)); };
  isa::for_each_integer_primitive(add);
  isa::for_each_float_primitive(add);
  std::mt19937_64 random(1);
  for (const Node& node : nodes) {
    CAPTURE(node.op, node.on, node.type);
    uint64_t changed_though_set = 0;
    for (int round = 0; round < 500; ++round) {
      const auto [a, b, c] = random_operands(random, node);
      const uint64_t unset = spread(node, {a, b, c}).unset, result = evaluate(node, a.value, b.value, c.value);
      for (int flips = 0; flips < 16; ++flips) {
        const uint64_t in_a = a.unset & (node.on == Type::b1 ? -(random() % 2) : random());
        const uint64_t other =
            evaluate(node, a.value ^ in_a, b.value ^ (b.unset & random()), c.value ^ (c.unset & random()));
        changed_though_set |= (other ^ result) & ~unset;
      }
    }
    CHECK(changed_though_set == 0);
  }
}

TEST_CASE("unset bits that cannot reach a result are dropped") {
  const auto unset = [](Op op, Operand a, Operand b = {}, Type type = Type::u32) {
    return spread(node_of(op, Type::u32, type), {a, b}).unset;
  };
  const Operand upper_half = {0x1234'0005, 0xffff'0000};
  CHECK(unset(Op::bit_and, upper_half, {0xffff}) == 0);
  CHECK(unset(Op::bit_or, upper_half, {0xff00'0000}) == 0x00ff'0000);
  CHECK(unset(Op::shift_left, upper_half, {12}) == 0xf000'0000);
  CHECK(unset(Op::add, upper_half, {1}) == 0xffff'0000);
  CHECK(unset(Op::add, {0, 0xf}, {0x100}) == 0xf);
  CHECK(unset(Op::mul, upper_half, {0}) == 0);
  CHECK(unset(Op::mul, upper_half, {3}) == 0xffff'0000);
  CHECK(unset(Op::equal, upper_half, {4}, Type::b1) == 0);
  CHECK(unset(Op::equal, upper_half, {5}, Type::b1) == UINT64_MAX);
  CHECK(unset(Op::less, {3, 0xf}, {16}, Type::b1) == 0);
  CHECK(unset(Op::trailing_zeros, upper_half) == 0);
  CHECK(unset(Op::from_half, upper_half, {}, Type::f32) == 0);
}

}  // namespace
}  // namespace coxa::check
