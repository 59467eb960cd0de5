#include "softgpu/jit/backend/lane_loop.h"

#include <bit>

#include "softgpu/jit/backend/primitives.h"

namespace coxa::jit {
namespace {

// A loop with no more nodes than this is unrolled.
constexpr size_t kShortLoop = 3;

// Elements that lie further apart than this are loaded one by one.
constexpr uint32_t kGreatestShuffledStep = 4;

uint32_t item_bytes(Type type) { return bit_width(type) / 8; }

}  // namespace

void LaneLoop::for_each_slice(uint32_t width, bool unrolled, std::vector<Value>& carried,
                              const std::function<void()>& body) {
  width_ = std::min(width, g_.lanes);
  before_ = b_.here();
  if (unrolled || width_ == g_.lanes) {
    for (uint32_t first = 0; first < g_.lanes; first += width_) {
      first_ = b_.u64(first);
      in_slice_.clear();
      body();
    }
    return;
  }
  const Label loop = b_.make_label();
  const Label after = b_.make_label();
  b_.move_to(loop);
  first_ = b_.phi({{b_.u64(0), before_}});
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

// Two vectors to a value give the host independent work, and leave it enough registers.
void LaneLoop::compute(const std::vector<Id>& nodes) {
  std::vector<Id> ballots;
  std::unordered_multimap<uint32_t, Id> inputs_in_frame;
  size_t wide_nodes = 0;
  for (const Id id : nodes) {
    if (g_[id].kind == Kind::ballot) ballots.push_back(id);
    wide_nodes += g_[id].varying && is_wide(g_[id].type);
    plan_.for_each_operand(id, [&](Id operand) {
      const bool in_frame = g_[operand].varying && plan_.storage[operand].area == Storage::Area::frame;
      if (in_frame && g_[operand].type != Type::none) inputs_in_frame.emplace(plan_.storage[operand].offset, operand);
    });
  }

  std::vector<Value> masks(ballots.size(), b_.constant(b_.integer(g_.lanes), 0));
  for_each_slice(
      3 * wide_nodes > nodes.size() ? vector_lanes_ : 2 * vector_lanes_, nodes.size() <= kShortLoop, masks, [&] {
        auto mask = masks.begin();
        for (const Id id : nodes) {
          const Node& node = g_[id];
          if (node.kind == Kind::ballot) {
            const Value bits = b_.resize(b_.cast(LLVMBitCast, value(node.args[0]), b_.integer(width_)), g_.lanes);
            *mask = width_ == g_.lanes ? bits
                                       : b_.binary(LLVMOr, b_.binary(LLVMLShr, *mask, width_),
                                                   b_.binary(LLVMShl, bits, g_.lanes - width_));
            ++mask;
          } else if (node.kind == Kind::items && node.type == Type::none) {
            write_items(id);
          } else {
            const Value result = in_slice_[id] = evaluate(node);
            if (plan_.storage[id].area == Storage::Area::none) continue;
            // What the buffer held may still be needed later in the loop.
            for (auto [input, end] = inputs_in_frame.equal_range(plan_.storage[id].offset); input != end; ++input)
              value(input->second);
            write_buffer(id, result);
          }
        }
      });
  for (size_t i = 0; i < ballots.size(); ++i) values_.set_uniform(ballots[i], masks[i]);
}

void LaneLoop::fill(Id id, Value buffer) {
  std::vector<Value> nothing;
  for_each_slice(vector_lanes_ / 2, false, nothing, [&] {
    const std::function<void(Id)> evaluate_tree = [&](Id root) {
      if (!g_[root].varying) return;
      for (const Id arg : g_[root].args) evaluate_tree(arg);
      in_slice_[root] = evaluate(g_[root]);
    };
    evaluate_tree(id);
    b_.store(value(id), slice_of(buffer, item_bytes(g_[id].type)));
  });
}

void LaneLoop::copy(const std::vector<std::pair<Id, Id>>& phis_and_inputs) {
  std::vector<Value> nothing;
  for_each_slice(2 * vector_lanes_, phis_and_inputs.size() <= kShortLoop, nothing, [&] {
    for (const auto& [phi, input] : phis_and_inputs) value(input);
    for (const auto& [phi, input] : phis_and_inputs) write_buffer(phi, value(input));
  });
}

Value LaneLoop::value(Id id) {
  if (!g_[id].varying) return spread(id);
  if (const auto found = in_slice_.find(id); found != in_slice_.end()) return found->second;
  const Value slice = plan_.inlined[id] ? evaluate(g_[id]) : read_buffer(id);
  return in_slice_[id] = slice;
}

Value LaneLoop::spread(Id id) {
  Value& all = spread_[id];
  if (all) return all;
  const Label here = b_.here();
  b_.move_to(before_);
  const Value one = values_.uniform(id);
  const bool is_condition = g_[id].type == Type::b1;
  all = b_.splat(is_condition ? b_.resize(one, 32, true) : one, width_);
  b_.move_to(here);
  if (is_condition) all = b_.compare(LLVMIntSLT, all, b_.constant(LLVMTypeOf(all), 0));
  return all;
}

Value LaneLoop::lane_table(const Node& node) {
  isa::LaneTable table;
  const LaneField field = LaneField::of(node.immediate);
  for (uint32_t lane = 0; lane < table.size(); ++lane)
    table[lane] = node.kind == Kind::lane_table ? g_.tables[node.immediate][lane] : lane >> field.first & field.most();
  return b_.resize(b_.load(b_.integer(32, width_), slice_of(b_.table(table), 4), 4), bit_width(node.type));
}

Value LaneLoop::evaluate(const Node& node) {
  switch (node.kind) {
    case Kind::lane_field:
    case Kind::lane_table:
      return lane_table(node);
    case Kind::lane_bit: {
      std::vector<uint32_t> shifts(width_);
      for (uint32_t lane = 0; lane < width_; ++lane) shifts[lane] = 31 - lane;
      const Value bits = b_.resize(b_.binary(LLVMLShr, b_.resize(values_.uniform(node.args[0]), 64), first_), 32);
      const Value in_signs = b_.binary(LLVMShl, b_.splat(bits, width_), b_.constants(shifts));
      return b_.compare(LLVMIntSLT, in_signs, b_.constant(LLVMTypeOf(in_signs), 0));
    }
    case Kind::extend:
      return b_.resize(value(node.args[0]), 64, is_signed(node.on));
    case Kind::word:
      return read_words(values_.view(node.args[0]), g_[node.args[0]].layout, node.immediate, is_wide(node.type));
    case Kind::items:
      return value(node.args[0]);
    default:
      std::vector<Value> operands;
      for (const Id arg : node.args) operands.push_back(value(arg));
      return emit_primitive(b_, node, operands);
  }
}

// An element for each of `lanes`, from the item of the first, whose word lies at `address`. No byte is touched that
// lies before the first item or after the last.
Value LaneLoop::read_run(Value address, Layout layout, uint32_t word, uint32_t element, uint32_t lanes) {
  const uint32_t bits = 8 * element;
  const uint32_t step = layout.stride / element;
  if (step == 0) return b_.splat(b_.load(b_.integer(bits), address), lanes);
  if (step == 1) return b_.load(b_.integer(bits, lanes), address);

  if (step > kGreatestShuffledStep) {
    Value run = LLVMGetPoison(b_.integer(bits, lanes));
    for (uint32_t lane = 0; lane < lanes; ++lane)
      run = LLVMBuildInsertElement(b_, run, b_.load(b_.integer(bits), b_.at(address, lane * layout.stride)),
                                   b_.u64(lane), "");
    return run;
  }

  const uint32_t half = lanes / 2 * step;
  const bool dense = layout.stride == layout.bytes;
  const uint32_t lead = dense ? 4 * word / element : 0;  // elements before the wanted one, in each half
  const uint32_t second_lead = dense ? lead : step - 1;
  const auto half_at = [&](int64_t elements) {
    return b_.load(b_.integer(bits, half), b_.at(address, elements * element));
  };
  std::vector<uint32_t> picks;
  for (uint32_t lane = 0; lane < lanes; ++lane) picks.push_back(lane * step + (lane < lanes / 2 ? lead : second_lead));
  const Value first_half = half_at(-int64_t{lead});
  return b_.shuffle(first_half, half_at(half - second_lead), picks);
}

Value LaneLoop::read_words(const View& view, Layout layout, uint32_t word, bool wide) {
  if (wide && (layout.split || layout.stride % 8 != 0 || word % 2 != 0)) {
    const Value low = read_words(view, layout, word, false);
    return b_.pack(low, read_words(view, layout, word + 1, false));
  }
  const uint32_t element = wide ? 8 : std::min<uint32_t>(layout.bytes, 4);
  const uint32_t run = std::min<uint32_t>(width_, layout.piece);
  std::vector<Value> runs;
  for (uint32_t start = 0; start < width_; start += run) {
    const Value lane = b_.binary(LLVMAdd, first_, start);
    Value address = view.address;
    if (layout.piece < g_.lanes)
      address = b_.at(address,
                      b_.binary(LLVMMul, b_.binary(LLVMLShr, lane, std::countr_zero(layout.piece)), view.piece_stride));
    if (layout.piece > run && layout.stride != 0)
      address =
          b_.at(address, b_.binary(LLVMMul, layout.piece < g_.lanes ? b_.binary(LLVMAnd, lane, layout.piece - 1) : lane,
                                   layout.stride));
    if (word != 0) address = b_.at(address, b_.binary(LLVMMul, view.word_stride, word));
    runs.push_back(read_run(address, layout, word, element, run));
  }
  return b_.resize(b_.concatenate(std::move(runs)), wide ? 64 : 32);
}

// A condition lies in memory as a word of all ones or all zeros.
Value LaneLoop::read_buffer(Id id) {
  const Type type = g_[id].type;
  const Value slice = b_.load(b_.integer(bit_width(type), width_), slice_of(values_.buffer(id), item_bytes(type)), 4);
  return type == Type::b1 ? b_.compare(LLVMIntSLT, slice, b_.constant(LLVMTypeOf(slice), 0)) : slice;
}

void LaneLoop::write_buffer(Id id, Value slice) {
  const Type type = g_[id].type;
  b_.store(b_.resize(slice, bit_width(type), true), slice_of(values_.buffer(id), item_bytes(type)), 4);
}

void LaneLoop::write_items(Id id) {
  const Node& node = g_[id];
  std::vector<Value> words;
  for (const Id arg : node.args) words.push_back(value(arg));
  const Value address = slice_of(values_.buffer(id), node.layout.stride);
  if (node.layout.split) {
    for (uint32_t word = 0; word < words.size(); ++word)
      b_.store(words[word], b_.at(address, node.layout.offset(0, word)), 4);
    return;
  }
  std::vector<uint32_t> picks;
  for (uint32_t lane = 0; lane < width_; ++lane)
    for (uint32_t word = 0; word < words.size(); ++word) picks.push_back(word * width_ + lane);
  words.resize(std::bit_ceil(words.size()), words.back());
  const Value all = b_.concatenate(std::move(words));
  b_.store(b_.shuffle(all, all, picks), address, 4);
}

}  // namespace coxa::jit
