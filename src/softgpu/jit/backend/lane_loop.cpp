#include "softgpu/jit/backend/lane_loop.h"

#include <algorithm>
#include <stdexcept>

namespace coxa::jit {
namespace {

// A loop with no more nodes than this is unrolled in any block.
constexpr size_t kShortLoop = 3;

constexpr ptrdiff_t kMostLateStores = 3;

}  // namespace

void LaneLoop::begin_slice(Value first) {
  first_ = first;
  in_slice_.clear();
  items_.emplace(b_, g_.lanes, first, width_);
}

void LaneLoop::for_each_slice(uint32_t width, bool unrolled, std::vector<Value>& carried,
                              const std::function<void()>& body) {
  width_ = unrolled ? plan_.vector_lanes : std::min(width, g_.lanes);
  before_ = b_.here();
  number_.reset();
  spread_.clear();
  if (unrolled || width_ == g_.lanes) {
    for (uint32_t first = 0; first < g_.lanes; first += width_) {
      if (unrolled) number_ = first / width_;
      begin_slice(b_.u64(first));
      body();
    }
    return;
  }
  const Label loop = b_.make_label();
  const Label after = b_.make_label();
  b_.move_to(loop);
  begin_slice(b_.phi({{b_.u64(0), before_}}));
  for (Value& value : carried) value = b_.phi({{value, before_}});
  const std::vector<Value> phis = carried;
  body();
  const Value next = b_.binary(LLVMAdd, first_, width_);
  Builder::add_input(first_, next, loop);
  for (size_t i = 0; i < phis.size(); ++i) Builder::add_input(phis[i], carried[i], loop);
  b_.branch(b_.compare(LLVMIntNE, next, b_.u64(g_.lanes)), loop, after);
  b_.move_to(before_);
  b_.jump(loop);
  b_.move_to(after);
}

void LaneLoop::for_each_slice(uint32_t width, bool unrolled, const std::function<void()>& body) {
  std::vector<Value> nothing;
  for_each_slice(width, unrolled, nothing, body);
}

Value LaneLoop::ballot(const Slices& conditions) {
  if (b_.has_avx512()) return b_.cast(LLVMBitCast, b_.concatenate(conditions), b_.integer(g_.lanes));
  Value mask = b_.constant(b_.integer(g_.lanes), 0);
  for (size_t number = 0; number < conditions.size(); ++number) {
    const Value bits = b_.resize(b_.cast(LLVMBitCast, conditions[number], b_.integer(width_)), g_.lanes);
    mask = b_.binary(LLVMOr, b_.binary(LLVMShl, bits, number * width_), mask);
  }
  return mask;
}

// In a loop that stays one, two vectors to a value give the host independent work, and leave it enough registers.
void LaneLoop::compute(const std::vector<Id>& nodes) {
  std::vector<Id> ballots;
  std::unordered_multimap<uint32_t, Id> inputs;  // by offset
  size_t wide_nodes = 0;
  bool is_short = nodes.size() <= kShortLoop && !values_.is_rare();
  for (const Id id : nodes) {
    if (g_[id].kind == Kind::ballot) ballots.push_back(id);
    wide_nodes += g_[id].varying && is_wide(g_[id].type);
    is_short &= g_[id].kind != Kind::routine;
    plan_.for_each_operand(id, [&](Id operand) {
      const bool has_rows = g_[operand].varying && g_[operand].type != Type::none && plan_.stored[operand];
      if (has_rows) inputs.emplace(plan_.storage[operand].offset, operand);
    });
  }

  // With no store between them, slices share what they load alike.
  const auto is_stored = [&](Id id) { return plan_.stored[id] && g_[id].varying && g_[id].type != Type::none; };
  const bool stores_last = values_.is_unrolled() && std::ranges::count_if(nodes, is_stored) <= kMostLateStores;
  std::vector<Value> masks(ballots.size(), b_.constant(b_.integer(g_.lanes), 0));
  std::unordered_map<Id, Slices> results;
  const uint32_t width = plan_.vector_lanes * (3 * wide_nodes > nodes.size() || values_.is_rare() ? 1 : 2);
  for_each_slice(width, values_.is_unrolled() || is_short, masks, [&] {
    auto mask = masks.begin();
    for (const Id id : nodes) {
      const Node& node = g_[id];
      if (node.kind == Kind::ballot && number_) {
        results[id].push_back(value(node.args[0]));
      } else if (node.kind == Kind::ballot) {
        const Value bits = b_.resize(b_.cast(LLVMBitCast, value(node.args[0]), b_.integer(width_)), g_.lanes);
        *mask = width_ == g_.lanes ? bits
                                   : b_.binary(LLVMOr, b_.binary(LLVMLShr, *mask, width_),
                                               b_.binary(LLVMShl, bits, g_.lanes - width_));
        ++mask;
      } else if (node.kind == Kind::items && node.type == Type::none) {
        std::vector<Value> parts;
        for (const Id arg : node.args) parts.push_back(value(arg));
        items_->write(values_.view(id), std::move(parts), nullptr, false);
      } else {
        const Value result = in_slice_[id] = evaluate(node);
        if (values_.is_unrolled()) results[id].push_back(to_held(id, result));
        if (!plan_.stored[id] || stores_last) continue;
        // What the buffer held may still be needed later in the loop.
        for (auto [input, end] = inputs.equal_range(plan_.storage[id].offset); input != end; ++input)
          if (plan_.storage[input->second] == plan_.storage[id]) value(input->second);
        write_buffer(id, result);
      }
    }
  });
  for (size_t i = 0; i < ballots.size(); ++i)
    values_.set_uniform(ballots[i], number_ ? ballot(results.extract(ballots[i]).mapped()) : masks[i]);
  for (const Id id : nodes)
    if (stores_last && is_stored(id)) store_slices(id, results[id]);
  for (auto& [id, slices] : results) values_.hold(id, std::move(slices));
}

void LaneLoop::fill(Id id, Value buffer) {
  for_each_slice(plan_.vector_lanes, false, [&] { b_.store(value(id), slice_of(buffer, id)); });
}

void LaneLoop::copy(const std::vector<std::pair<Id, Id>>& phis_and_inputs) {
  for_each_slice(2 * plan_.vector_lanes, phis_and_inputs.size() <= kShortLoop, [&] {
    for (const auto& [phi, input] : phis_and_inputs) value(input);
    for (const auto& [phi, input] : phis_and_inputs) write_buffer(phi, value(input));
  });
}

void LaneLoop::store(const Node& store, const View& view, bool masked, bool unshared) {
  const Value exec = masked ? values_.uniform(store.args[kRegularExec]) : nullptr;
  const bool is_short = store.args.size() == kStored + 1 && view.layout.stride == view.layout.bytes;
  for_each_slice(plan_.vector_lanes, values_.is_unrolled() || is_short, [&] {
    std::vector<Value> parts;
    for (size_t index = kStored; index < store.args.size(); ++index) parts.push_back(value(store.args[index]));
    items_->write(view, std::move(parts), masked ? lane_bits(exec) : nullptr, unshared);
  });
}

Slices LaneLoop::slices(Id id) {
  Slices all;
  for_each_slice(0, true, [&] { all.push_back(to_held(id, value(id))); });
  return all;
}

Slices LaneLoop::load_slices(Id id) {
  Slices all;
  for_each_slice(0, true, [&] { all.push_back(to_held(id, read_buffer(id))); });
  return all;
}

void LaneLoop::store_slices(Id id, const Slices& slices) {
  auto slice = slices.begin();
  for_each_slice(0, true, [&] { write_buffer(id, from_held(id, *slice++)); });
}

// Without AVX-512's masks, a condition is held as it lies in memory: as a word of all ones or all zeros.
LLVMTypeRef LaneLoop::slice_type(Id id) const {
  return b_.type_of(g_[id].type == Type::b1 && !b_.has_avx512() ? Type::u32 : g_[id].type, plan_.vector_lanes);
}

Value LaneLoop::to_held(Id id, Value slice) { return LLVMBuildIntCast2(b_, slice, slice_type(id), true, ""); }

Value LaneLoop::from_held(Id id, Value slice) {
  const bool is_words = g_[id].type == Type::b1 && LLVMGetElementType(LLVMTypeOf(slice)) != b_.integer(1);
  return is_words ? b_.compare(LLVMIntSLT, slice, b_.constant(LLVMTypeOf(slice), 0)) : slice;
}

Value LaneLoop::value(Id id) {
  const Node& node = g_[id];
  const bool is_computed = plan_.inlined[id] && node.kind > Kind::setting;
  if (!node.varying && !is_computed) return spread(id);
  if (const auto found = in_slice_.find(id); found != in_slice_.end()) return found->second;
  const Slices* held = number_ ? values_.held(id) : nullptr;
  const Value slice = is_computed ? evaluate(node) : held ? from_held(id, (*held)[*number_]) : read_buffer(id);
  return in_slice_[id] = slice;
}

Value LaneLoop::spread(Id id) {
  Value& all = spread_[id];
  if (all) return all;
  const Label here = b_.here();
  b_.move_to(before_);
  const Value one = values_.uniform(id);
  all = from_held(id, b_.splat(g_[id].type == Type::b1 ? b_.resize(one, 32, true) : one, width_));
  b_.move_to(here);
  return all;
}

Value LaneLoop::lane_table(const Node& node) {
  isa::LaneTable table;
  const LaneField field = LaneField::of(node.immediate);
  for (uint32_t lane = 0; lane < table.size(); ++lane)
    table[lane] = node.kind == Kind::lane_table ? g_.tables[node.immediate][lane] : lane >> field.first & field.most();
  const auto* known = table.begin() + number_.value_or(0) * width_;
  const Value words = LLVMIsConstant(first_)
                          ? b_.constants({known, known + width_})
                          : b_.load(b_.integer(32, width_), b_.at(b_.table(table), b_.binary(LLVMMul, first_, 4)), 4);
  return b_.resize(words, bit_width(node.type));
}

Value LaneLoop::lane_bits(Value mask) {
  if (b_.has_avx512() && number_)
    return b_.extract(b_.cast(LLVMBitCast, mask, b_.integer(1, g_.lanes)), *number_ * width_, width_);
  const Value bits = b_.binary(LLVMLShr, b_.resize(mask, 64), first_);
  if (b_.has_avx512()) return b_.cast(LLVMBitCast, b_.resize(bits, width_), b_.integer(1, width_));
  // Unrolled slices share the word that holds their bits.
  const uint32_t skipped = number_.value_or(0) * width_ % 32;
  const Value word = b_.resize(number_ ? b_.binary(LLVMLShr, mask, *number_ * width_ - skipped) : bits, 32);
  std::vector<uint32_t> shifts(width_);
  for (uint32_t lane = 0; lane < width_; ++lane) shifts[lane] = 31 - skipped - lane;
  const Value in_signs = b_.binary(LLVMShl, b_.splat(word, width_), b_.constants(shifts));
  return b_.compare(LLVMIntSLT, in_signs, b_.constant(LLVMTypeOf(in_signs), 0));
}

Value LaneLoop::evaluate(const Node& node) {
  switch (node.kind) {
    case Kind::lane_field:
    case Kind::lane_table:
      return lane_table(node);
    case Kind::lane_bit:
      return lane_bits(values_.uniform(node.args[0]));
    case Kind::word:
      return items_->read(values_.view(node.args[0]), node.immediate, is_wide(node.type));
    case Kind::items:
      return value(node.args[0]);
    default:
      std::vector<Value> operands;
      for (const Id arg : node.args) operands.push_back(value(arg));
      return values_.compute(node, operands);
  }
}

Value LaneLoop::read_buffer(Id id) {
  if (plan_.storage[id].area == Storage::Area::none) throw std::logic_error("a value has no buffer");
  return from_held(id, b_.load(b_.integer(bit_width(g_[id].type), width_), slice_of(values_.buffer(id), id), 4));
}

void LaneLoop::write_buffer(Id id, Value slice) {
  b_.store(b_.resize(slice, bit_width(g_[id].type), true), slice_of(values_.buffer(id), id), 4);
}

}  // namespace coxa::jit
