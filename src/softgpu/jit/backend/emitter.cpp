// Control flow, and the steps that work on a whole wave.
#include "softgpu/jit/backend/emitter.h"

#include "softgpu/jit/backend/lane_loop.h"
#include "softgpu/jit/backend/primitives.h"

namespace coxa::jit {
namespace {

LLVMTypeRef entry_type(LLVMContextRef context) {
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  LLVMTypeRef word = LLVMInt32TypeInContext(context);
  LLVMTypeRef parameters[] = {pointer, pointer, pointer, word};
  return LLVMFunctionType(word, parameters, std::size(parameters), false);
}

// Of a register in the graph's numbering; for a vector, of its lane 0.
size_t offset_in_wave(uint64_t number) {
  if (number == kPc) return offsetof(cpu::Wave, pc);
  if (number == kScc) return offsetof(cpu::Wave, scc);
  return number < kScc ? offsetof(cpu::Wave, sgpr) + 4 * number
                       : offsetof(cpu::Wave, vgpr) + kRowBytes * (number - kVectors);
}

class Emitter {
 public:
  Emitter(const Plan& plan, LLVMModuleRef module, uint32_t vector_lanes)
      : plan_(plan),
        g_(plan.graph),
        vector_lanes_(vector_lanes),
        b_(module, "entry", entry_type(LLVMGetModuleContext(module))),
        values_(b_, plan) {}

  Value run() {
    for (size_t block = 0; block < g_.blocks.size(); ++block) labels_.push_back(b_.make_label());
    resumable_.resize(labels_.size());
    resume_ = LLVMBuildSwitch(b_, LLVMGetParam(b_.function(), 3), labels_[0], 0);
    for (BlockId block = 0; block < g_.blocks.size(); ++block) {
      b_.move_to(labels_[block]);
      values_.begin_block();
      for (const Step& step : plan_.steps[block]) step.is_loop ? loop().compute(step.nodes) : emit_node(step.nodes[0]);
      emit_exit(block);
    }
    return b_.function();
  }

 private:
  LaneLoop loop() { return {b_, values_, plan_, vector_lanes_}; }
  Value uniform(Id id) { return values_.uniform(id); }
  bool is_true(Id id) const { return g_[id].kind == Kind::constant && g_[id].immediate != 0; }

  void emit_node(Id id) {
    const Node& node = g_[id];
    if (node.kind == Kind::load) return emit_load(id);
    if (node.kind == Kind::store) return call_regular_helper(id);
    if (node.kind == Kind::write_register)
      return b_.store(uniform(node.args[0]), b_.at(values_.wave(), offset_in_wave(node.immediate)));
    const Value result = evaluate(id);
    if (!node.varying && node.type != Type::none) values_.set_uniform(id, result);
  }

  Value evaluate(Id id) {
    const Node& node = g_[id];
    LLVMTypeRef type = b_.type_of(node.type);
    std::vector<Value> operands;
    switch (node.kind) {
      case Kind::primitive:
        for (const Id arg : node.args) operands.push_back(uniform(arg));
        return emit_primitive(b_, node, operands);
      case Kind::extend:
        return b_.resize(uniform(node.args[0]), 64, is_signed(node.on));
      case Kind::read_lane:
        return b_.load(
            type, b_.at(values_.buffer(node.args[0]), b_.binary(LLVMMul, b_.resize(uniform(node.args[1]), 64), 4)));
      case Kind::word:
        return b_.load(type, b_.at(values_.view(node.args[0]).address, 4 * node.immediate));
      case Kind::read_register:
        return b_.load(type, b_.at(values_.wave(), offset_in_wave(node.immediate)));
      default:
        for (size_t i = 1; i < node.args.size(); ++i) operands.push_back(argument(node.args[i]));
        return b_.resize(call_helper(id, std::move(operands)), bit_width(node.type));
    }
  }

  Value argument(Id id) { return g_[id].varying ? values_.buffer(id) : b_.resize(uniform(id), 64); }

  Value call_helper(Id id, std::vector<Value> args) {
    const Node& node = g_[id];
    const bool has_buffer = node.varying || node.kind == Kind::load;
    args.insert(args.begin(), {values_.wave(), values_.address(has_buffer ? plan_.storage[id] : Storage())});
    return b_.call(uniform(node.args[kHelper]), std::move(args));
  }

