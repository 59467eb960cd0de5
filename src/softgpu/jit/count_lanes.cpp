// Where an index rises evenly across the lanes, those below a bound are the first so many.
#include <bit>

#include "softgpu/compiler/linear.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

class Counter {
 public:
  explicit Counter(Graph& graph) : g_(graph), forms_(graph) {}

  void run() {
    // Forms name nodes, so none is replaced until all are chosen.
    std::vector<std::pair<Id, Id>> replacements;
    for (const Id id : g_.live_nodes()) {
      g_.current = g_[id].home;
      if (g_[id].type > Type::b1) forms_.of(id);
      if (g_[id].kind != Kind::ballot) continue;
      if (const Id mask = mask_of(g_[g_.arg(id, 0)]); mask != kNone) replacements.emplace_back(id, mask);
    }
    for (const auto& [id, by] : replacements) g_.replace(id, by);
    g_.rewrite_until_stable();
  }

 private:
  // Whether the form steps by a power of two from each lane to the next, and never wraps or changes its sign.
  bool rises_evenly(const LinearForm& form) const {
    if (form.terms.size() != 1) return false;
    const Node& atom = g_[form.terms[0].atom];
    const uint64_t step = g_.known(form.terms[0].scale).value_or(0);
    if (atom.kind != Kind::lane_field || atom.most != g_.lanes - 1 || !std::has_single_bit(step) || step > 1 << 16)
      return false;
    const Node& base = g_[form.base];
    return (base.ones & step * atom.most) == 0 || base.most <= INT32_MAX - step * atom.most;
  }

  Id lanes_below(const LinearForm& index, Op relation, Type on, Id bound) {
    const Id any = is_signed(on) ? g_.apply_signed(relation, index.base, bound) : g_.apply(relation, index.base, bound);
    const Id room = g_.apply_constant(Op::sub, g_.apply(Op::sub, bound, index.base), relation == Op::less);
    const Id steps = g_.apply_constant(Op::shift_right, room, std::countr_zero(g_[index.terms[0].scale].immediate));
    Id last = g_.apply_constant(Op::min, steps, g_.lanes - 1);
    if (is_wide(on)) last = g_.apply(Op::low, last);
    const Id mask = g_.apply(Op::shift_right, all_lanes(), g_.apply_constant(Op::bit_xor, last, g_.lanes - 1));
    return g_.apply(Op::select, any, mask, g_.constant(g_.mask_type(), 0));
  }

  Id all_lanes() { return g_.constant(g_.mask_type(), -1); }

  Id mask_of(const Node& test) {
    if ((!test.is(Op::less) && !test.is(Op::less_equal)) || is_float(test.on)) return kNone;
    const bool reversed = !g_[test.args[0]].varying;
    const Id bound = test.args[!reversed];
    const LinearForm& index = forms_.of(test.args[reversed]);
    if (g_[bound].varying || !rises_evenly(index)) return kNone;
    if (!reversed) return lanes_below(index, test.op, test.on, bound);
    const Id others = lanes_below(index, test.is(Op::less) ? Op::less_equal : Op::less, test.on, bound);
    return g_.apply(Op::bit_xor, others, all_lanes());
  }

  Graph& g_;
  LinearForms forms_;
};

}  // namespace

void count_lanes(Graph& graph) { Counter(graph).run(); }

}  // namespace coxa::jit
