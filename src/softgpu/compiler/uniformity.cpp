// Each varying phi is first assumed to have the same varying part on every edge, and a uniform part that stays as well
// aligned as it starts. The graph is rebuilt on those assumptions, and again without the ones that fail, until none
// does.
#include <bit>
#include <utility>

#include "softgpu/compiler/linear.h"
#include "softgpu/compiler/passes.h"

namespace coxa::compiler {
namespace {

class Separation {
 public:
  explicit Separation(Graph& graph)
      : g_(graph),
        forms_(graph),
        order_(graph.live_nodes()),
        rebuilt_(graph.size()),
        refuted_(graph.size()),
        zeros_(graph.size(), kMostZeros) {}

  void run() {
    for (int round = 0; !try_assumptions(); ++round) {
      if (round == kMostRounds / 2) zeros_.assign(zeros_.size(), 0);
      if (round == kMostRounds) refuted_.assign(refuted_.size(), true);
    }

    for (const Split& split : splits_) {
      std::vector<Id> inputs;
      for (const Id input : g_[split.phi].args)
        inputs.push_back(is_undefined(input) ? input : forms_.of(rebuilt_[input]).base);
      g_.set_inputs(split.form.base, std::move(inputs));
    }
    for (const auto& [load, uniform] : uniform_loads_) g_.exchange_effect(load, uniform);
    for (const Id id : order_) g_.replace(id, rebuilt_[id]);
    g_.rewrite_until_stable();
  }

 private:
  static constexpr int kMostRounds = 16;
  static constexpr int kMostZeros = 10;

  struct Split {
    Id phi;
    LinearForm form;  // whose base is a new, uniform phi
  };

  bool is_undefined(Id id) const { return g_[id].kind == Kind::undefined; }

  int zeros_of(Id input) {
    return is_undefined(input) ? kMostZeros : std::countr_zero(g_[forms_.of(rebuilt_[input]).base].ones);
  }

  // A load from one address is uniform. Not in LDS, whose values mostly go straight into arithmetic, which can read
  // them where they lie.
  Id rebuild_effect(Id id) {
    Node load = g_[id];
    if (load.kind != Kind::access || !load.varying || g_[rebuilt_[load.args[kAddress]]].varying) return id;
    const isa::Access& access = g_.accesses[load.immediate];
    if (access.writes() || access.coherent || access.space != isa::Space::global) return id;
    load.varying = false;
    return uniform_loads_.emplace_back(id, g_.make(std::move(load))).second;
  }

  bool try_assumptions() {
    splits_.clear();
    uniform_loads_.clear();
    for (const Id id : order_) {
      g_.current = g_[id].home;
      rebuilt_[id] = g_[id].kind == Kind::phi ? rebuild_phi(id) : g_[id].is_pinned() ? rebuild_effect(id) : rebuild(id);
    }
    bool all_hold = true;
    for (const Split& split : splits_) {
      const auto agrees = [&](Id input) {
        return is_undefined(input) || forms_.of(rebuilt_[input]).terms == split.form.terms;
      };
      refuted_[split.phi] = !std::ranges::all_of(g_[split.phi].args, agrees);
      const int assumed = std::countr_zero(g_[split.form.base].ones);
      for (const Id input : g_[split.phi].args) zeros_[split.phi] = std::min(zeros_[split.phi], zeros_of(input));
      all_hold &= !refuted_[split.phi] && zeros_[split.phi] >= assumed;
    }
    return all_hold;
  }

  Id rebuild_phi(Id id) {
    const Node& phi = g_[id];
    if (!phi.varying || refuted_[id]) return id;
    const std::vector<Term>* terms = nullptr;
    for (size_t edge = 0; edge < phi.args.size(); ++edge) {
      if (g_.blocks[phi.home].predecessors[edge] >= phi.home || is_undefined(phi.args[edge])) continue;
      const std::vector<Term>& offered = forms_.of(rebuilt_[phi.args[edge]]).terms;
      if (terms && *terms != offered) return id;
      terms = &offered;
      zeros_[id] = std::min(zeros_[id], zeros_of(phi.args[edge]));
    }
    LinearForm form = {.terms = terms ? *terms : std::vector<Term>()};
    for (const Term term : form.terms)
      if (!g_.is_known_before(term.atom, phi.home) || !g_.is_known_before(term.scale, phi.home)) return id;
    form.base = g_.phi(phi.home, phi.type, false, zeros_[id]);
    splits_.push_back({id, form});
    return forms_.value(form);
  }

  Id rebuild(Id id) {
    if (std::ranges::any_of(g_[id].args, [&](Id arg) { return rebuilt_[arg] != arg; })) {
      Node node = g_[id];
      for (Id& arg : node.args) arg = rebuilt_[arg];
      id = g_.make(std::move(node));
    }
    const Node& node = g_[id];
    if (!node.varying || node.type <= Type::b1 || (node.kind != Kind::primitive && node.kind != Kind::extend))
      return id;
    // Written out from its form, an affine value is cheap, and the lower half of a sum needs no upper half.
    const LinearForm& form = forms_.of(id);
    return forms_.is_affine(form) || node.is(Op::low) ? forms_.value(form) : id;
  }

  Graph& g_;
  LinearForms forms_;
  const std::vector<Id> order_;
  std::vector<Id> rebuilt_;
  std::vector<bool> refuted_;
  std::vector<int> zeros_;  // how many low bits of a phi's uniform part may still be zero
  std::vector<Split> splits_;
  std::vector<std::pair<Id, Id>> uniform_loads_;  // each with what takes its place
};

}  // namespace

void separate_uniform_parts(Graph& graph) { Separation(graph).run(); }

}  // namespace coxa::compiler