  // Each lane's address, or null if the access's pattern gives them.
  Value true_addresses(const Node& node) {
    const Value none = LLVMConstNull(b_.pointer());
    if (is_true(node.args[kExact])) return none;
    const Label before = b_.here();
    const Label inexact = b_.make_label();
    const Label after = b_.make_label();
    b_.branch_likely(uniform(node.args[kExact]), after, inexact);
    b_.move_to(inexact);
    const Value addresses = values_.spare_buffer();
    loop().fill(node.args[kTrueAddress], addresses);
    const Label filled = b_.here();
    b_.jump(after);
    b_.move_to(after);
    return b_.phi({{none, before}, {addresses, filled}});
  }

  void call_regular_helper(Id id) {
    const Node& node = g_[id];
    const Value addresses = true_addresses(node);
    std::vector<Value> args;
    for (const size_t index : {kSite, kRegularExec, kBase, kPieceStride}) args.push_back(argument(node.args[index]));
    args.push_back(addresses);
    if (node.kind == Kind::store) args.push_back(argument(node.args[kStored]));
    call_helper(id, std::move(args));
  }

  // The host's address for a global load's base. Narrows `direct` to when all that it reads is in the site's region.
  Value translate(const Node& node, const Site& site, Value& direct) {
    const Value regions = b_.load(b_.pointer(), values_.context_field(offsetof(Context, regions)));
    const auto field = [&](size_t offset) {
      return b_.load(b_.integer(64), b_.at(regions, site.slot * sizeof(cpu::Region) + offset));
    };
    const Value lowest = uniform(node.args[kLowest]);
    const Value end = field(offsetof(cpu::Region, end));
    const auto require = [&](LLVMIntPredicate test, Value a, Value b) {
      direct = b_.binary(LLVMAnd, b_.compare(test, a, b), direct);
    };
    require(LLVMIntUGE, lowest, field(offsetof(cpu::Region, begin)));
    require(LLVMIntULE, b_.intrinsic("llvm.uadd.sat", {lowest, uniform(node.args[kExtent])}), end);

    // If the host's page has gone, this is how the fault is explained.
    static_assert(offsetof(Site, access) == 0);
    const Value group = b_.load(b_.pointer(), b_.at(values_.wave(), offsetof(cpu::Wave, group)));
    b_.store(uniform(node.args[kSite]), b_.at(group, offsetof(cpu::Group, access)));
    const Value base = uniform(node.args[kBase]);
    return b_.cast(LLVMIntToPtr, b_.binary(LLVMAdd, base, field(offsetof(cpu::Region, host_offset))), b_.pointer());
  }

  // A loop that strides over the whole grid takes steps too long for the host to foresee.
  void prefetch(const Site& site, Value host) {
    constexpr uint32_t kStepsAhead = 6;
    const uint32_t bytes = g_.lanes * site.layout.stride;
    if (site.layout.piece < g_.lanes || bytes == 0 || bytes > 4 * kRowBytes) return;
    const Value slot = values_.context_field(offsetof(Context, last_loaded) + sizeof(uint64_t) * site.slot);
    const Value now = b_.cast(LLVMPtrToInt, host, b_.integer(64));
    const Value ahead =
        b_.at(host, b_.binary(LLVMMul, b_.binary(LLVMSub, now, b_.load(b_.integer(64), slot)), kStepsAhead));
    b_.store(now, slot);
    const auto word = [&](uint32_t value) { return b_.constant(b_.integer(32), value); };
    const Value for_reading = word(0), all_levels = word(3), as_data = word(1);
    for (uint32_t line = 0; line < bytes; line += kRowAlignment)
      b_.intrinsic("llvm.prefetch", {b_.at(ahead, line), for_reading, all_levels, as_data});
  }

