// Recovers 64-bit values from the pairs of words that machine code computes.
#include "softgpu/compiler/passes.h"
#include "softgpu/compiler/simplify.h"

namespace coxa::compiler {
namespace {

bool is_whole(Graph& g, Id low, Id high) { return !g[g.apply(Op::pack, low, high)].is(Op::pack); }

// If `id` is the carry out of `sum`, as 0 or 1.
bool is_carry_of(const Graph& g, Id id, Id sum) {
  if (!g[id].is(Op::select) || g.known(g.arg(id, 1)) != 1 || g.known(g.arg(id, 2)) != 0) return false;
  const Id test = g.arg(id, 0);
  return g[test].is(Op::less) && g[test].on == Type::u32 && g.arg(test, 0) == sum &&
         (g.arg(test, 1) == g.arg(sum, 0) || g.arg(test, 1) == g.arg(sum, 1));
}

// The upper words may be dealt out to the addends in any way, so take the way that makes the most wholes.
Id wide_sum(Graph& g, Id low, Id uppers) {
  const Id zero = g.constant(Type::u32, 0);
  std::vector<std::pair<Id, Id>> deals;
  if (g[uppers].is(Op::add) && g[uppers].on == Type::u32)
    deals = {{g.arg(uppers, 0), g.arg(uppers, 1)}, {g.arg(uppers, 1), g.arg(uppers, 0)}};
  deals.insert(deals.end(), {{uppers, zero}, {zero, uppers}});

  const auto merit = [&](Id lower, Id upper) {
    if (upper == zero) return 1;
    return is_whole(g, lower, upper) || (!g[lower].varying && !g[upper].varying) ? 3 : 0;
  };
  const auto best = std::ranges::max(deals, {}, [&](std::pair<Id, Id> deal) {
    return merit(g.arg(low, 0), deal.first) + merit(g.arg(low, 1), deal.second);
  });
  return g.apply(Op::add, g.apply(Op::pack, g.arg(low, 0), best.first), g.apply(Op::pack, g.arg(low, 1), best.second));
}

Id join_sum(Graph& g, Id low, Id high) {
  if (!g[low].is(Op::add) || g[low].on != Type::u32) return kNone;
  if (is_carry_of(g, high, low)) return wide_sum(g, low, g.constant(Type::u32, 0));
  if (!g[high].is(Op::add) || g[high].on != Type::u32) return kNone;
  for (const int side : {0, 1})
    if (is_carry_of(g, g.arg(high, side), low)) return wide_sum(g, low, g.arg(high, 1 - side));
  return kNone;
}

// (a - b, c - d - borrow), where the borrow is 1 if a < b.
Id join_difference(Graph& g, Id low, Id high) {
  if (!g[low].is(Op::sub) || !g[high].is(Op::sub) || g[low].on != Type::u32 || g[high].on != Type::u32) return kNone;
  const Id a = g.arg(low, 0), b = g.arg(low, 1), uppers = g.arg(high, 0);
  const Id zero = g.constant(Type::u32, 0);
  if (g.arg(high, 1) != g.apply(Op::select, g.apply(Op::less, a, b), g.constant(Type::u32, 1), zero)) return kNone;
  const bool has_both = g[uppers].is(Op::sub) && g[uppers].on == Type::u32;
  return g.apply(Op::sub, g.apply(Op::pack, a, has_both ? g.arg(uppers, 0) : uppers),
                 g.apply(Op::pack, b, has_both ? g.arg(uppers, 1) : zero));
}

void list_addends(const Graph& g, Id sum, int depth, std::vector<Id>& addends) {
  if (depth == 0 || !g[sum].is(Op::add) || g[sum].on != Type::u32) return addends.push_back(sum);
  for (const int side : {0, 1}) list_addends(g, g.arg(sum, side), depth - 1, addends);
}

// A product of 64 bits is that of the lower words, with each one's product with the other's upper word added above. The
// first may have a sum added too.
Id join_product(Graph& g, Id low, Id high) {
  std::vector<Id> addends;
  list_addends(g, high, 2, addends);
  const auto is_carried = [&](Id id) { return (g[id].is(Op::high) || g[id].is(Op::mul_high)) && is_whole(g, low, id); };
  const auto carried = addends.size() > 1 ? std::ranges::find_if(addends, is_carried) : addends.end();
  if (carried == addends.end()) return kNone;
  const Id whole = g.apply(Op::pack, low, *carried);
  addends.erase(carried);
  const auto is_product = [&](Id id) {
    const auto is_word = [&](int side) { return g[g.arg(id, side)].most <= UINT32_MAX; };
    return g[id].is(Op::mul) && g[id].on == Type::u64 && is_word(0) && is_word(1);
  };
  const bool has_sum = g[whole].is(Op::add) && g[whole].on == Type::u64;
  const Id product = has_sum ? g.arg(whole, !is_product(g.arg(whole, 0))) : whole;
  if (!is_product(product)) return kNone;

  const std::array<Id, 2> lowers = {g.apply(Op::low, g.arg(product, 0)), g.apply(Op::low, g.arg(product, 1))};
  std::array<Id, 2> uppers = {g.constant(Type::u32, 0), g.constant(Type::u32, 0)};
  for (const Id addend : addends) {
    if (!g[addend].is(Op::mul) || g[addend].on != Type::u32) return kNone;
    const auto has = [&](Id factor) { return g.arg(addend, 0) == factor || g.arg(addend, 1) == factor; };
    const int side = !has(lowers[0]) || g.known(uppers[1]) != 0;
    if (!has(lowers[side]) || g.known(uppers[!side]) != 0) return kNone;
    uppers[!side] = g.arg(addend, g.arg(addend, 0) == lowers[side]);
  }
  const Id full = g.apply(Op::mul, g.apply(Op::pack, lowers[0], uppers[0]), g.apply(Op::pack, lowers[1], uppers[1]));
  return has_sum ? g.apply(Op::add, full, g.arg(whole, g.arg(whole, 0) == product)) : full;
}

// Such as a double's sign being changed in its upper word.
Id join_upper_logic(Graph& g, Id low, Id high) {
  const Node& upper = g[high];
  const bool bitwise = upper.is(Op::bit_and) || upper.is(Op::bit_or) || upper.is(Op::bit_xor);
  if (!bitwise || g[g.arg(high, 1)].varying || !is_whole(g, low, g.arg(high, 0))) return kNone;
  const Id neutral = g.constant(Type::u32, upper.op == Op::bit_and ? -1 : 0);
  return g.apply(upper.op, g.apply(Op::pack, low, g.arg(high, 0)), g.apply(Op::pack, neutral, g.arg(high, 1)));
}

Id join_selects(Graph& g, Id low, Id high) {
  if (!g[low].is(Op::select) || !g[high].is(Op::select) || g.arg(low, 0) != g.arg(high, 0)) return kNone;
  const auto whole = [&](int arm) { return g.apply(Op::pack, g.arg(low, arm), g.arg(high, arm)); };
  if (g[whole(1)].is(Op::pack) && g[whole(2)].is(Op::pack)) return kNone;
  return g.apply(Op::select, g.arg(low, 0), whole(1), whole(2));
}

bool are_twin_phis(const Graph& g, Id low, Id high) {
  return g[low].kind == Kind::phi && g[high].kind == Kind::phi && low != high && g[low].home == g[high].home &&
         g[low].varying == g[high].varying;
}

// An instruction may read a pair of registers of which only one matters, so a computed whole must lead into the phis.
bool carry_a_whole(Graph& g, Id low, Id high, int depth) {
  for (size_t edge = 0; edge < g[low].args.size(); ++edge) {
    const Id lower = g.arg(low, edge);
    const Id upper = g.arg(high, edge);
    if (g.known(upper)) continue;
    if (is_whole(g, lower, upper)) return true;
    if (depth > 0 && are_twin_phis(g, lower, upper) && carry_a_whole(g, lower, upper, depth - 1)) return true;
  }
  return false;
}

}  // namespace

Id join_halves(Graph& g, Id low, Id high) {
  const Node& lower = g[low];
  const Node& upper = g[high];
  if (lower.kind == Kind::undefined && upper.kind == Kind::undefined) return g.make(Kind::undefined, Type::u64, {});
  if (lower.is(Op::low) && upper.is(Op::high) && g.arg(low, 0) == g.arg(high, 0)) return g.arg(low, 0);
  if (g.known(high) == 0) return g.extend(low, false);
  if (upper.is(Op::shift_right) && upper.on == Type::i32 && g.arg(high, 0) == low && g.known(g.arg(high, 1)) == 31)
    return g.extend(low, true);
  if (lower.kind == Kind::word && upper.kind == Kind::word && g.arg(low, 0) == g.arg(high, 0) &&
      upper.immediate == lower.immediate + 1)
    return g.make(Kind::word, Type::u64, {g.arg(low, 0)}, lower.immediate);
  if (lower.kind == Kind::argument && upper.kind == Kind::argument && upper.immediate == lower.immediate + 4)
    return g.make(Kind::argument, Type::u64, {}, lower.immediate);
  if (upper.is(Op::mul_high) && g.apply(Op::mul, g.arg(high, 0), g.arg(high, 1)) == low)
    return g.apply(Op::mul, g.extend(g.arg(high, 0), is_signed(upper.on)),
                   g.extend(g.arg(high, 1), is_signed(upper.on)));
  for (const auto join : {join_sum, join_difference, join_product, join_upper_logic, join_selects})
    if (const Id whole = join(g, low, high); whole != kNone) return whole;
  return kNone;
}

void pair_phis(Graph& g, bool varying) {
  g.rewrite_until_stable([&](Id id) {
    if (!g[id].is(Op::pack) || g[id].varying != varying) return id;
    const Id low = g.arg(id, 0);
    const Id high = g.arg(id, 1);
    constexpr int kDepth = 3;
    if (!are_twin_phis(g, low, high) || (varying && !carry_a_whole(g, low, high, kDepth))) return id;

    const BlockId block = g[low].home;
    const Id whole = g.phi(block, Type::u64, varying);
    std::vector<Id> inputs;
    for (const BlockId from : g.blocks[block].predecessors) {
      g.current = from;
      inputs.push_back(g.apply(Op::pack, g.arg(low, inputs.size()), g.arg(high, inputs.size())));
    }
    g.set_inputs(whole, std::move(inputs));
    g.current = block;
    g.replace(low, g.apply(Op::low, whole));
    g.replace(high, g.apply(Op::high, whole));
    return whole;
  });
}

}  // namespace coxa::compiler
