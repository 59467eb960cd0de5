// Writes each block's nodes in their order, and joins the blocks. A phi has a second register, into which its block's
// predecessors copy, so no edge needs a block of its own.
#include "softgpu/nvidia/ptx/body.h"

#include <algorithm>
#include <numeric>

#include "softgpu/compiler/lane_tables.h"
#include "softgpu/nvidia/ptx/copies.h"
#include "softgpu/nvidia/ptx/ordering.h"
#include "softgpu/nvidia/ptx/pieces.h"

namespace coxa::ptx {
namespace {

using compiler::BasicBlock;
using compiler::Outcome;
using isa::Access;

class Body {
 public:
  explicit Body(Emitter& e) : e_(e), g_(e.g), out_(e.out), ordering_(e), tables_(e.g), is_written_(e.g.size()) {}

  std::string write() {
    for (const std::vector<Id>& nodes : e_.plan.nodes) {
      for (const Id id : nodes) {
        tables_.of(id);
        for (uint32_t part = 0; g_[id].kind == Kind::phi && part < e_.parts(id); ++part) {
          e_.values(id, part) = {out_.fresh(g_[id].type), out_.fresh(g_[id].type)};
          is_written_[id] = true;
        }
      }
    }
    write_prologue(e_);
    for (e_.block = 0; e_.block < g_.blocks.size(); ++e_.block) write_block();
    return link(copy_blocks(g_, e_.plan, goes_alone() ? Copying::cheap : Copying::none));
  }

 private:
  struct BlockText {
    std::string phis;
    Writer::Text rest;
    Operand condition;
  };

  bool goes_alone() const { return e_.lanes.kind == LaneMap::Kind::threads; }
  const Access& access_of(Id id) const { return g_.accesses[g_[id].immediate]; }

  void write_block() {
    const BasicBlock& block = g_.blocks[e_.block];
    const std::vector<Id>& nodes = e_.plan.nodes[e_.block];
    BlockText& text = texts_.emplace_back();
    for (const Id id : nodes) {
      for (uint32_t part = 0; g_[id].kind == Kind::phi && part < e_.parts(id); ++part)
        text.phis += format("\tmov.{} {};\n", bits_suffix(g_[id].type), join(e_.values(id, part), ", "));
    }
    ordering_.begin_block();
    for (size_t index = 0; index < nodes.size(); ++index) {
      if (is_written_[nodes[index]]) continue;
      g_[nodes[index]].kind == Kind::access ? write_batch(std::span(nodes).subspan(index)) : write_node(nodes[index]);
    }
    if (block.outcome) write_outcome(*block.outcome);
    for (const BlockId next : block.successors) copy_to_phis(next);
    if (block.condition != kNone) text.condition = e_.get(block.condition, 0, Type::b1);
    text.rest = out_.take();
  }

  // Loads that the machine code issues together share one branch to their slow path.
  void write_batch(std::span<const Id> nodes) {
    constexpr uint32_t kMostWords = 24;
    const Access& first = access_of(nodes[0]);
    const bool may_spin = ordering_.may_spin(nodes[0]);
    std::vector<Id> batch = {nodes[0]};
    std::set<Id> dependent = {nodes[0]};
    uint32_t words = first.registers();
    for (const Id id : nodes.subspan(1)) {
      if (first.writes() || first.coherent || may_spin) break;
      const Node& node = g_[id];
      const bool depends = std::ranges::any_of(node.args, [&](Id arg) { return dependent.contains(g_.resolve(arg)); });
      if (node.kind == Kind::access) {
        const Access& next = access_of(id);
        words += next.registers();
        if (depends || next.kind != first.kind || next.space != first.space || next.coherent || words > kMostWords)
          break;
        batch.push_back(id);
      } else if (node.is_pinned() || (depends && node.kind != Kind::word && !node.is(Op::select) && !node.is(Op::low) &&
                                      !node.is(Op::high))) {
        break;
      }
      if (depends || node.kind == Kind::access) dependent.insert(id);
    }
    for (const Id id : nodes) {
      if (id == batch.back()) break;
      if (!dependent.contains(id) && !is_written_[id]) write_node(id);
    }
    for (const Id id : batch) {
      ordering_.before_access(id);
      is_written_[id] = true;
    }
    write_accesses(e_, batch, may_spin);
  }

