// Control flow: between blocks, and from one wave to the next.
#include "softgpu/jit/backend/emitter.h"

#include <algorithm>

#include "softgpu/jit/backend/steps.h"

namespace coxa::jit {
namespace {

// Compiled code runs about this many instructions while the interpreter runs one.
constexpr uint32_t kInstructionsPerUnit = 8;

LLVMTypeRef entry_type(LLVMContextRef context) {
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  return LLVMFunctionType(LLVMInt8TypeInContext(context), &pointer, 1, false);
}

class Emitter {
 public:
  Emitter(const Plan& plan, LLVMModuleRef module)
      : plan_(plan),
        g_(plan.graph),
        b_(module, "entry", entry_type(LLVMGetModuleContext(module)), plan.has_avx512()),
        values_(b_, plan),
        steps_(b_, values_, plan) {}

  Value run() {
    instructions_before_ = {0};
    for (const BasicBlock& block : g_.blocks) {
      labels_.push_back(b_.make_label());
      instructions_before_.push_back(instructions_before_.back() + block.instructions);
    }
    emit_turns();
    for (BlockId block = 0; block < g_.blocks.size(); ++block) {
      b_.move_to(labels_[block]);
      values_.enter(block);
      take_phis(block);
      steps_.emit(block);
      emit_exit(block);
    }
    return b_.function();
  }

 private:
  LaneLoop loop() { return {b_, values_, plan_}; }
  Value word(uint32_t value) { return b_.constant(b_.integer(32), value); }
  Value frame_field(size_t offset) { return b_.load(b_.pointer(), values_.frame_field(offset)); }

  Value barriers_of(Value frame) { return b_.load(b_.integer(32), b_.at(frame, offsetof(Frame, barriers))); }

  // Whether a phi is one of LLVM's, and not a buffer.
  bool is_held(Id phi) const { return !plan_.buffered[phi]; }

  // Each wave's turn starts here, and goes on where its frame says.
  void emit_turns() {
    const Value first = b_.load(b_.pointer(), values_.context_field(offsetof(Context, frame)));
    const Label entry = b_.here();
    turn_ = b_.make_label();
    b_.jump(turn_);
    b_.move_to(turn_);
    frame_ = b_.phi({{first, entry}});
    values_.set_frame(frame_);
    const Label nowhere = b_.make_label(), never = b_.make_label();
    const Value places =
        LLVMBuildSwitch(b_, b_.load(b_.integer(32), values_.frame_field(offsetof(Frame, resume))), never, 0);
    LLVMAddCase(places, word(Frame::kNowhere), nowhere);
    b_.move_to(never);
    LLVMBuildUnreachable(b_);
    b_.move_to(nowhere);
    finish(Outcome::ended);

    numbers_.resize(g_.blocks.size());
    for (BlockId block = 0, number = Frame::kEntry; block < g_.blocks.size(); ++block) {
      make_phis(block);
      if (!plan_.blocks[block].resumable) continue;
      numbers_[block] = number++;
      b_.move_to(b_.make_label());
      LLVMAddCase(places, word(numbers_[block]), b_.here());
      for (const Id phi : plan_.blocks[block].phis) {
        if (!is_held(phi)) continue;
        add_inputs(phi, g_[phi].varying ? loop().load_slices(phi)
                                        : Slices{b_.load(b_.type_of(g_[phi].type), values_.buffer(phi))});
      }
      b_.jump(labels_[block]);
    }
  }

  void make_phis(BlockId block) {
    b_.move_to(labels_[block]);
    for (const Id phi : plan_.blocks[block].phis) {
      const bool varying = g_[phi].varying;
      for (uint32_t lane = 0; is_held(phi) && lane < (varying ? g_.lanes : 1); lane += plan_.vector_lanes)
        phis_[phi].push_back(LLVMBuildPhi(b_, varying ? loop().slice_type(phi) : b_.type_of(g_[phi].type), ""));
    }
  }

  void add_inputs(Id phi, const Slices& inputs) {
    for (size_t number = 0; number < inputs.size(); ++number)
      Builder::add_input(phis_[phi][number], inputs[number], b_.here());
  }

  void take_phis(BlockId block) {
    for (const Id phi : plan_.blocks[block].phis) {
      if (!g_[phi].varying) {
        values_.set_uniform(phi, phis_[phi][0]);
      } else if (is_held(phi)) {
        if (plan_.stored[phi]) loop().store_slices(phi, phis_[phi]);
        values_.hold(phi, phis_[phi]);
      }
    }
  }

  void emit_exit(BlockId id) {
    const BasicBlock& block = g_.blocks[id];
    if (block.successors.empty()) return block.outcome == Outcome::ended ? end_wave() : finish(Outcome::left);
    if (block.successors.size() == 1) return emit_edge(id, block.successors[0]);
    const Label edges[] = {b_.make_label(), b_.make_label()};
    b_.branch(values_.uniform(block.condition), edges[0], edges[1]);
    for (const int way : {0, 1}) {
      b_.move_to(edges[way]);
      emit_edge(id, block.successors[way]);
    }
  }

