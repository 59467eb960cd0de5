// Routines are slow, and their common uses need much less than they do.
#include <bit>
#include <map>

#include "softgpu/compiler/passes.h"
#include "softgpu/isa/primitives.h"
#include "softgpu/isa/routines.h"

namespace coxa::compiler {
namespace {

namespace routine = isa::routine;

bool is_routine(const Node& node, isa::Routine routine) {
  return node.kind == Kind::routine && node.immediate == static_cast<uint64_t>(routine);
}

// The GPU has no instruction for IEEE division, so compilers spell it out in eleven. This builds what a compiler would
// emit. As equal nodes are one node, comparing ids then matches the whole sequence.
class Division {
 public:
  Division(Graph& graph, Type type, Id denominator, Id numerator)
      : g_(graph), type_(type), denominator_(denominator), numerator_(numerator) {}

  // What the final v_div_fixup is given.
  Id spelled_out() {
    const Id divisor = call(routine::kDivideScale, {denominator_, denominator_, numerator_});
    const Id dividend = call(routine::kDivideScale, {numerator_, denominator_, numerator_});
    const Id negated = g_.apply_constant(Op::bit_xor, divisor, uint64_t{1} << (bit_width(type_) - 1));
    const Id one = g_.constant(type_, is_wide(type_) ? std::bit_cast<uint64_t>(1.0) : std::bit_cast<uint32_t>(1.0F));
    const auto refine = [&](Id value, Id goal, Id factor) { return fma(fma(negated, value, goal), factor, value); };

    Id inverse = flush_single(apply(Op::divide, {one, flush_single(divisor)}));
    for (int step = 0; step < (is_wide(type_) ? 2 : 1); ++step)
      inverse = is_wide(type_) ? fma(inverse, fma(negated, inverse, one), inverse) : refine(inverse, one, inverse);
    Id quotient = apply(Op::mul, {dividend, inverse});
    if (!is_wide(type_)) quotient = refine(quotient, dividend, inverse);

    const std::vector<Id> last = {fma(negated, quotient, dividend), inverse, quotient};
    const Id rescales = g_.apply_constant(Op::not_equal, call(routine::kDivideRescales, {denominator_, numerator_}), 0);
    return g_.apply(Op::select, rescales, call(routine::kDivideRescaleFma, last), apply(Op::fma, last));
  }

  Id direct() { return apply(Op::divide, {numerator_, denominator_}, kExact); }

 private:
  Id apply(Op op, std::vector<Id> args, uint64_t immediate = 0) {
    return g_.make({.kind = Kind::primitive,
                    .op = op,
                    .type = type_,
                    .on = type_,
                    .immediate = immediate,
                    .args = std::move(args)});
  }
  Id call(const isa::FloatRoutine& routine, std::vector<Id> args) {
    return g_.make(Kind::routine, result_of(routine.of(type_)), std::move(args),
                   static_cast<uint64_t>(routine.of(type_)));
  }
  Id fma(Id a, Id b, Id c) { return apply(Op::fma, {a, b, c}); }
  Id flush_single(Id a) { return is_wide(type_) ? a : apply(Op::flush_denormal, {a}); }

