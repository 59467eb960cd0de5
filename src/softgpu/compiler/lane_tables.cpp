// Code finds its lane's number by counting bits, and a shuffle's source by arithmetic on that.
#include "softgpu/compiler/lane_tables.h"

#include <algorithm>

#include "softgpu/compiler/passes.h"
#include "softgpu/isa/primitives.h"

namespace coxa::compiler {
namespace {

using Table = LaneTables::Table;

template <class Function>
Table tabulate(uint32_t lanes, Function function) {
  Table table{};
  for (uint32_t lane = 0; lane < lanes; ++lane) table[lane] = function(lane);
  return table;
}

// A sum of at most two fields of the lane's number, or else the table itself.
Id simplest_word(Graph& g, const Table& table) {
  std::vector<uint32_t> weights;
  for (uint32_t bit = 1; bit < g.lanes; bit *= 2) weights.push_back(table[bit] - table[0]);
  const Table sums = tabulate(g.lanes, [&](uint32_t lane) {
    uint32_t sum = table[0];
    for (size_t bit = 0; bit < weights.size(); ++bit) sum += (lane >> bit & 1) * weights[bit];
    return sum;
  });
  const WeightedSum sum = add_lane_bits(g, g.constant(Type::u32, 0), weights);
  if (sums == table && sum.fields <= 2) return g.apply_constant(Op::add, sum.id, table[0]);
  isa::LaneTable words;
  std::ranges::copy(table, words.begin());
  return g.lane_table(words);
}

}  // namespace

WeightedSum add_lane_bits(Graph& g, Id start, std::span<const uint32_t> weights) {
  WeightedSum sum = {start};
  for (LaneField field = {0, 1}; field.first < weights.size(); field = {field.first + field.width, 1}) {
    const uint32_t weight = weights[field.first];
    while (field.first + field.width < weights.size() && weights[field.first + field.width] == weight << field.width)
      ++field.width;
    const Id part = g.make(Kind::lane_field, Type::u32, {}, field.immediate());
    sum.id = g.apply(Op::add, sum.id, g.apply_constant(Op::mul, part, weight));
    sum.fields += weight != 0;
  }
  return sum;
}

const Table* LaneTables::of(Id id) {
  id = g_.resolve(id);
  if (const auto found = tables_.find(id); found != tables_.end()) return found->second.get();
  const std::optional<Table> table = derive(g_[id]);
  return (tables_[id] = table ? std::make_unique<Table>(*table) : nullptr).get();
}

std::optional<Table> LaneTables::derive(const Node& node) {
  const LaneField field = LaneField::of(node.immediate);
  if (node.kind == Kind::constant) return tabulate(g_.lanes, [&](uint32_t) { return node.immediate; });
  if (node.kind == Kind::lane_field)
    return tabulate(g_.lanes, [&](uint32_t lane) { return lane >> field.first & field.most(); });
  if (node.kind == Kind::lane_table)
    return tabulate(g_.lanes, [&](uint32_t lane) { return g_.tables[node.immediate][lane]; });
  if (!node.varying || (node.kind != Kind::primitive && node.kind != Kind::extend && node.kind != Kind::lane_bit))
    return std::nullopt;

  std::array<const Table*, 3> in{};
  for (size_t index = 0; index < in.size(); ++index) {
    in[index] = of(node.args[std::min(index, node.args.size() - 1)]);
    if (!in[index]) return std::nullopt;
  }
  const Table& a = *in[0];
  if (node.kind == Kind::lane_bit) return tabulate(g_.lanes, [&](uint32_t lane) { return -(a[0] >> lane & 1); });
  if (node.kind == Kind::extend) {
    return tabulate(g_.lanes, [&](uint32_t lane) -> uint64_t {
      return is_signed(node.on) ? static_cast<int32_t>(a[lane]) : a[lane];
    });
  }
  const isa::Evaluate evaluate = isa::integer_function(node.op, node.on, node.type);
  if (!evaluate) return std::nullopt;
  return tabulate(g_.lanes, [&](uint32_t lane) { return evaluate(a[lane], (*in[1])[lane], (*in[2])[lane]); });
}

void fold_lane_tables(Graph& g) {
  LaneTables tables(g);
  g.rewrite([&](Id id) {
    const Table* table = tables.of(id);
    if (!table || g[id].kind == Kind::constant || is_wide(g[id].type)) return id;
    if (g[id].type != Type::b1) return simplest_word(g, *table);
    uint64_t mask = 0;
    for (uint32_t lane = 0; lane < g.lanes; ++lane) mask |= ((*table)[lane] & 1) << lane;
    return g.make(Kind::lane_bit, Type::b1, {g.constant(g.mask_type(), mask)});
  });
  g.rewrite_until_stable();
}

}  // namespace coxa::compiler
