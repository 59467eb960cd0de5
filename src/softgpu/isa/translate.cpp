// Runs each instruction's definition over the builder, and tidies the block.
#include "softgpu/isa/translate.h"

#include <algorithm>
#include <bitset>

#include "base/text.h"
#include "softgpu/isa/definitions.h"
#include "softgpu/isa/spinning.h"

namespace coxa::isa {
namespace {

constexpr size_t kLongestBlock = 256;       // words
constexpr size_t kMostNodes = kNoNode / 2;  // before an instruction, so that each of its own has a NodeId

// The first float type in a name is that of the result, and so chooses between MODE's two directions. Conversions to
// packs, and scaled or stochastic ones, have roundings of their own.
uint32_t rounding_of(const Instruction& in, Mode mode) {
  const std::string_view name = in.name();
  if (!mode.has(Mode::kRounding) || in.encoding() >= Encoding::ds) return 0;
  if (name.starts_with("v_cvt_pk_") || name.starts_with("v_cvt_s")) return 0;
  const size_t single = name.find("_f32");
  const size_t other = std::min(name.find("_f64"), name.find("_f16"));
  return single == other ? 0 : mode.rounding(single < other);
}

std::optional<Exit> run_definition(Builder& m, const Instruction& in, uint64_t pc) {
  Context context(m, in, pc);
  const Definition* definition = find_definition(*in.opcode);
  if (!definition) {
    context.reject("is not supported");
    return context.exit();
  }
  const uint32_t rounding = rounding_of(in, m.mode());
  if (rounding != 0) m.set_rounding(rounding);
  (*definition)(context);
  if (rounding != 0) m.set_rounding(0);
  return context.exit();
}

// Both halves of a pair read their sources before either writes.
std::optional<Exit> run_pair(Builder& m, const Instruction& first, Instruction second, uint64_t pc) {
  for (Source& source : second.sources) {
    if (source.code != first.destination) continue;
    m.set_vector(kFirstSpare, m.vector(source.code - kFirstVector));
    source.code = kFirstVector + kFirstSpare;
  }
  const std::optional<Exit> exit = run_definition(m, first, pc);
  return exit ? exit : run_definition(m, second, pc);
}

// The scalar registers, and SCC, whose values something later may read.
class Liveness {
 public:
  Liveness() { live_.set(); }

  // Steps back over a node. False if it only writes what nothing reads.
  bool step_back(const Node& node, const Block& block) {
    const bool indexed = node.args[node.op == Op::write_scalar] != kNoNode;
    const uint32_t words = is_wide(node.type) ? 2 : 1;
    if (node.op == Op::write_scc) return overwrite(kScc, 1);
    if (node.op == Op::write_scalar && !indexed && node.immediate + words <= kExec)
      return overwrite(node.immediate, words);
    if (node.op == Op::read_scc) live_.set(kScc);
    if (node.op == Op::read_scalar) read(indexed ? 0 : node.immediate, indexed ? kScalarRegisters : words);
    if (node.op == Op::access && block.accesses[node.immediate].space == Space::buffer)
      read(block.accesses[node.immediate].descriptor, 4);
    if (node.op == Op::image)
      block.images[node.immediate].for_each_descriptor([&](uint32_t first, uint32_t count) { read(first, count); });
    return true;
  }

 private:
  static constexpr uint32_t kScc = kScalarRegisters;

  void read(uint32_t first, uint32_t count) {
    for (uint32_t i = first; i < first + count; ++i) live_.set(i);
  }

  bool overwrite(uint32_t first, uint32_t count) {
    bool wanted = false;
    for (uint32_t i = first; i < first + count; ++i) {
      wanted |= live_[i];
      live_.reset(i);
    }
    return wanted;
  }

