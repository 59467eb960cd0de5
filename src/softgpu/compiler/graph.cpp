// Making, replacing and walking nodes.
#include "softgpu/compiler/graph.h"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "softgpu/compiler/simplify.h"

namespace coxa::compiler {
namespace {

// Whether a node varies just when one of its arguments does.
bool inherits_variation(Kind kind) {
  return kind == Kind::primitive || kind == Kind::extend || kind == Kind::word || kind == Kind::active ||
         kind == Kind::routine;
}

bool always_varies(Kind kind) {
  return kind == Kind::lane_field || kind == Kind::lane_table || kind == Kind::lane_bit || kind == Kind::items ||
         kind == Kind::merge || kind == Kind::tuple || kind == Kind::gather || kind == Kind::scatter ||
         kind == Kind::result || kind == Kind::permute;
}

}  // namespace

size_t Graph::Hash::operator()(const Node& node) const {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  uint64_t hash = node.immediate * kMultiplier + static_cast<int>(node.kind) * 256 + static_cast<int>(node.op);
  for (const Id arg : node.args) hash = hash * kMultiplier + arg;
  return hash ^ hash >> 32;
}

bool Graph::Same::operator()(const Node& a, const Node& b) const {
  const auto key = [](const Node& n) { return std::tie(n.kind, n.op, n.type, n.on, n.layout, n.immediate, n.args); };
  const bool at_home = a.kind == Kind::items && a.immediate != 0;
  return key(a) == key(b) && (!at_home || a.home == b.home);
}

BlockId Graph::common_dominator(BlockId a, BlockId b) const {
  while (a != b) a > b ? a = blocks[a].dominator : b = blocks[b].dominator;
  return a;
}

void Graph::analyse_control_flow() {
  for (BlockId id = 1; id < blocks.size(); ++id) blocks[id].dominator = std::ranges::min(blocks[id].predecessors);
  for (bool changed = true; std::exchange(changed, false);) {
    for (BlockId id = 1; id < blocks.size(); ++id) {
      BlockId dominator = blocks[id].dominator;
      for (const BlockId from : blocks[id].predecessors) dominator = common_dominator(dominator, from);
      changed |= std::exchange(blocks[id].dominator, dominator) != dominator;
    }
  }

  std::vector<uint32_t> sizes(blocks.size(), 1);
  for (BlockId id = blocks.size(); id-- > 1;) sizes[blocks[id].dominator] += sizes[id];
  blocks[0].tree_end = 1;
  for (BlockId id = 1; id < blocks.size(); ++id) {
    uint32_t& next_number = blocks[blocks[id].dominator].tree_end;
    blocks[id].tree_first = std::exchange(next_number, next_number + sizes[id]);
    blocks[id].tree_end = blocks[id].tree_first + 1;
  }

  std::vector<BlockId> last_loop(blocks.size(), kNone);
  for (BlockId header = 0; header < blocks.size(); ++header) {
    std::vector<BlockId> pending;
    for (const BlockId from : blocks[header].predecessors)
      if (dominates(header, from)) pending.push_back(from);
    while (!pending.empty()) {
      const BlockId id = pending.back();
      pending.pop_back();
      if (std::exchange(last_loop[id], header) == header) continue;
      ++blocks[id].loop_depth;
      if (id != header) pending.insert(pending.end(), blocks[id].predecessors.begin(), blocks[id].predecessors.end());
    }
  }
}

Id Graph::append(Node node) {
  node.earliest = node.is_pinned() ? current : 0;
  // The arguments' blocks dominate one another, and a dominator has the lower number.
  for (const Id arg : node.args)
    if (!node.is_pinned()) node.earliest = std::max(node.earliest, nodes_[arg].earliest);
  set_bounds(*this, node);
  nodes_.push_back(std::move(node));
  replacement_.push_back(nodes_.size() - 1);
  return nodes_.size() - 1;
}

Id Graph::make(Node node) {
  for (Id& arg : node.args) arg = resolve(arg);
  node.home = current;
  node.order = now;
  if (node.is_pinned()) return append(std::move(node));

  if (inherits_variation(node.kind))
    node.varying = std::ranges::any_of(node.args, [&](Id a) { return nodes_[a].varying; });
  node.varying |= always_varies(node.kind);
  order_operands(*this, node);
  // Shared between two branches, dear work would be done before both, even if neither is taken.
  const bool is_dear =
      node.varying && (node.kind == Kind::routine || (node.kind == Kind::primitive && is_float(node.on)));
  for (auto [found, end] = made_.equal_range(node); found != end; ++found)
    if (!is_dear || dominates(found->first.home, current)) return resolve(found->second);
  Id id = simplify(*this, node);
  if (id == kNone) id = append(node);
  made_.emplace(std::move(node), id);
  return id;
}

Id Graph::make(Kind kind, Type type, std::vector<Id> args, uint64_t immediate) {
  return make({.kind = kind, .type = type, .immediate = immediate, .args = std::move(args)});
}

Id Graph::constant(Type type, uint64_t bits) {
  return make(Kind::constant, bits_type(type), {}, bits & all_ones(type));
}

Id Graph::parameter(uint64_t value, Type type) {
  const size_t index = std::ranges::find(parameters, value) - parameters.begin();
  if (index == parameters.size()) parameters.push_back(value);
  return make(Kind::parameter, bits_type(type), {}, index);
}

Id Graph::apply(Op op, Id a, Id b, Id c) {
  Node node = {.kind = Kind::primitive, .op = op, .on = bits_type(nodes_[a].type)};
  node.type = op == Op::select                  ? bits_type(nodes_[b].type)
              : op == Op::pack                  ? Type::u64
              : op == Op::low || op == Op::high ? Type::u32
              : is_comparison(op)               ? Type::b1
                                                : node.on;
  for (const Id arg : {a, b, c})
    if (arg != kNone) node.args.push_back(arg);
  return make(std::move(node));
}

Id Graph::apply_signed(Op op, Id a, Id b) {
  const Type on = is_wide(nodes_[a].type) ? Type::i64 : Type::i32;
  return make({.kind = Kind::primitive, .op = op, .type = is_comparison(op) ? Type::b1 : on, .on = on, .args = {a, b}});
}

Id Graph::apply_constant(Op op, Id a, uint64_t b) {
  return apply(op, a, constant(is_shift(op) ? Type::u32 : nodes_[a].type, b));
}

Id Graph::extend(Id a, bool with_sign) {
  return make({.kind = Kind::extend, .type = Type::u64, .on = with_sign ? Type::i32 : Type::u32, .args = {a}});
}

uint64_t Graph::table_number(const isa::LaneTable& table) {
  const size_t index = std::ranges::find(tables, table) - tables.begin();
  if (index == tables.size()) tables.push_back(table);
  return index;
}

Id Graph::first_lane_of(Id mask) {
  const Id low = lanes == 64 ? apply(Op::low, mask) : mask;
  Id lane = apply(Op::trailing_zeros, low);
  if (lanes == 64) {
    const Id in_upper_half = apply_constant(Op::add, apply(Op::trailing_zeros, apply(Op::high, mask)), 32);
    lane = apply(Op::select, apply_constant(Op::equal, low, 0), in_upper_half, lane);
  }
  return apply_constant(Op::bit_and, lane, lanes - 1);
}

Id Graph::items(std::vector<Id> words, Layout layout) {
  const Type type = words.size() == 1 && layout.part == 0 ? bits_type(nodes_[words[0]].type) : Type::none;
  return make({.kind = Kind::items, .type = type, .layout = layout, .args = std::move(words)});
}

Id Graph::phi(BlockId block, Type type, bool varying, uint32_t low_zeros, uint64_t most) {
  const BlockId before = std::exchange(current, block);
  const Id id = make({.kind = Kind::phi, .type = bits_type(type), .varying = varying});
  nodes_[id].ones &= UINT64_MAX << low_zeros & UINT64_MAX >> std::countl_zero(most | 1);
  nodes_[id].most = std::min(nodes_[id].ones, most);
  current = before;
  return id;
}

void Graph::redefine(Id pinned, Kind kind, uint64_t immediate, std::vector<Id> args) {
  Node& node = nodes_[pinned];
  node.kind = kind;
  node.immediate = immediate;
  node.args = std::move(args);
}

void Graph::exchange_effect(Id effect, Id by) {
  std::vector<Id>& effects = blocks[nodes_[effect].home].effects;
  std::ranges::replace(effects, effect, by);
  std::erase(effects, kNone);
  if (by != kNone) replace(effect, by);
}

std::optional<uint64_t> Graph::known(Id id) const {
  const Node& node = nodes_[resolve(id)];
  return node.kind == Kind::constant ? std::optional(node.immediate) : std::nullopt;
}

Id Graph::resolve(Id id) const {
  while (replacement_[id] != id) id = replacement_[id] = replacement_[replacement_[id]];
  return id;
}

void Graph::replace(Id id, Id by) { replacement_[resolve(id)] = resolve(by); }

std::vector<Id> Graph::live_nodes() const {
  std::vector<Id> roots;
  for (const BasicBlock& block : blocks) {
    for (const Id effect : block.effects)
      if (nodes_[effect].kind >= Kind::write_register) roots.push_back(effect);
    for (const Id value : {block.condition, block.exec_in, block.exec_out})
      if (value != kNone) roots.push_back(value);
  }

  std::vector<Id> order;
  std::vector<uint8_t> seen(nodes_.size());
  std::vector<std::pair<Id, size_t>> path;
  const auto enter = [&](Id id) {
    if (!std::exchange(seen[id], true)) path.emplace_back(id, 0);
  };
  for (size_t root = 0; root < roots.size(); ++root) {
    for (enter(resolve(roots[root])); !path.empty();) {
      const Id id = path.back().first;
      const size_t index = path.back().second++;
      const Node& node = nodes_[id];
      if (index == node.args.size()) {
        order.push_back(id);
        path.pop_back();
      } else if (node.kind == Kind::phi && blocks[node.home].predecessors[index] >= node.home) {
        roots.push_back(node.args[index]);
      } else {
        enter(arg(id, index));
      }
    }
  }
  return order;
}

Id Graph::refresh(Id id) {
  Node& node = nodes_[id];
  if (std::ranges::all_of(node.args, [&](Id arg) { return resolve(arg) == arg; })) return id;
  const Id fresh = node.is_pinned() ? id : make(node);
  if (fresh == id)
    for (Id& arg : node.args) arg = resolve(arg);
  return fresh;
}

bool Graph::rewrite(const std::function<Id(Id)>& rule) {
  bool changed = false;
  for (const Id id : live_nodes()) {
    if (resolve(id) != id) continue;
    current = nodes_[id].home;
    now = nodes_[id].order;
    const Id fresh = refresh(id);
    replace(id, fresh);
    replace(fresh, rule(fresh));
    changed |= resolve(id) != id;
  }
  return changed;
}

// The phi itself if it is needed.
Id Graph::sole_input(Id phi) const {
  Id value = kNone;
  Id undefined = kNone;
  for (const Id stale : nodes_[phi].args) {
    const Id input = resolve(stale);
    if (input == phi || input == value) continue;
    if (nodes_[input].kind == Kind::undefined) {
      undefined = input;
    } else if (std::exchange(value, input) != kNone) {
      return phi;
    }
  }
  if (value == kNone) return undefined == kNone ? phi : undefined;
  return undefined == kNone || is_known_before(value, nodes_[phi].home) ? value : phi;
}

void Graph::rewrite_until_stable(const std::function<Id(Id)>& rule) {
  const auto improve = [&](Id id) {
    if (nodes_[id].kind == Kind::phi) id = sole_input(id);
    return rule ? rule(id) : id;
  };
  constexpr int kMostRounds = 200;
  for (int round = 0; rewrite(improve); ++round)
    if (round == kMostRounds) throw std::logic_error("its graph does not settle");
  for (BasicBlock& block : blocks) {
    for (Id& effect : block.effects) effect = resolve(effect);
    for (Id* value : {&block.condition, &block.exec_in, &block.exec_out})
      if (*value != kNone) *value = resolve(*value);
  }
}

}  // namespace coxa::compiler
