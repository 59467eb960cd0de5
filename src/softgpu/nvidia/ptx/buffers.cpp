// Spells out a buffer descriptor's rules for addresses and bounds, most of which fold when its flags are constants.
#include "softgpu/isa/family.h"
#include "softgpu/isa/memory.h"
#include "softgpu/nvidia/ptx/addresses.h"

namespace coxa::ptx {
namespace {

using namespace compiler;

class Buffer {
 public:
  Buffer(Graph& graph, Id access, bool selectable) : g_(graph), selectable_(selectable) {
    const auto argument = [&](size_t index) { return g_.arg(access, kBufferArguments + index); };
    indexed_ = g_[argument(1)].kind == Kind::tuple;
    index_ = indexed_ ? g_.arg(argument(1), 0) : word(0);
    offset_ = g_.arg(access, kAddress);
    upper_ = g_.apply(Op::high, argument(2));
    size_ = g_.apply(Op::low, argument(3));
    flags_ = g_.apply(Op::high, argument(3));
    base_ = g_.apply(Op::add, g_.apply(Op::pack, g_.apply(Op::low, argument(2)), field(upper_, 0, 16)), argument(0));
  }

  Id is_private() { return is_set(field(flags_, 23, 1)); }

  // Scalar offsets into private memory count the bytes of the whole wave.
  Id private_offset(uint32_t skip) {
    const Id start = g_.apply(Op::low, g_.apply_constant(Op::shift_right, base_, std::countr_zero(g_.lanes)));
    return g_.apply(Op::add, start, offset(skip));
  }

  Id holds(uint32_t skip, uint32_t bytes) {
    const Id has_record = g_.apply(Op::less, index_, size_), has_stride = is_set(stride());
    const Id is_below = fits(skip, bytes, size_);
    if (!selectable_) return indexed_ ? select(has_stride, has_record, is_below) : is_below;
    const auto rule_is = [&](uint32_t rule) { return g_.apply_constant(Op::equal, field(flags_, 28, 2), rule); };
    const Id in_record = g_.apply(Op::bit_and, has_record, fits(skip, bytes, stride()));
    const Id raw = select(g_.apply(Op::bit_and, swizzled(), has_stride), in_record, is_below);
    return select(rule_is(1), has_record, select(rule_is(2), is_set(size_), select(rule_is(3), raw, in_record)));
  }

  Id address(uint32_t skip) {
    const Id at = offset(skip);
    const Id element =
        selectable_ ? select(g_.apply_constant(Op::equal, field(upper_, 30, 2), 3), word(16), word(4)) : word(4);
    const Id run_bits = g_.apply_constant(Op::add, field(flags_, 21, 2), 3);
    const Id run = g_.apply(Op::shift_right, index_, run_bits);
    const Id in_run = g_.apply(Op::sub, index_, g_.apply(Op::shift_left, run, run_bits));
    const Id in_element = g_.apply(Op::bit_and, at, g_.apply_constant(Op::sub, element, 1));
    const Id before = g_.apply(Op::shift_left, scaled(run, stride(), g_.apply(Op::sub, at, in_element)), run_bits);
    const Id interleaved = g_.apply(Op::add, before, scaled(in_run, element, in_element));
    return g_.apply(Op::add, base_, select(swizzled(), interleaved, scaled(index_, stride(), at)));
  }

 private:
  Id word(uint32_t value) { return g_.constant(Type::u32, value); }
  Id is_set(Id value) { return g_.apply_constant(Op::not_equal, value, 0); }
  Id select(Id condition, Id a, Id b) { return g_.apply(Op::select, condition, a, b); }
  Id field(Id value, uint32_t first, uint32_t width) {
    return g_.apply_constant(Op::bit_and, g_.apply_constant(Op::shift_right, value, first), (1u << width) - 1);
  }
  Id scaled(Id a, Id factor, Id addend) {
    const Id product = g_.apply(Op::mul, g_.extend(a, false), g_.extend(factor, false));
    return g_.apply(Op::add, product, g_.extend(addend, false));
  }
  Id offset(uint32_t skip) { return g_.apply_constant(Op::add, offset_, skip); }
  Id stride() { return field(upper_, 16, 14); }
  Id swizzled() { return is_set(selectable_ ? field(upper_, 30, 2) : field(upper_, 31, 1)); }
  Id fits(uint32_t skip, uint32_t bytes, Id size) {
    return g_.apply(Op::less_equal, g_.apply_constant(Op::add, g_.extend(offset(skip), false), bytes),
                    g_.extend(size, false));
  }

