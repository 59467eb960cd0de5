#include "softgpu/jit/backend/steps.h"

#include <algorithm>
#include <utility>

namespace coxa::jit {
namespace {

// Of a register in the graph's numbering; for a vector, of its lane 0.
size_t offset_in_wave(uint64_t number) {
  if (number == kPc) return offsetof(cpu::Wave, pc);
  if (number == kScc) return offsetof(cpu::Wave, scc);
  return number < kScc ? offsetof(cpu::Wave, sgpr) + 4 * number
                       : offsetof(cpu::Wave, vgpr) + kRowBytes * (number - kVectors);
}

}  // namespace

void Steps::emit(BlockId block) {
  knows_wave_ = false;
  const std::vector<Step>& steps = plan_.blocks[block].steps;
  const auto loads_globally = [&](const Step& step) {
    const Node& node = g_[step.nodes[0]];
    return node.kind == Kind::load && is_global(node);
  };
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    if (step->is_loop) {
      loop().compute(step->nodes);
    } else {
      const bool is_last_load =
          loads_globally(*step) &&
          (!g_[step->nodes[0]].varying ||
           std::none_of(step + 1, std::ranges::find(step, steps.end(), true, &Step::is_loop), loads_globally));
      emit_node(step->nodes[0], is_last_load);
    }
  }
}

void Steps::emit_node(Id id, bool is_last_load) {
  const Node& node = g_[id];
  switch (node.kind) {
    case Kind::load:
      return emit_load(id, is_last_load);
    case Kind::store:
      return emit_store(node);
    case Kind::spread_load:
    case Kind::spread_store:
      return emit_spread(id);
    case Kind::permute:
      return emit_permute(id);
    case Kind::matrix:
      b_.call(helper(node), {uniform(node.args[1]), values_.frame_field(0)});
      return;
    case Kind::write_register:
      return b_.store(uniform(node.args[0]), b_.at(values_.wave(), offset_in_wave(node.immediate)));
    default:
      const Value result = evaluate(id);
      if (!node.varying && node.type != Type::none) values_.set_uniform(id, result);
  }
}

Value Steps::evaluate(Id id) {
  const Node& node = g_[id];
  LLVMTypeRef type = b_.type_of(node.type);
  const uint32_t bits = bit_width(node.type);
  std::vector<Value> operands;
  switch (node.kind) {
    case Kind::primitive:
    case Kind::extend:
    case Kind::routine:
      for (const Id arg : node.args) operands.push_back(uniform(arg));
      return values_.compute(node, operands);
    case Kind::read_lane: {
      const std::optional<uint64_t> lane = g_.known(node.args[1]);
      if (const Slices* held = values_.held(node.args[0]); held && lane)
        return b_.extract((*held)[*lane % g_.lanes / plan_.vector_lanes], *lane % plan_.vector_lanes, 0);
      const Value number = b_.resize(b_.binary(LLVMAnd, uniform(node.args[1]), g_.lanes - 1), 64);
      return b_.load(type, b_.at(values_.buffer(node.args[0]), b_.binary(LLVMMul, number, bits / 8)));
    }
    case Kind::word: {
      const View view = values_.view(node.args[0]);
      return b_.resize(
          b_.load(b_.integer(std::min(bits, 8u * view.layout.bytes)), b_.at(view.address, 4 * node.immediate)), bits);
    }
    case Kind::read_register:
      return b_.load(type, b_.at(values_.wave(), offset_in_wave(node.immediate)));
    case Kind::workgroup_register:
      return b_.load(type, values_.context_field(offsetof(Context, workgroup_registers) + 4 * node.immediate));
    default:
      for (size_t i = 1; i < node.args.size(); ++i)
        operands.push_back(g_[node.args[i]].varying ? values_.buffer(node.args[i])
                                                    : b_.resize(uniform(node.args[i]), 64));
      if (node.kind == Kind::effect) note_wave();
      return b_.resize(
          call_helper(node, values_.address(node.varying ? plan_.storage[id] : Storage()), std::move(operands)), bits);
  }
}

void Steps::emit_permute(Id id) {
  const Value all = b_.concatenate(loop().slices(g_[id].args[0]));
  const isa::LaneTable& sources = g_.tables[g_[id].immediate];
  Slices slices;
  for (const auto* first = sources.begin(); first != sources.begin() + g_.lanes; first += plan_.vector_lanes)
    slices.push_back(b_.shuffle(all, all, {first, first + plan_.vector_lanes}));
  define(id, std::move(slices));
}

void Steps::define(Id id, Slices slices) {
  if (plan_.stored[id]) loop().store_slices(id, slices);
  values_.hold(id, std::move(slices));
}

void Steps::set_in_group(size_t field, Value value) {
  b_.store(value, b_.at(b_.load(b_.pointer(), values_.context_field(offsetof(Context, group))), field));
}

void Steps::note_wave() {
  if (!std::exchange(knows_wave_, true)) set_in_group(offsetof(cpu::Group, running), values_.wave());
}

Value Steps::helper(const Node& node) {
  return b_.binary(LLVMAdd, b_.load(b_.integer(64), values_.context_field(offsetof(Context, helpers))),
                   uniform(node.args[kHelper]));
}

Value Steps::call_helper(const Node& node, Value out, std::vector<Value> args) {
  args.insert(args.begin(), {values_.wave(), out});
  return b_.call(helper(node), std::move(args));
}

}  // namespace coxa::jit