  // Copies to the phis that are buffers, and returns the inputs of the rest.
  std::vector<std::pair<Id, Slices>> pass_phis(BlockId from, BlockId to) {
    const size_t edge = g_.blocks[to].edge_from(from);
    std::vector<std::pair<Id, Id>> rows;
    std::vector<std::pair<Id, Slices>> held;
    for (const Id phi : plan_.blocks[to].phis) {
      const Id input = g_[phi].args[edge];
      if (is_held(phi)) {
        held.emplace_back(phi, g_[phi].varying ? loop().slices(input) : Slices{values_.uniform(input)});
      } else if (g_[input].kind != Kind::undefined && plan_.storage[input] != plan_.storage[phi]) {
        rows.emplace_back(phi, input);
      }
    }
    if (!rows.empty()) loop().copy(rows);
    return held;
  }

  // Only edges that go backwards count instructions, for all the blocks that they pass over.
  void emit_edge(BlockId from, BlockId to) {
    const std::vector<std::pair<Id, Slices>> inputs = pass_phis(from, to);
    const std::optional<Outcome> outcome = g_.blocks[from].outcome;
    const auto save = [&] {
      for (const auto& [phi, slices] : inputs)
        g_[phi].varying ? loop().store_slices(phi, slices) : b_.store(slices[0], values_.buffer(phi));
      b_.store(word(numbers_[to]), values_.frame_field(offsetof(Frame, resume)));
    };
    if (outcome) save();
    if (outcome == Outcome::barrier)
      b_.store(b_.binary(LLVMAdd, barriers_of(frame_), 1), values_.frame_field(offsetof(Frame, barriers)));
    if (to <= from) {
      const Value counter = values_.context_field(offsetof(Context, budget));
      const uint32_t cost = 1 + (instructions_before_[from + 1] - instructions_before_[to]) / kInstructionsPerUnit;
      const Value budget = b_.binary(LLVMSub, b_.load(b_.integer(64), counter), cost);
      b_.store(budget, counter);
      const Label on = b_.make_label(), spent = b_.make_label();
      b_.branch_likely(b_.compare(LLVMIntSGE, budget, b_.u64(0)), on, spent);
      b_.move_to(spent);
      if (!outcome) save();
      finish(outcome.value_or(Outcome::preempted));
      b_.move_to(on);
      if (const Value far = outcome || !interleaves_ ? nullptr : steps_.strides_far(to, from)) interleave(far, save);
    }
    if (outcome) return outcome == Outcome::barrier ? give_way(frame_field(offsetof(Frame, next))) : finish(*outcome);
    for (const auto& [phi, slices] : inputs) add_inputs(phi, slices);
    b_.jump(labels_[to]);
  }

  // Sums of floats depend on their order.
  bool may_interleave() const {
    const auto adds_floats = [](const isa::Access& access) {
      return access.kind == isa::Access::Kind::atomic && is_float(access.type);
    };
    return plan_.is_kernel && std::ranges::none_of(g_.accesses, adds_floats);
  }

  // Where a loop strides across the grid, the workgroup's waves take turns at it, and so visit each page together.
  void interleave(Value far, const auto& save) {
    const Label test = b_.make_label(), turn = b_.make_label(), on = b_.make_label();
    b_.branch(far, test, on);
    b_.move_to(test);
    b_.branch(b_.compare(LLVMIntEQ, barriers_of(frame_field(offsetof(Frame, previous))), barriers_of(frame_)), turn,
              on);
    b_.move_to(turn);
    save();
    give_way(frame_field(offsetof(Frame, next)));
    b_.move_to(on);
  }

  void end_wave() {
    const Value next = frame_field(offsetof(Frame, next)), previous = frame_field(offsetof(Frame, previous));
    b_.store(word(Frame::kNowhere), values_.frame_field(offsetof(Frame, resume)));
    b_.store(next, b_.at(previous, offsetof(Frame, next)));
    b_.store(previous, b_.at(next, offsetof(Frame, previous)));
    give_way(next);
  }

  void give_way(Value frame) {
    Builder::add_input(frame_, frame, b_.here());
    b_.jump(turn_);
  }

  void finish(Outcome outcome) {
    b_.store(frame_, values_.context_field(offsetof(Context, frame)));
    LLVMBuildRet(b_, b_.constant(b_.integer(8), static_cast<uint8_t>(outcome)));
  }

  const Plan& plan_;
  const Graph& g_;
  Builder b_;
  Values values_;
  Steps steps_;
  const bool interleaves_ = may_interleave();
  Label turn_ = nullptr;
  Value frame_ = nullptr;
  std::unordered_map<Id, Slices> phis_;

  // By block.
  std::vector<Label> labels_;
  std::vector<uint32_t> numbers_;  // by which waves resume
  std::vector<uint32_t> instructions_before_;
};

}  // namespace

LLVMValueRef emit(const Plan& plan, LLVMModuleRef module) { return Emitter(plan, module).run(); }

}  // namespace coxa::jit
