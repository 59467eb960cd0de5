#include "softgpu/nvidia/ptx/counters.h"

namespace coxa::ptx {
namespace {

using namespace compiler;

std::optional<uint64_t> greatest_value(const Graph& g, Id phi) {
  const Node& node = g[phi];
  if (node.kind != Kind::phi || node.varying || node.type != Type::u32 || node.args.size() != 2) return std::nullopt;
  const size_t back = g.blocks[node.home].predecessors[1] >= node.home;
  const BasicBlock& latch = g.blocks[g.blocks[node.home].predecessors[back]];
  const Id next = g.arg(phi, back);
  if (latch.condition == kNone || !g[next].is(Op::add) || g[next].on != Type::u32 || g.arg(next, 0) != phi)
    return std::nullopt;

  Id test = latch.condition;
  bool repeats_if = latch.successors[0] == node.home;
  if (g[test].is(Op::bit_xor) && g.known(g.arg(test, 1)))
    std::tie(test, repeats_if) = std::pair(g.arg(test, 0), !repeats_if);
  const bool is_below = g[test].is(Op::less) && repeats_if;
  if (!is_below && !g[test].is(repeats_if ? Op::not_equal : Op::equal)) return std::nullopt;
  const Id tested = g.arg(test, 0);
  const std::optional<uint64_t> first = g.known(node.args[!back]), step = g.known(g.arg(next, 1)),
                                end = g.known(g.arg(test, 1));
  if (!first || !step || !end || is_float(g[test].on) || (tested != phi && tested != next)) return std::nullopt;
  const uint64_t beyond = *end + (tested == phi ? *step : 0);
  if (*step > INT16_MAX || beyond > INT32_MAX / 2 || beyond <= *first) return std::nullopt;
  if (!is_below && (beyond - *first) % *step != 0) return std::nullopt;
  return *first + (beyond - 1 - *first) / *step * *step;
}

}  // namespace

void bound_counters(Graph& g) {
  for (const Id id : g.live_nodes()) {
    const std::optional<uint64_t> most = greatest_value(g, id);
    if (!most) continue;
    const Id bounded = g.phi(g[id].home, Type::u32, false, 0, *most);
    g.set_inputs(bounded, g[id].args);
    g.replace(id, bounded);
  }
  g.rewrite_until_stable();
}

}  // namespace coxa::ptx
