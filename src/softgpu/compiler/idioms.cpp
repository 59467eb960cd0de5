// The GPU has no instruction for IEEE division, so compilers spell it out in eleven, five of which are slow here.
#include <bit>

#include "softgpu/compiler/passes.h"
#include "softgpu/isa/routines.h"

namespace coxa::compiler {
namespace {

namespace routine = isa::routine;

// Builds what a compiler would emit. As equal nodes are one node, comparing ids then matches the whole sequence.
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

  Id direct() { return apply(Op::divide, {numerator_, denominator_}); }

 private:
  Id apply(Op op, std::vector<Id> args) {
    return g_.make({.kind = Kind::primitive, .op = op, .type = type_, .on = type_, .args = std::move(args)});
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

}  // namespace

void recognise_idioms(Graph& g) {
  g.rewrite_until_stable([&](Id id) {
    const Node& node = g[id];
    if (node.kind != Kind::routine || static_cast<isa::Routine>(node.immediate) != routine::kDivideFixup.of(node.type))
      return id;
    Division division(g, node.type, g.arg(id, 1), g.arg(id, 2));
    return division.spelled_out() == g.arg(id, 0) ? division.direct() : id;
  });
}

}  // namespace coxa::compiler