  Graph& g_;
  Type type_;
  Id denominator_, numerator_;
};

Id as_division(Graph& g, Id id) {
  Division division(g, g[id].type, g.arg(id, 1), g.arg(id, 2));
  return division.spelled_out() == g.arg(id, 0) ? division.direct() : id;
}

// The factor that ldexp applies, if its exponent is a small constant or a choice of two.
template <class T>
Id power_of_two(Graph& g, Id exponent) {
  using F = isa::Ieee<T>;
  if (g[exponent].is(Op::select) && g.known(g.arg(exponent, 1)) && g.known(g.arg(exponent, 2))) {
    const Id a = power_of_two<T>(g, g.arg(exponent, 1)), b = power_of_two<T>(g, g.arg(exponent, 2));
    return a == kNone || b == kNone ? kNone : g.apply(Op::select, g.arg(exponent, 0), a, b);
  }
  const auto value = static_cast<int32_t>(g.known(exponent).value_or(INT32_MAX));
  if (value <= -F::kBias || value > F::kBias) return kNone;
  return g.constant(isa::type_of<T>(), isa::to_bits(F::power_of_two(value)));
}

Id as_product(Graph& g, Id id) {
  const Type type = g[id].type;
  const Id factor = (is_wide(type) ? power_of_two<double> : power_of_two<float>)(g, g.arg(id, 1));
  if (factor == kNone) return id;
  return g.make({.kind = Kind::primitive, .op = Op::mul, .type = type, .on = type, .args = {g.arg(id, 0), factor}});
}

// Whether the number `x` is of one of the `classes` of v_cmp_class. Each class of one sign is a range of its bits.
template <class T>
Id as_ranges(Graph& g, Id x, uint32_t classes) {
  using F = isa::Ieee<T>;
  constexpr uint64_t kFirsts[] = {0,       1, 2 * F::kQuiet, F::kExponent, F::kExponent + 1, F::kExponent | F::kQuiet,
                                  F::kSign};
  const uint32_t nans = (classes & 3) << 4;
  const uint32_t positive = (classes >> 6 & 15) | nans, negative = __builtin_bitreverse32(classes >> 2) >> 28 | nans;
  Id holds = g.constant(Type::b1, 0);
  const auto add_ranges = [&](Id bits, uint32_t chosen, uint64_t sign) {
    while (chosen != 0) {
      const uint32_t first = std::countr_zero(chosen), end = first + std::countr_one(chosen >> first);
      const uint64_t least = kFirsts[first] | sign, count = kFirsts[end] - kFirsts[first];
      holds = g.apply(Op::bit_or, holds,
                      count == 1 ? g.apply_constant(Op::equal, bits, least)
                                 : g.apply_constant(Op::less, g.apply_constant(Op::sub, bits, least), count));
      chosen = chosen >> end << end;
    }
  };
  add_ranges(g.apply_constant(Op::bit_and, x, F::kSign - 1), positive & negative, 0);
  add_ranges(x, positive & ~negative, 0);
  add_ranges(x, negative & ~positive, F::kSign);
  return holds;
}

Id as_class_test(Graph& g, Id id) {
  const Id masked = g.arg(id, 0);
  if (g.known(g.arg(id, 1)) != 0 || !g[masked].is(Op::bit_and) || !g.known(g.arg(masked, 1))) return id;
  const Id bit = g.arg(masked, 0);
  const uint32_t classes = g[g.arg(masked, 1)].immediate;
  if (is_routine(g[bit], isa::Routine::class_f32)) return as_ranges<float>(g, g.arg(bit, 0), classes);
  return is_routine(g[bit], isa::Routine::class_f64) ? as_ranges<double>(g, g.arg(bit, 0), classes) : id;
}

// v_perm_b32 with constant selectors that pick plain bytes or zeros. Bytes that move together take one shift.
Id as_shifts(Graph& g, Id id) {
  const std::optional<uint64_t> selectors = g.known(g.arg(id, 2));
  std::map<std::pair<Id, int>, uint32_t> masks;  // by source and distance
  for (int place = 0; place < 32; place += 8) {
    const int selector = selectors.value_or(UINT64_MAX) >> place & 0xff;
    if (selector >= 8 && selector != 12) return id;
    if (selector < 8) masks[{g.arg(id, selector < 4), place - selector % 4 * 8}] |= 0xffu << place;
  }
  Id result = g.constant(Type::u32, 0);
  for (const auto& [source, mask] : masks) {
    const auto [word, distance] = source;
    const Id moved = g.apply_constant(distance > 0 ? Op::shift_left : Op::shift_right, word, std::abs(distance));
    result = g.apply(Op::bit_or, result, g.apply_constant(Op::bit_and, moved, mask));
  }
  return result;
}

// A shuffle that gives zero from an inactive lane tests a bit of EXEC for each lane. Clearing those lanes first is
// less.
Id as_cleared_shuffle(Graph& g, Id id) {
  const Id test = g.arg(id, 0), shuffle = g.arg(id, 1);
  if (g[shuffle].kind != Kind::gather || g.known(g.arg(id, 2)) != 0 || !g[test].is(Op::not_equal) ||
      g.known(g.arg(test, 1)) != 0)
    return id;
  const Id bit = g.arg(test, 0), lane = g.arg(shuffle, 1);
  if (!g[bit].is(Op::bit_and) || g.known(g.arg(bit, 1)) != 1) return id;
  const Id shifted = g[g.arg(bit, 0)].is(Op::low) ? g.arg(g.arg(bit, 0), 0) : g.arg(bit, 0);
  if (!g[shifted].is(Op::shift_right) || g[shifted].on != g.mask_type() || g.arg(shifted, 1) != lane ||
      g[g.arg(shifted, 0)].varying)
    return id;
  const Id is_active = g.make(Kind::lane_bit, Type::b1, {g.arg(shifted, 0)});
  return g.make(Kind::gather, Type::u32, {g.apply(Op::select, is_active, g.arg(shuffle, 0), g.arg(id, 2)), lane});
}

}  // namespace

void recognise_idioms(Graph& g) {
  g.rewrite_until_stable([&](Id id) {
    const Node& node = g[id];
    if (is_routine(node, routine::kDivideFixup.of(node.type))) return as_division(g, id);
    if (is_routine(node, routine::kLdexp.of(node.type))) return as_product(g, id);
    if (is_routine(node, isa::Routine::permute_bytes)) return as_shifts(g, id);
    if (node.is(Op::select)) return as_cleared_shuffle(g, id);
    return node.is(Op::not_equal) && node.on == Type::u32 ? as_class_test(g, id) : id;
  });
}

}  // namespace coxa::compiler