  // The load's words are read from memory itself if possible, and otherwise from a buffer that the helper fills.
  void emit_load(Id id) {
    const Node& node = g_[id];
    const Site& site = plan_.resources.sites[node.immediate];
    Value direct = uniform(node.args[kDirect]);
    View memory = {.piece_stride = uniform(node.args[kPieceStride]), .word_stride = b_.u64(4)};
    if (site.access.space == isa::Space::shared) {
      const Value lds = b_.load(b_.pointer(), values_.context_field(offsetof(Context, lds)));
      memory.address = b_.at(lds, uniform(node.args[kBase]));
      if (is_true(node.args[kDirect])) return values_.set_view(id, memory);
    } else {
      memory.address = translate(node, site, direct);
      if (node.varying && g_.blocks[node.home].loop_depth > 0) prefetch(site, memory.address);
    }

    const Label checked = b_.here();
    const Label miss = b_.make_label();
    const Label after = b_.make_label();
    b_.branch_likely(direct, after, miss);
    b_.move_to(miss);
    call_regular_helper(id);
    const View buffer = values_.view_of_buffer(id);
    const Label filled = b_.here();
    b_.jump(after);
    b_.move_to(after);
    const auto either = [&](Value View::* part) {
      return memory.*part == buffer.*part ? memory.*part : b_.phi({{memory.*part, checked}, {buffer.*part, filled}});
    };
    values_.set_view(id, {either(&View::address), node.layout.piece < g_.lanes ? either(&View::piece_stride) : nullptr,
                          either(&View::word_stride)});
  }

  void emit_exit(BlockId id) {
    const BasicBlock& block = g_.blocks[id];
    const Value counter = values_.context_field(offsetof(Context, budget));
    const Value budget = b_.binary(LLVMSub, b_.load(b_.integer(64), counter), block.instructions);
    if (block.instructions != 0) b_.store(budget, counter);

    if (block.successors.empty()) return finish(*block.outcome, 0);
    if (block.successors.size() == 1) return emit_edge(id, block.successors[0], budget);
    const Label edges[] = {b_.make_label(), b_.make_label()};
    b_.branch(uniform(block.condition), edges[0], edges[1]);
    for (const int way : {0, 1}) {
      b_.move_to(edges[way]);
      emit_edge(id, block.successors[way], budget);
    }
  }

  // Every loop has an edge that goes backwards, so no wave runs for long without a chance to be preempted.
  void emit_edge(BlockId from, BlockId to, Value budget) {
    set_phis(from, to);
    if (const std::optional<Outcome> outcome = g_.blocks[from].outcome) return finish(*outcome, to);
    if (to > from) return b_.jump(labels_[to]);
    const Label spent = b_.make_label();
    b_.branch_likely(b_.compare(LLVMIntSGT, budget, b_.u64(0)), labels_[to], spent);
    b_.move_to(spent);
    finish(Outcome::preempted, to);
  }

  void set_phis(BlockId from, BlockId to) {
    const std::vector<BlockId>& predecessors = g_.blocks[to].predecessors;
    const size_t edge = std::ranges::find(predecessors, from) - predecessors.begin();
    std::vector<std::pair<Id, Id>> rows;
    std::vector<std::pair<Id, Value>> words;
    for (const Id phi : plan_.phis[to]) {
      const Id input = g_[phi].args[edge];
      if (g_[input].kind == Kind::undefined || plan_.storage[input] == plan_.storage[phi]) continue;
      g_[phi].varying ? void(rows.emplace_back(phi, input)) : void(words.emplace_back(phi, uniform(input)));
    }
    for (const auto& [phi, value] : words) b_.store(value, values_.buffer(phi));
    if (!rows.empty()) loop().copy(rows);
  }

  void finish(Outcome outcome, BlockId resume) {
    if (resume != 0 && !resumable_[resume]) LLVMAddCase(resume_, b_.constant(b_.integer(32), resume), labels_[resume]);
    resumable_[resume] = true;
    LLVMBuildRet(b_, b_.constant(b_.integer(32), resume << 8 | static_cast<uint32_t>(outcome)));
  }

  const Plan& plan_;
  const Graph& g_;
  const uint32_t vector_lanes_;
  Builder b_;
  Values values_;
  std::vector<Label> labels_;
  std::vector<bool> resumable_;
  Value resume_ = nullptr;  // the switch at the function's start
};

}  // namespace

LLVMValueRef emit(const Plan& plan, LLVMModuleRef module, uint32_t vector_lanes) {
  return Emitter(plan, module, vector_lanes).run();
}

}  // namespace coxa::jit