  void write_node(Id id) {
    is_written_[id] = true;
    switch (g_[id].kind) {
      case Kind::constant:
      case Kind::undefined:
      case Kind::tuple:
        return;
      case Kind::write_register:
        if (e_.is_piece || e_.is_cut) write_register(e_, id);
        return;
      case Kind::matrix:
        return write_product(e_, id);
      case Kind::fence:
        return ordering_.fence(static_cast<isa::Fence>(g_[id].immediate));
      case Kind::interrupt:
        ask_host(Site::interrupt, e_.argument(id, 0, 0, Type::u64), {});
        return;
      case Kind::image:
        throw Refusal{"it has image instructions, for textures or surfaces"};
      case Kind::signal:
        return;  // the barrier then opens when all waves wait for it, which is later
      default:
        for (uint32_t part = 0; part < e_.parts(id); ++part) e_.values(id, part) = {value_of(id, part)};
    }
  }

  Operand value_of(Id id, uint32_t part) {
    const Node& node = g_[id];
    switch (node.kind) {
      case Kind::primitive:
        return write_primitive(e_, id, part);
      case Kind::routine:
        return write_routine(e_, id, part);
      case Kind::parameter: {
        const Operand address = e_.address(g_.parameters[node.immediate]);
        return is_wide(node.type) ? address : out_.half(address, false);
      }
      case Kind::argument:
        return e_.launch(offsetof(Launch, arguments) + node.immediate, node.type);
      case Kind::extend:
        return out_.compute(Type::u64, is_signed(node.on) ? "cvt.s64.s32" : "cvt.u64.u32",
                            {e_.argument(id, 0, part, Type::u32)});
      case Kind::word:
      case Kind::result: {
        const Operand* words = &e_.values(g_.arg(id, 0), part).at(node.immediate);
        return is_wide(node.type) ? out_.pack(words[0], words[1]) : *words;
      }
      case Kind::read_register:
        return e_.is_piece ? read_register(e_, id, part) : write_entry_register(e_, id, part);
      case Kind::global_sync: {
        const auto operand = [&](size_t index) { return e_.argument(id, index, 0, Type::u64); };
        const auto word = [&](size_t index) { return out_.half(operand(index / 2), index % 2); };
        return e_.shuffle(Type::u64, ask_host(Site::global_sync, operand(2), {word(0), word(1), word(2), word(3)}),
                          "0");
      }
      case Kind::clock: {
        constexpr uint32_t kNanosecondsPerTick = 10;
        const Operand time = out_.fresh(Type::u64);
        out_.line("mov.u64 {}, %globaltimer", time);
        return out_.compute(Type::u64, "div.u64", {e_.shuffle(Type::u64, time, "0"), number(kNanosecondsPerTick)});
      }
      default:
        return write_across_lanes(e_, id, part, [&](Id of) {
          const compiler::LaneTables::Table* table = tables_.of(of);
          return table ? table->data() : nullptr;
        });
    }
  }

  // The first thread asks for its wave, and has the answer.
  Operand ask_host(Site::Kind kind, const Operand& address, const std::vector<Operand>& data) {
    const std::string skip = out_.label();
    Operand answer = out_.fresh(Type::u64);
    out_.line("mov.b64 {}, 0", answer);
    if (!goes_alone()) out_.line("bar.warp.sync -1");
    if (!goes_alone()) out_.line("@!{} bra {}", e_.if_thread([](uint32_t thread) { return thread == 0; }), skip);
    out_.aside(false,
               [&] { out_.line("mov.b64 {}, {{{}}}", answer, join(e_.call({.kind = kind}, address, data, 2), ", ")); });
    out_.place(skip);
    return answer;
  }