  Graph& g_;
  const bool selectable_;
  bool indexed_;
  Id index_, offset_, upper_, size_, flags_, base_;
};

// Each word is checked by itself: one that is out of bounds loads as zero, and is not stored. Returns what they give.
std::vector<Id> split(Graph& g, Id id, Buffer& buffer, std::vector<Id>& effects) {
  const std::vector<Id> args(g[id].args.begin(), g[id].args.begin() + kBufferArguments);
  isa::Access piece = g.accesses[g[id].immediate];
  const uint32_t bytes = piece.bytes;
  piece.space = isa::Space::flat;
  if (piece.kind != isa::Access::Kind::atomic) piece.bytes = std::min(bytes, 4u);
  std::vector<Id> words;
  for (uint32_t skip = 0; skip < bytes; skip += piece.bytes) {
    Node node = {.kind = Kind::access, .varying = g[id].varying, .immediate = g.accesses.size(), .args = args};
    const Id holds = g.apply(Op::bit_or, buffer.is_private(), buffer.holds(skip, piece.bytes));
    const Id in_private =
        g.apply(Op::pack, buffer.private_offset(skip), g.constant(Type::u32, isa::kPrivateAperture >> 32));
    node.args[kAccessExec] = g.apply(Op::bit_and, g.make(Kind::lane_bit, Type::b1, {args[kAccessExec]}), holds);
    node.args[kAddress] = g.apply(Op::select, buffer.is_private(), in_private, buffer.address(skip));
    if (piece.kind == isa::Access::Kind::store && bytes > 4) {
      const Id data = g.arg(id, kData);
      const Id word = bytes == 8 ? g.apply(skip == 0 ? Op::low : Op::high, g.arg(data, 0)) : g.arg(data, skip / 4);
      node.args[kData] = g.make(Kind::tuple, Type::none, {word});
    }
    g.accesses.push_back(piece);
    effects.push_back(g.make(std::move(node)));
    for (uint32_t word = 0; word < piece.registers(); ++word)
      words.push_back(g.make(Kind::word, Type::u32, {effects.back()}, word));
  }
  return words;
}

}  // namespace

void lower_buffers(Graph& g, Target target) {
  const bool selectable = isa::family_of(target).buffers == isa::BufferBounds::selectable;
  std::unordered_map<Id, std::vector<Id>> words;
  for (g.current = 0; g.current < g.blocks.size(); ++g.current) {
    std::vector<Id> effects;
    for (const Id id : g.blocks[g.current].effects) {
      effects.push_back(id);
      if (g[id].kind != Kind::access || g.accesses[g[id].immediate].space != isa::Space::buffer) continue;
      g.now = g[id].order;
      Buffer buffer(g, id, selectable);
      if (g.known(buffer.is_private()).value_or(0) == 0) {
        effects.pop_back();
        words[id] = split(g, id, buffer, effects);
        continue;
      }
      std::vector<Id> args(g[id].args.begin(), g[id].args.begin() + kBufferArguments);
      args[kAddress] = buffer.private_offset(0);
      g.accesses[g[id].immediate].space = isa::Space::scratch;
      g.redefine(id, Kind::access, g[id].immediate, std::move(args));
    }
    g.blocks[g.current].effects = std::move(effects);
  }
  g.rewrite_until_stable([&](Id id) {
    const auto found = g[id].kind == Kind::word ? words.find(g.arg(id, 0)) : words.end();
    if (found == words.end()) return id;
    const Id* first = &found->second[g[id].immediate];
    return is_wide(g[id].type) ? g.apply(Op::pack, first[0], first[1]) : *first;
  });
}

}  // namespace coxa::ptx
