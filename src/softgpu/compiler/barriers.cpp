// A signal that is put off until its wave waits only makes the barrier open later. Then it is an ordinary barrier.
#include "softgpu/compiler/passes.h"

namespace coxa::compiler {

void join_barriers(Graph& g) {
  if (!g.split_barriers) return;
  for (const Id id : g.live_nodes())
    if (std::ranges::any_of(g[id].args, [&](Id arg) { return g[arg].kind == Kind::signal; })) return;

  std::vector<Id> signals;
  for (const BasicBlock& block : g.blocks) {
    const size_t before = signals.size();
    for (const Id effect : block.effects) {
      if (g[effect].kind != Kind::signal) continue;
      if (g.known(g.arg(effect, 0)).value_or(0) == 0) return;
      signals.push_back(effect);
    }
    if (signals.size() - before != (block.outcome == Outcome::barrier)) return;
  }
  for (const Id signal : signals) g.exchange_effect(signal, kNone);
  g.split_barriers = false;
}

}  // namespace coxa::compiler