  // Where no code goes on, the host finds what is wrong at the pc, and EXEC tells it which lane to name.
  void leave() {
    std::map<uint32_t, Id> written;
    for (const Id id : g_.blocks[e_.block].effects)
      if (g_[id].kind == Kind::write_register) written[g_[id].immediate] = g_.arg(id, 0);
    const auto word = [&](uint32_t number) {
      return written.contains(number) ? e_.get(written[number], 0, Type::u32) : ptx::number(0);
    };
    const Operand pc = e_.get(written.at(compiler::kPc), 0, Type::u64);
    if (e_.is_piece) return out_.line("st.param.b64 [next], {}; ret", pc);
    const std::array<Operand, 3> last =
        e_.is_cut ? run_pieces(e_, pc) : std::array{pc, word(isa::kExec), word(isa::kExec + 1)};
    ask_host(Site::stop, last[0], {last[1], last[2]});
    out_.line("exit");
  }

  // A wave that waits ends if its launch has faulted or been abandoned.
  void pause() {
    const Operand serial = e_.launch(offsetof(Launch, serial)), stop = out_.fresh(Type::u32);
    const Operand index = out_.compute(Type::u32, "and.b32", {serial, number(State::kStops - 1)});
    const Operand entry =
        out_.compute(Type::u64, "mad.wide.u32", {index, "4", e_.launch(offsetof(Launch, state), Type::u64)});
    out_.line("ld.volatile.global.b32 {}, [{}+{}]", stop, entry, offsetof(State, stops));
    out_.line("@{} exit", out_.compute(Type::b1, "setp.eq.b32", {stop, serial}));
    out_.line("nanosleep.u32 20");
  }

  void write_outcome(Outcome outcome) {
    if (outcome == Outcome::barrier) return out_.line("bar.sync 0");
    if (outcome == Outcome::asleep) return pause();
    outcome == Outcome::left ? leave() : out_.line("exit");
  }

  void copy_to_phis(BlockId next) {
    const size_t edge = g_.blocks[next].edge_from(e_.block);
    for (const Id id : e_.plan.nodes[next]) {
      for (uint32_t part = 0; g_[id].kind == Kind::phi && part < e_.parts(id); ++part) {
        const Operand input = e_.argument(id, edge, part, g_[id].type);
        out_.line("mov.{} {}, {}", bits_suffix(g_[id].type), e_.values(id, part)[1], input);
      }
    }
  }

  std::string link(const std::vector<Copy>& copies) {
    std::vector<uint32_t> order(copies.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](uint32_t copy) { return copies[copy].block; });
    std::string hot, cold;
    const char* branch = goes_alone() ? "bra" : "bra.uni";
    for (const uint32_t number : order) {
      const auto& [block, known, successors] = copies[number];
      const auto numbered = [&](std::string& to, std::string_view text) {
        for (const char letter : text) letter == kCopyMark ? to += std::to_string(number) : to += letter;
      };
      hot += format("B{}:\n{}", number, texts_[block].phis);
      for (const auto& [id, value] : known)
        if (const Operand condition = e_.get(id, 0, Type::b1); condition != kTrue && condition != kFalse)
          hot += format("\tmov.pred {}, {:d};\n", condition, value);
      numbered(hot, texts_[block].rest.hot);
      numbered(cold, texts_[block].rest.cold);
      const auto [first, second] = successors;
      if (first != kNone)
        hot += format("\t{}{} B{};\n", second != kNone ? Writer::when(texts_[block].condition) : "", branch, first);
      if (second != kNone) hot += format("\t{} B{};\n", branch, second);
    }
    return hot + cold;
  }

  Emitter& e_;
  const compiler::Graph& g_;
  Writer& out_;
  Ordering ordering_;
  compiler::LaneTables tables_;
  std::vector<bool> is_written_;
  std::vector<BlockText> texts_;
};

}  // namespace

std::string write_body(Emitter& e) {
  for (const std::vector<Id>& nodes : e.plan.nodes)
    for (const Id id : nodes)
      if (std::ranges::any_of(e.g[id].args, [&](Id arg) { return e.g[arg].kind == Kind::signal; }))
        throw Refusal{"it reads the state of a split barrier"};
  return Body(e).write();
}

}  // namespace coxa::ptx