  std::bitset<kScalarRegisters + 1> live_;
};

void drop_unused_nodes(Block& block) {
  std::vector<Node>& nodes = block.nodes;
  std::vector<uint8_t> needed(nodes.size());
  if (block.exit.value != kNoNode) needed[block.exit.value] = true;
  Liveness liveness;
  for (size_t id = nodes.size(); id-- > 0;) {
    needed[id] = (needed[id] || has_effect(nodes[id].op)) && liveness.step_back(nodes[id], block);
    for (const NodeId arg : nodes[id].args)
      if (needed[id] && arg != kNoNode) needed[arg] = true;
  }

  std::vector<NodeId> renamed(nodes.size());
  size_t kept = 0;
  for (size_t id = 0; id < nodes.size(); ++id) {
    if (!needed[id]) continue;
    for (NodeId& arg : nodes[id].args)
      if (arg != kNoNode) arg = renamed[arg];
    renamed[id] = kept;
    nodes[kept++] = nodes[id];
  }
  nodes.resize(kept);
  if (block.exit.value != kNoNode) block.exit.value = renamed[block.exit.value];
}

void fold_branch(Block& block) {
  Exit& exit = block.exit;
  if (exit.kind != Exit::Kind::branch || exit.call || block.nodes[exit.value].op != Op::constant) return;
  if (block.nodes[exit.value].immediate != 0) exit.next = exit.taken;
  exit.kind = Exit::Kind::jump;
  exit.value = kNoNode;
}

std::optional<Decoded> decode_at(Target target, std::span<const uint32_t> code) {
  std::array<uint32_t, kLongestInstruction> words{};
  std::copy_n(code.begin(), std::min(code.size(), words.size()), words.begin());
  return decode(target, words);
}

// Where no instruction marks a release, it is a store that comes straight after a wait for all accesses.
bool awaits_release(const Instruction& in, std::span<const uint32_t> following) {
  if (in.family().marks_releases || in.name() != "s_waitcnt" || in.field(0, 4) != 0 || in.field(14, 2) != 0)
    return false;
  const std::optional<Decoded> next = decode_at(in.opcode->target, following);
  return next && next->first.encoding() > Encoding::ds && next->first.name().find("_store_") != std::string_view::npos;
}

// Translates the instruction at the start of `code`, and moves past it. Nothing if the block goes on.
std::optional<Exit> translate_one(Target target, Builder& m, Block& block, uint64_t& pc,
                                  std::span<const uint32_t> code) {
  const std::optional<Decoded> decoded = decode_at(target, code);
  const bool is_first = pc == block.start.pc;
  if (block.nodes.size() > kMostNodes) return Exit{.kind = Exit::Kind::jump, .pc = pc};
  if (code.empty() || (decoded && decoded->first.size > code.size_bytes()))
    return Exit{.kind = is_first ? Exit::Kind::unreadable : Exit::Kind::jump, .pc = pc};
  if (!decoded)
    return Exit{.kind = Exit::Kind::illegal,
                .pc = pc,
                .problem = format("{:#010x} is no {} instruction", code[0], info(target).name)};

  // A compiler checks an index of registers on the way into a block, so none both sets one and uses it.
  if (!is_first && decoded->first.name().substr(1).starts_with("_movrel"))
    return Exit{.kind = Exit::Kind::jump, .pc = pc};

  const size_t nodes_before = block.nodes.size();
  m.begin_instruction(pc);
  std::optional<Exit> exit =
      decoded->second ? run_pair(m, decoded->first, *decoded->second, pc) : run_definition(m, decoded->first, pc);
  if (exit && exit->kind == Exit::Kind::illegal) {
    block.nodes.resize(nodes_before);
    exit->value = kNoNode;
  }
  if (awaits_release(decoded->first, code.subspan(decoded->first.size / 4))) m.fence(Fence::stores);
  ++block.instructions;
  if (!exit && decoded->first.name().starts_with("s_set_gpr_idx") && m.mode().indexes_any())
    exit = {.kind = Exit::Kind::jump, .pc = pc};
  pc += decoded->first.size;
  return exit;
}

}  // namespace

Block translate(Target target, Location start, std::span<const uint32_t> code) {
  code = code.first(std::min(code.size(), kLongestBlock));
  Block block = {.start = start};
  Builder m(block);
  uint64_t pc = start.pc;
  std::optional<Exit> exit;
  while (!exit) exit = translate_one(target, m, block, pc, code.subspan((pc - start.pc) / 4));
  block.exit = *std::move(exit);
  block.exit.next = {pc, m.mode()};
  fold_branch(block);
  drop_unused_nodes(block);
  if (spins(block)) block.exit.kind = Exit::Kind::wait;
  return block;
}

Block translate(Target target, const Memory& memory, Location start, uint64_t end) {
  std::array<uint32_t, kLongestBlock> code;
  const size_t wanted = start.pc % 4 == 0 && start.pc < end ? std::min((end - start.pc) / 4, code.size()) : 0;
  const size_t words = memory.read_some(start.pc, std::as_writable_bytes(std::span(code).first(wanted))) / 4;
  return translate(target, start, std::span(code).first(words));
}

}  // namespace coxa::isa
