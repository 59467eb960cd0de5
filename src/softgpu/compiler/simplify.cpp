// Constant folding, identities, and bounds on values. Floats are left alone.
#include "softgpu/compiler/simplify.h"

#include <bit>
#include <tuple>

#include "base/bits.h"
#include "softgpu/isa/primitives.h"

namespace coxa::compiler {
namespace {

Id fold(Graph& g, const Node& node) {
  std::array<uint64_t, 3> bits{};
  for (size_t i = 0; i < node.args.size(); ++i) {
    if (!g.known(node.args[i])) return kNone;
    bits[i] = *g.known(node.args[i]);
  }
  const isa::Evaluate evaluate = isa::integer_function(node.op, node.on, node.type);
  return evaluate ? g.constant(node.type, evaluate(bits[0], bits[1], bits[2])) : kNone;
}

Id simplify_right_shift(Graph& g, const Node& node, uint32_t count) {
  const Id a = node.args[0];
  if (!is_signed(node.on)) return g[a].ones >> count == 0 ? g.constant(node.type, 0) : kNone;
  if ((g[a].ones & sign_bit(node.on)) == 0) return g.apply(Op::shift_right, a, node.args[1]);
  // This is how compilers extend an index and scale it in one instruction.
  if (g[a].is(Op::pack) && g.known(g.arg(a, 0)) == 0 && count <= 32)
    return g.apply_constant(Op::shift_left, g.extend(g.arg(a, 1), true), 32 - count);
  return kNone;
}

Id simplify_with_constant(Graph& g, const Node& node, uint64_t b) {
  const Id a = node.args[0];
  const uint32_t count = b % bit_width(node.on);
  if (!node.varying && g[a].is(node.op) && g.known(g[a].args.back()) && (node.op == Op::add || is_bitwise(node.op)))
    return g.apply(node.op, g.arg(a, 0), g.apply(node.op, g.arg(a, 1), node.args[1]));
  switch (node.op) {
    case Op::add:
    case Op::sub:
    case Op::bit_xor:
      return b == 0 ? a : kNone;
    case Op::mul:
      if (b == 0) return node.args[1];
      return std::has_single_bit(b) ? g.apply_constant(Op::shift_left, a, std::countr_zero(b)) : kNone;
    case Op::bit_and:
      return (g[a].ones & ~b) == 0 ? a : (g[a].ones & b) == 0 ? g.constant(node.type, 0) : kNone;
    case Op::bit_or:
      return b == 0 ? a : (g[a].ones & ~b) == 0 ? node.args[1] : kNone;
    case Op::shift_left:
      return count == 0 ? a : kNone;
    case Op::shift_right:
      return count == 0 ? a : simplify_right_shift(g, node, count);
    case Op::less:
    case Op::less_equal: {
      const bool holds = b < sign_bit(node.on) && g[a].most < b + (node.op == Op::less_equal);
      return holds ? g.constant(Type::b1, -1) : kNone;
    }
    default:
      return kNone;
  }
}

Id half_of(Graph& g, Id whole, bool upper) {
  const Node& node = g[whole];
  if (node.kind == Kind::undefined) return g.make(Kind::undefined, Type::u32, {});
  if (node.is(Op::pack)) return g.arg(whole, upper);
  if (node.kind == Kind::argument) return g.make(Kind::argument, Type::u32, {}, node.immediate + 4 * upper);
  if (node.kind != Kind::extend) return kNone;
  if (!upper) return g.arg(whole, 0);
  return is_signed(node.on) ? g.apply_signed(Op::shift_right, g.arg(whole, 0), g.constant(Type::u32, 31))
                            : g.constant(Type::u32, 0);
}

Id simplify_primitive(Graph& g, const Node& node) {
  if (is_float(node.on) || is_float(node.type)) return kNone;
  if (const Id folded = fold(g, node); folded != kNone) return folded;
  const Id a = node.args[0];
  if (node.op == Op::low || node.op == Op::high) return half_of(g, a, node.op == Op::high);
  if (node.args.size() < 2) return kNone;
  const Id b = node.args[1];
  if (node.op == Op::pack) return join_halves(g, a, b);
  if (node.op == Op::select) return g.known(a) == 0 ? node.args[2] : g.known(a) || b == node.args[2] ? b : kNone;
  if (const auto bits = g.known(b)) return simplify_with_constant(g, node, *bits);
  if (g.known(a) == 0 && (node.op == Op::shift_left || node.op == Op::shift_right)) return a;
  if (a != b) return kNone;
  if (node.op == Op::bit_and || node.op == Op::bit_or) return a;
  if (node.op == Op::equal) return g.constant(Type::b1, -1);
  return node.op == Op::bit_xor || node.op == Op::sub ? g.constant(node.type, 0) : kNone;
}

Id simplify_extend(Graph& g, const Node& node) {
  const Id a = node.args[0];
  if (const auto bits = g.known(a))
    return g.constant(Type::u64, is_signed(node.on) ? int64_t{static_cast<int32_t>(*bits)} : *bits);
  return is_signed(node.on) && (g[a].ones & sign_bit(Type::u32)) == 0 ? g.extend(a, false) : kNone;
}

// Sees through writes to single lanes, which is where compilers spill scalar registers.
Id simplify_read_lane(Graph& g, const Node& node) {
  const Id value = node.args[0];
  if (!g[value].varying) return value;
  const auto lane = g.known(node.args[1]);
  if (!lane || !g[value].is(Op::select) || g[g.arg(value, 0)].kind != Kind::lane_bit) return kNone;
  const auto mask = g.known(g.arg(g.arg(value, 0), 0));
  return mask ? g.make(Kind::read_lane, node.type, {g.arg(value, *mask >> *lane & 1 ? 1 : 2), node.args[1]}) : kNone;
}

Id simplify_word(Graph& g, const Node& node) {
  const Id source = node.args[0];
  if (g[source].type == Type::none) return kNone;
  if (is_wide(g[source].type) == is_wide(node.type)) return source;
  return g.apply(node.immediate == 0 ? Op::low : Op::high, source);
}

Id simplify_active(Graph& g, const Node& node) {
  const Id value = node.args[0];
  const Id mask = node.args[1];
  const Kind kind = g[value].kind;
  if (kind == Kind::undefined) return g.constant(node.type, 0);
  if (kind == Kind::merge && g.arg(value, 0) == mask) return g.arg(value, 1);
  if (kind == Kind::lane_bit) return kNone;
  const bool may_shed_lanes = g[value].varying && (kind == Kind::merge || kind == Kind::phi);
  return !may_shed_lanes || g.known(mask) == all_ones(g.mask_type()) ? value : kNone;
}

Id simplify_merge(Graph& g, const Node& node) {
  const Id mask = node.args[0];
  const Id old = node.args[2];
  if (g.known(mask) == all_ones(g.mask_type()) || g[old].kind == Kind::undefined) return node.args[1];
  if (g[old].kind == Kind::merge && g.arg(old, 0) == mask)
    return g.make(Kind::merge, node.type, {mask, node.args[1], g.arg(old, 2)});
  return kNone;
}

struct Bounds {
  uint64_t ones = UINT64_MAX, most = UINT64_MAX;
};

// Of a sum or a product whose low `zeros` bits are clear.
Bounds arithmetic_bounds(__uint128_t most, uint32_t zeros, Type type) {
  const uint64_t bound = most > all_ones(type) ? all_ones(type) : static_cast<uint64_t>(most);
  return {low_bits(std::bit_width(bound)) & ~low_bits(zeros), bound};
}

Bounds primitive_bounds(const Graph& g, const Node& node) {
  if (is_float(node.on) || is_float(node.type)) return {};
  const Node& a = g[node.args[0]];
  const Node& b = g[node.args.back()];
  const uint32_t count = b.immediate % bit_width(node.on);
  switch (node.op) {
    case Op::bit_and:
      return {a.ones & b.ones, std::min(a.most, b.most)};
    case Op::bit_or:
    case Op::bit_xor:
      return {a.ones | b.ones};
    case Op::add:
      if ((a.ones & b.ones) == 0) return {a.ones | b.ones, a.most + b.most};
      return arithmetic_bounds(__uint128_t{a.most} + b.most, std::countr_zero(a.ones | b.ones), node.type);
    case Op::sub:
      return {~low_bits(std::countr_zero(a.ones | b.ones))};
    case Op::mul:
      return arithmetic_bounds(__uint128_t{a.most} * b.most, std::countr_zero(a.ones) + std::countr_zero(b.ones),
                               node.type);
    case Op::shift_left:
      if (b.kind != Kind::constant) return {};
      return {a.ones << count, arithmetic_bounds(__uint128_t{a.most} << count, 0, node.type).most};
    case Op::shift_right:
      if (is_signed(node.on)) return {};
      return b.kind == Kind::constant ? Bounds{a.ones >> count, a.most >> count} : Bounds{.most = a.most};
    case Op::select:
      return {g[node.args[1]].ones | b.ones, std::max(g[node.args[1]].most, b.most)};
    case Op::low:
      return {a.ones, a.most};
    default:
      return {};
  }
}

Bounds bounds_of(const Graph& g, const Node& node) {
  switch (node.kind) {
    case Kind::constant:
      return {node.immediate};
    case Kind::lane_field:
      return {LaneField::of(node.immediate).most()};
    case Kind::word: {
      const Node& source = g[node.args[0]];
      return {source.kind == Kind::access && g.accesses[source.immediate].bytes < 4
                  ? low_bits(8 * g.accesses[source.immediate].bytes)
                  : UINT64_MAX};
    }
    case Kind::lane_table: {
      Bounds bounds = {0, 0};
      for (const uint32_t value : g.tables[node.immediate])
        bounds = {bounds.ones | value, std::max<uint64_t>(bounds.most, value)};
      return bounds;
    }
    case Kind::extend:
      if (is_signed(node.on)) return {g[node.args[0]].ones | ~uint64_t{UINT32_MAX}};
      return {g[node.args[0]].ones, g[node.args[0]].most};
    case Kind::primitive:
      return primitive_bounds(g, node);
    default:
      return {};
  }
}

}  // namespace

Id spread_condition(const Graph& g, Id mask) {
  const bool spreads =
      g[mask].is(Op::select) && g.known(g.arg(mask, 1)) == all_ones(g.mask_type()) && g.known(g.arg(mask, 2)) == 0;
  return spreads ? g.arg(mask, 0) : kNone;
}

void order_operands(const Graph& g, Node& node) {
  const bool commutes = is_bitwise(node.op) || node.op == Op::add || node.op == Op::mul;
  if (node.kind != Kind::primitive || !commutes || is_float(node.on)) return;
  const auto rank = [&](Id id) { return std::tuple(g[id].kind == Kind::constant, !g[id].varying, id); };
  if (rank(node.args[1]) < rank(node.args[0])) std::swap(node.args[0], node.args[1]);
}

Id simplify(Graph& g, const Node& node) {
  const Type mask = g.mask_type();
  switch (node.kind) {
    case Kind::primitive:
      return simplify_primitive(g, node);
    case Kind::extend:
      return simplify_extend(g, node);
    case Kind::lane_bit: {
      if (const Id condition = spread_condition(g, node.args[0]); condition != kNone) return condition;
      const auto bits = g.known(node.args[0]);
      return bits == 0 || bits == all_ones(mask) ? g.constant(Type::b1, *bits != 0 ? -1 : 0) : kNone;
    }
    case Kind::ballot:
      if (g[node.args[0]].kind == Kind::lane_bit) return g.arg(node.args[0], 0);
      return g[node.args[0]].varying ? kNone
                                     : g.apply(Op::select, node.args[0], g.constant(mask, -1), g.constant(mask, 0));
    case Kind::read_lane:
      return simplify_read_lane(g, node);
    case Kind::gather:
      return g[node.args[0]].varying && g[node.args[1]].varying ? kNone : g.make(Kind::read_lane, node.type, node.args);
    case Kind::word:
      return simplify_word(g, node);
    case Kind::active:
      return simplify_active(g, node);
    case Kind::merge:
      return simplify_merge(g, node);
    default:
      return kNone;
  }
}

void set_bounds(const Graph& g, Node& node) {
  const Bounds bounds = bounds_of(g, node);
  node.ones = bounds.ones & all_ones(node.type);
  node.most = std::min(bounds.most, node.ones);
}

}  // namespace coxa::compiler
