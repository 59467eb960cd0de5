// Comparisons, and the minimums, maximums and medians that follow from them.
#include <span>

#include "base/text.h"
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using enum Element;
using V = Value;

struct Relation {
  const char* name;
  const char* opposite;  // for floats, where it holds for NaNs too
  Value (*holds)(Value, Value);
};

constexpr Relation kRelations[] = {
    {"lt", "nlt", [](V a, V b) { return a < b; }},
    {"le", "nle", [](V a, V b) { return a <= b; }},
    {"gt", "ngt", [](V a, V b) { return a > b; }},
    {"ge", "nge", [](V a, V b) { return a >= b; }},
    {"eq", "neq", [](V a, V b) { return a == b; }},
    {"lg", "nlg", [](V a, V b) { return is_float(a.type()) ? (a < b) | (a > b) : a != b; }},
    {"ne", "ne", [](V a, V b) { return a != b; }},
    {"o", "u", [](V a, V b) { return (a == a) & (b == b); }},
};

// v_cmp, and v_cmpx, which narrows EXEC. On gfx9 that writes the mask too.
void vector_comparison(DefinitionTable& t, std::string_view relation, Element e,
                       const std::function<Value(Context&)>& test) {
  const auto writing = [&](bool to_mask, bool to_exec) {
    return [=](Context& c) {
      const V mask = c.mask_of(test(c));
      if (to_mask) c.m.set_scalar(c.in.mask_destination, mask);
      if (to_exec) c.m.set_scalar(kExec, mask);
    };
  };
  t.define(format("v_cmp_{}_{}", relation, suffix(e)), writing(true, false));
  const std::string narrowing = format("v_cmpx_{}_{}", relation, suffix(e));
  t.within(kGfx9).define(narrowing, writing(true, true));
  t.within(kRdna).define(narrowing, writing(false, true));
}

void define_vector_comparisons(DefinitionTable& t, Element e) {
  for (const Relation& relation : kRelations) {
    const auto test = [=, holds = relation.holds](Context& c) { return holds(c.source(0, e), c.source(1, e)); };
    vector_comparison(t, relation.name, e, test);
    if (is_float(widened_type(e))) vector_comparison(t, relation.opposite, e, [=](Context& c) { return ~test(c); });
  }
  vector_comparison(t, "f", e, [](Context& c) { return c.m.constant(Type::b1, 0); });
  for (const char* name : {"t", "tru"})
    vector_comparison(t, name, e, [](Context& c) { return c.m.constant(Type::b1, -1); });
}

// The test sees denormals whatever the mode, so it reads bits.
void define_class_test(DefinitionTable& t, Element e, Routine classify) {
  vector_comparison(t, "class", e, [=](Context& c) {
    return (Builder::call(classify, c.source_bits(0, e)) & c.source(1, e == f16 ? u16 : u32)) != 0;
  });
}

void define_scalar_comparisons(DefinitionTable& t, Element e) {
  for (const Relation& relation : kRelations) {
    t.define(format("s_cmp_{0}_{1} s_cmpk_{0}_{1}", relation.name, suffix(e)), [=, holds = relation.holds](Context& c) {
      const V immediate = e == i32 ? V(c.in.immediate) : V(c.in.field(0, 16));
      c.m.set_scc(holds(c.source(0, e), c.in.encoding() == Encoding::sopk ? immediate : c.source(1, e)));
    });
    if (!is_float(widened_type(e))) continue;
    t.define(format("s_cmp_{}_{}", relation.opposite, suffix(e)),
             [=, holds = relation.holds](Context& c) { c.m.set_scc(~holds(c.source(0, e), c.source(1, e))); });
  }
}

Value least_of_three(V a, V b, V c) { return min(min(a, b), c); }

Value median(V a, V b, V c) {
  const V middle = max(min(a, b), min(max(a, b), c));
  return is_float(a.type()) ? select((a != a) | (b != b) | (c != c), least_of_three(a, b, c), middle) : middle;
}

// The forms with "num" are on families that are never in IEEE mode.
void define_extremes(DefinitionTable& t, Element e) {
  const auto extreme = [&](const char* stem, Formula formula) {
    t.define(format("v_{0}_{1} v_{0}_num_{1} s_{0}_num_{1}", stem, suffix(e)), [=](Context& c) {
      c.mind_signalling_nans();
      c.result(evaluate(c, e, formula), e);
    });
  };
  extreme("min", min);
  extreme("max", max);
  extreme("min3", least_of_three);
  extreme("max3", [](V a, V b, V c) { return max(max(a, b), c); });
  extreme("med3", median);
  extreme("minmax", [](V a, V b, V c) { return max(min(a, b), c); });
  extreme("maxmin", clamp);
}

void define_propagating_extremes(DefinitionTable& t, Element e) {
  using formula::maximum, formula::minimum;
  const auto name = [&](const char* stem) { return format("v_{0}_{1} s_{0}_{1}", stem, suffix(e)); };
  t.compute(name("minimum"), e, minimum);
  t.compute(name("maximum"), e, maximum);
  t.compute(name("minimum3"), e, [](V a, V b, V c) { return minimum(minimum(a, b), c); });
  t.compute(name("maximum3"), e, [](V a, V b, V c) { return maximum(maximum(a, b), c); });
  t.compute(name("minimummaximum"), e, [](V a, V b, V c) { return maximum(minimum(a, b), c); });
  t.compute(name("maximumminimum"), e, [](V a, V b, V c) { return minimum(maximum(a, b), c); });
}

}  // namespace

void define_compare(DefinitionTable& t) {
  for (const Element e : {u16, i16, f16, u32, i32, f32, u64, i64, f64}) {
    define_vector_comparisons(t, e);
    define_extremes(t, e);
  }
  for (const Element e : {f16, f32, f64}) define_propagating_extremes(t, e);
  for (const Element e : {i32, u32, u64, f16, f32}) define_scalar_comparisons(t, e);
  define_class_test(t, f16, Routine::half_class);
  define_class_test(t, f32, Routine::class_f32);
  define_class_test(t, f64, Routine::class_f64);
}

}  // namespace coxa::isa
