// A product that only feeds the sums of the next is the first part of a deeper one, which loads and stores them once.
// Each sum still takes its terms in the same order.
#include <algorithm>

#include "softgpu/cpu/matrix_tiles.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

using isa::MatrixProduct;

// The product whose results are all the sums that `node` starts from, and have no other use.
Id feeder_of(const Graph& g, const Node& node, const std::vector<uint32_t>& uses) {
  const MatrixProduct& product = g.products[node.immediate];
  const Id* sums = &node.args[product.a.count + product.b.count];
  for (uint32_t number = 0; number < product.c.count; ++number) {
    const Node& sum = g[sums[number]];
    if (sum.kind != Kind::result || sum.immediate != number || uses[sums[number]] != 1 || sum.args != g[sums[0]].args)
      return kNone;
  }
  return g[g[sums[0]].args[0]].home == node.home ? g[sums[0]].args[0] : kNone;
}

bool can_join(const MatrixProduct& first, const MatrixProduct& second) {
  const auto shape = [](const MatrixProduct& p) {
    return std::tuple(p.size, p.a.number, p.b.number, p.c.number, p.a.lane_steps, p.b.lane_steps, p.saturate);
  };
  const auto fit = [&](MatrixProduct::Operand MatrixProduct::* input) {
    const uint32_t count = (first.*input).count + (second.*input).count;
    return count <= cpu::kMostTileRegisters && 32 * count <= cpu::kMostTileItems * item_bits((first.*input).number);
  };
  return cpu::has_tiles(first) && cpu::has_tiles(second) && shape(first) == shape(second) && !first.saturate &&
         fit(&MatrixProduct::a) && fit(&MatrixProduct::b) &&
         (first.depth + second.depth) * first.size <= cpu::kLargestInput;
}

}  // namespace

void join_products(Graph& g) {
  if (g.products.empty()) return;
  const std::vector<Id> order = g.live_nodes();
  std::vector<uint32_t> uses(g.size());
  for (const Id id : order)
    for (const Id arg : g[id].args) ++uses[arg];
  for (const Id id : order) {
    const Node& node = g[id];
    const Id feeder = node.kind == Kind::matrix ? feeder_of(g, node, uses) : kNone;
    if (feeder == kNone || !can_join(g.products[g[feeder].immediate], g.products[node.immediate])) continue;
    const MatrixProduct& first = g.products[g[feeder].immediate];
    MatrixProduct& second = g.products[node.immediate];
    std::vector<Id> args = g[feeder].args;
    const auto own_b = node.args.begin() + second.a.count;
    args.insert(args.begin() + first.a.count + first.b.count, own_b, own_b + second.b.count);
    args.insert(args.begin() + first.a.count, node.args.begin(), own_b);
    second.a.count += first.a.count;
    second.b.count += first.b.count;
    second.depth += first.depth;
    g.redefine(id, Kind::matrix, node.immediate, std::move(args));
  }
}

}  // namespace coxa::jit
