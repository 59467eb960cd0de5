// From blocks of the abstract machine, which pass values through registers, to a graph.
#include <algorithm>
#include <bit>
#include <bitset>
#include <utility>

#include "base/bits.h"
#include "softgpu/compiler/lane_tables.h"
#include "softgpu/compiler/passes.h"

namespace coxa::compiler {
namespace {

using isa::Access;
using isa::Exit;
using isa::kExec;

constexpr uint32_t kSpares = kVectors + isa::kFirstSpare;
constexpr uint32_t kRegisters = kPc;

using Registers = std::array<Id, kRegisters>;
using RegisterSet = std::bitset<kRegisters>;

void add_written(const isa::Block& block, RegisterSet& written) {
  const auto add = [&](uint32_t first, uint32_t count) {
    for (uint32_t number = first; number < first + count; ++number) written.set(number);
  };
  for (const isa::Node& node : block.nodes) {
    const uint32_t words = is_wide(node.type) + (index_of(node) == isa::kNoNode ? 1 : kIndexedRegisters);
    if (node.op == Op::write_scc) add(kScc, 1);
    if (node.op == Op::write_scalar) add(node.immediate, words);
    if (node.op == Op::write_vector || node.op == Op::write_lane) add(kVectors + node.immediate, words);
  }
  for (const Access& access : block.accesses)
    if (access.kind != Access::Kind::store)
      add(access.result + (access.kind == Access::Kind::scalar_load ? 0 : kVectors), access.registers());
  for (const isa::MatrixProduct& product : block.products) add(kVectors + product.d, product.c.count);
}

// The work-items' ids, if each is the OR of its wave's first and of what each bit of its lane's number contributes.
struct IdPattern {
  uint32_t wave_bits = 0;
  std::vector<uint32_t> lane_bits;

  static std::optional<IdPattern> find(const std::vector<uint32_t>& ids, uint32_t lanes) {
    if (ids.empty()) return std::nullopt;
    IdPattern pattern;
    for (uint32_t lane = 1; lane < std::min<size_t>(lanes, ids.size()); lane *= 2)
      pattern.lane_bits.push_back(ids[lane]);
    for (size_t item = 0; item < ids.size(); item += lanes) pattern.wave_bits |= ids[item];
    for (size_t item = 0; item < ids.size(); ++item) {
      uint32_t sum = ids[align_down(item, lanes)];
      for (size_t bit = 0; bit < pattern.lane_bits.size(); ++bit) sum += (item >> bit & 1) * pattern.lane_bits[bit];
      if (sum != ids[item]) return std::nullopt;
    }
    return pattern;
  }
};

class Lifter {
 public:
  explicit Lifter(const Unit& unit) : unit_(unit), g_(unit.blocks[0].code.start.mode.lanes()) {}

  Graph run() && {
    g_.split_barriers = unit_.split_barriers;
    build_blocks();
    for (const UnitBlock& block : unit_.blocks) add_written(block.code, written_);
    at_end_.resize(g_.blocks.size());
    for (g_.current = 0; g_.current < g_.blocks.size(); ++g_.current) lift_block();
    for (const auto& [phi, number] : phis_) {
      std::vector<Id> inputs;
      for (const BlockId from : g_.blocks[g_[phi].home].predecessors) inputs.push_back(at_end_[from][number]);
      g_.set_inputs(phi, std::move(inputs));
    }
    g_.rewrite_until_stable();
    return std::move(g_);
  }

 private:
  // A block of the graph holds an entry, a block of the unit, the way out of one to `outside`, a sleep, the
  // check of the index that a block of the unit will use, or the test of where one's indirect exit leads.
  struct Source {
    const UnitBlock* block = nullptr;
    std::optional<isa::Location> outside;
    std::vector<uint32_t> successors;
    bool sleeps = false;
    uint32_t index_bits = 0;  // of M0
    const UnitBlock* jumps = nullptr;
    const UnitBlock* destination = nullptr;  // null if every test has failed
  };

  bool is_closed() const { return unit_.is_whole && !unit_.is_piece; }

  // Returns the first of the tests.
  uint32_t add_destinations(std::vector<Source>& sources, const UnitBlock& block) const {
    const auto first = static_cast<uint32_t>(sources.size());
    for (const uint32_t number : block.destinations) {
      sources.push_back({.successors = {1 + number, static_cast<uint32_t>(sources.size() + 1)},
                         .jumps = &block,
                         .destination = &unit_.blocks[number]});
    }
    sources.push_back({.jumps = &block});
    return first;
  }

  std::vector<Source> find_sources() const {
    std::vector<Source> sources(1 + unit_.blocks.size());
    sources[0].successors = {1};
    if (unit_.kernel) {
      sources[0].successors = {static_cast<uint32_t>(sources.size())};
      sources.push_back({.successors = {1}});
    }
    for (size_t index = 0; index < unit_.blocks.size(); ++index) {
      const UnitBlock& block = unit_.blocks[index];
      const Exit& exit = block.code.exit;
      sources[1 + index].block = &block;
      const auto lead_to = [&](uint32_t number, isa::Location location) {
        if (number == UnitBlock::kOutside) sources.push_back({.outside = location});
        sources[1 + index].successors.push_back(number == UnitBlock::kOutside ? sources.size() - 1 : 1 + number);
      };
      if (is_closed() && exit.kind == Exit::Kind::indirect) {
        const uint32_t tests = add_destinations(sources, block);
        sources[1 + index].successors = {tests};
      }
      if (exit.call || exit.kind == Exit::Kind::indirect || exit.kind >= Exit::Kind::end) continue;
      if (exit.kind == Exit::Kind::branch && exit.taken != exit.next) lead_to(block.taken, exit.taken);
      if (exit.kind == Exit::Kind::wait) {
        lead_to(block.taken, exit.taken);
        sources.push_back({.successors = sources[1 + index].successors, .sleeps = true});
        sources[1 + index].successors = {static_cast<uint32_t>(sources.size() - 1)};
      }
      lead_to(block.next, exit.next);
    }
    for (size_t index = 0; index < unit_.blocks.size(); ++index) {
      const isa::Block& code = unit_.blocks[index].code;
      if (std::ranges::count(code.nodes, isa::kNoNode, index_of) == std::ssize(code.nodes)) continue;
      const auto moved = static_cast<uint32_t>(sources.size());
      const uint32_t index_bits = code.start.mode.indexes_any() ? 0xff : ~0u;
      sources.push_back(
          std::exchange(sources[1 + index], {.successors = {moved, moved + 1}, .index_bits = index_bits}));
      sources.push_back({.outside = code.start});
    }
    return sources;
  }

  void build_blocks() {
    std::vector<Source> sources = find_sources();
    std::vector<uint32_t> postorder;
    std::vector<bool> seen(sources.size());
    for (std::vector<std::pair<uint32_t, size_t>> path = {{0, 0}}; !path.empty();) {
      const std::vector<uint32_t>& successors = sources[path.back().first].successors;
      const size_t index = path.back().second++;
      if (index == successors.size()) {
        postorder.push_back(path.back().first);
        path.pop_back();
      } else if (!seen[successors[index]]) {
        seen[successors[index]] = true;
        path.emplace_back(successors[index], 0);
      }
    }

    std::vector<BlockId> numbers(sources.size());
    for (size_t index = postorder.size(); index-- > 0;) {
      numbers[postorder[index]] = sources_.size();
      sources_.push_back(std::move(sources[postorder[index]]));
    }
    g_.blocks.resize(sources_.size());
    for (BlockId id = 0; id < sources_.size(); ++id) {
      for (const uint32_t successor : sources_[id].successors) {
        g_.blocks[id].successors.push_back(numbers[successor]);
        g_.blocks[numbers[successor]].predecessors.push_back(id);
      }
    }
    g_.analyse_control_flow();
  }

  void lift_block() {
    BasicBlock& block = g_.blocks[g_.current];
    const Source& source = sources_[g_.current];
    g_.current == 0 ? enter() : join(block.predecessors);
    if (g_.current == 1 && unit_.kernel) enter_workgroup(*unit_.kernel);
    block.is_rare = (source.block && source.block->is_rare) || g_.blocks[block.dominator].is_rare;
    block.exec_in = exec();
    if (source.block) lift_code(*source.block, block);
    if (source.outside) leave(g_.parameter(source.outside->pc), written_);
    if (source.index_bits != 0)
      block.condition = g_.apply_constant(
          Op::less, g_.apply_constant(Op::bit_and, registers_[isa::kM0], source.index_bits), kIndexedRegisters);
    if (source.jumps) test_destination(source, block);
    if (source.sleeps) block.outcome = Outcome::asleep;
    block.exec_out = block.final_exec = exec();
    at_end_[g_.current] = registers_;
  }

  // An exit that is indirect though its address is a constant changes the mode.
  void test_destination(const Source& source, BasicBlock& block) {
    const isa::Block& from = source.jumps->code;
    const Id pc = jumps_.at(source.jumps);
    if (!source.destination) return leave(pc, {});
    const isa::Location to = source.destination->code.start;
    block.condition = from.nodes[from.exit.value].op == Op::constant
                          ? g_.apply_constant(Op::equal, registers_[isa::kMode], to.mode.bits)
                          : g_.apply(Op::equal, pc, g_.parameter(to.pc));
  }

  Id effect(Node node) {
    ++g_.now;
    g_.blocks[g_.current].effects.push_back(g_.make(std::move(node)));
    return g_.blocks[g_.current].effects.back();
  }

  Id read_uniform(uint32_t number) {
    return effect({.kind = Kind::read_register, .type = Type::u32, .immediate = number});
  }

  Id read_vector(uint32_t number) {
    return effect({.kind = Kind::read_register, .type = Type::u32, .varying = true, .immediate = kVectors + number});
  }

  void write(uint32_t number, Id value) {
    effect({.kind = Kind::write_register, .immediate = number, .args = {value}});
  }
  Id tuple(std::vector<Id> parts) { return g_.make(Kind::tuple, Type::none, std::move(parts)); }

  Id item_ids(const KernelShape& kernel) {
    const std::optional<IdPattern> pattern = IdPattern::find(kernel.item_ids, g_.lanes);
    if (!pattern) return read_vector(0);
    const Id of_wave = g_.apply_constant(Op::bit_and, read_uniform(kVectors), pattern->wave_bits);
    return add_lane_bits(g_, of_wave, pattern->lane_bits).id;
  }

  void enter() {
    registers_.fill(g_.make(Kind::undefined, Type::u32, {}));
    for (uint32_t number = 0; number < kScc; ++number) registers_[number] = read_uniform(number);
    registers_[kScc] = g_.apply_constant(Op::not_equal, read_uniform(kScc), 0);
    if (unit_.kernel) {
      registers_[kVectors] = item_ids(*unit_.kernel);
      const size_t items = unit_.kernel->item_ids.size();
      if (items != 0 && items % g_.lanes == 0) set(kExec, g_.constant(g_.mask_type(), -1));
    } else {
      for (uint32_t number = kVectors; number < kSpares; ++number) registers_[number] = read_vector(number - kVectors);
    }
    in_wave_ = registers_;
    for (const UnitBlock& block : unit_.blocks) {
      for (const isa::ImageAccess& image : block.code.images)
        image.for_each_descriptor([&](uint32_t first, uint32_t count) { std::fill_n(&in_wave_[first], count, kNone); });
    }
  }

  // A wave's own copy of these may be an earlier workgroup's.
  void enter_workgroup(const KernelShape& kernel) {
    for (size_t index = 0; index < kernel.workgroup_registers.size(); ++index) {
      const uint32_t number = kernel.workgroup_registers[index];
      registers_[number] = effect({.kind = Kind::workgroup_register, .type = Type::u32, .immediate = index});
      stale_.set(number);
    }
  }

  void join(const std::vector<BlockId>& predecessors) {
    const bool in_loop = std::ranges::max(predecessors) >= g_.current;
    registers_ = at_end_[std::ranges::min(predecessors)];
    for (uint32_t number = 0; number < kSpares; ++number) {
      const auto differs = [&](BlockId from) { return at_end_[from][number] != registers_[number]; };
      if (!written_[number] || (!in_loop && std::ranges::none_of(predecessors, differs))) continue;
      registers_[number] = g_.phi(g_.current, number == kScc ? Type::b1 : Type::u32, number >= kVectors);
      phis_.emplace_back(registers_[number], number);
    }
    std::fill(registers_.begin() + kSpares, registers_.end(), g_.make(Kind::undefined, Type::u32, {}));
  }

  // A backend may use the wave's EXEC for itself, so that is always written.
  void leave(Id pc, RegisterSet wanted) {
    if (is_closed()) wanted.reset();
    // A kernel's first piece is the only one that knows what its waves start with.
    for (uint32_t number = 0; unit_.is_piece && unit_.kernel && number <= kVectors; ++number)
      write(number, registers_[number]);
    wanted.set(kExec).set(kExec + 1) |= stale_;
    for (uint32_t number = 0; number < kSpares; ++number) {
      const Id value = registers_[number];
      if (wanted[number] && (value != in_wave_[number] || number / 2 == kExec / 2)) write(number, value);
    }
    write(kPc, pc);
    g_.blocks[g_.current].outcome = Outcome::left;
  }

  Id get(uint32_t number, Type type) {
    return is_wide(type) ? g_.apply(Op::pack, registers_[number], registers_[number + 1]) : registers_[number];
  }

  void set(uint32_t number, Id value) {
    registers_[number] = fit(value, Type::u32);
    if (is_wide(g_[value].type)) registers_[number + 1] = g_.apply(Op::high, value);
  }

  Id exec() { return get(kExec, g_.mask_type()); }
  Id active(Id value) { return g_.make(Kind::active, bits_type(g_[value].type), {value, exec()}); }

  Id get_active(uint32_t number, Type type) {
    const Id low = active(registers_[kVectors + number]);
    return is_wide(type) ? g_.apply(Op::pack, low, active(registers_[kVectors + number + 1])) : low;
  }

  void set_active(uint32_t number, Id word) {
    Id& target = registers_[kVectors + number];
    target = g_.make(Kind::merge, Type::u32, {exec(), word, target});
  }

  Id fit(Id value, Type type) {
    if (is_wide(g_[value].type) == is_wide(type)) return value;
    return is_wide(type) ? g_.extend(value, false) : g_.apply(Op::low, value);
  }

  void lift_code(const UnitBlock& source, BasicBlock& block) {
    code_ = &source.code;
    values_.clear();
    whole_rows_.clear();
    for (const isa::Node& node : code_->nodes) {
      whole_rows_.push_back(node.op == Op::read_vector ? get_indexed(node, kVectors, Type::u32) : kNone);
      values_.push_back(source.relocated[values_.size()] ? g_.parameter(node.immediate, node.type) : lift_node(node));
    }
    block.instructions = code_->instructions;

    const Exit& exit = code_->exit;
    if (exit.kind == Exit::Kind::indirect && is_closed()) {
      jumps_[&source] = fit(values_[exit.value], Type::u64);
      return;
    }
    if (exit.kind == Exit::Kind::indirect) return leave(fit(values_[exit.value], Type::u64), written_);
    if (exit.call) return leave(g_.parameter(exit.taken.pc), written_);
    // The interpreter raises the fault, for which it needs few registers.
    if (exit.kind > Exit::Kind::end) return leave(g_.parameter(exit.pc), RegisterSet().set(isa::kMode));
    if (block.successors.size() == 2) block.condition = values_[exit.value];
    if (exit.kind == Exit::Kind::barrier) block.outcome = Outcome::barrier;
    if (exit.kind == Exit::Kind::sleep) block.outcome = Outcome::asleep;
    if (exit.kind == Exit::Kind::end) block.outcome = Outcome::ended;
  }

  Id argument(const isa::Node& node, size_t index, Type type) { return fit(values_[node.args[index]], type); }

  Id index_is(const isa::Node& node, uint32_t index) {
    return g_.apply_constant(Op::equal, fit(values_[index_of(node)], Type::u32), index);
  }

  // `first` is the graph's number for register 0 of the kind that it reads.
  Id get_indexed(const isa::Node& node, uint32_t first, Type type) {
    Id value = get(first + node.immediate, type);
    for (uint32_t index = 1; index_of(node) != isa::kNoNode && index < kIndexedRegisters; ++index)
      value = g_.apply(Op::select, index_is(node, index), get(first + node.immediate + index, type), value);
    return value;
  }

  void set_indexed(const isa::Node& node) {
    const bool is_vector = node.op == Op::write_vector;
    const Id value = argument(node, 0, node.type);
    for (uint32_t index = 0; index < kIndexedRegisters; ++index) {
      for (uint32_t half = 0; half <= is_wide(node.type); ++half) {
        Id& target = registers_[(is_vector ? kVectors : 0) + node.immediate + index + half];
        Id word = half == 0 ? fit(value, Type::u32) : g_.apply(Op::high, value);
        if (is_vector) word = g_.make(Kind::merge, Type::u32, {exec(), word, target});
        target = g_.apply(Op::select, index_is(node, index), word, target);
      }
    }
  }

  // The first argument, in its inactive lanes too.
  Id all_lanes(const isa::Node& node) {
    return whole_rows_[node.args[0]] != kNone ? whole_rows_[node.args[0]] : argument(node, 0, Type::u32);
  }

  Id lift_primitive(const isa::Node& node) {
    Node made = {.kind = Kind::primitive, .op = node.op, .type = node.type, .on = node.on};
    if (node.op == Op::call) made = {.kind = Kind::routine, .type = node.type, .immediate = node.immediate};
    if (node.op == Op::call || node.op == Op::convert || is_float(node.on))
      made.immediate |= rounding_ << kRoundingShift;
    for (size_t i = 0; i < node.args.size() && node.args[i] != isa::kNoNode; ++i) {
      const bool is_count = i == 1 && (node.op == Op::shift_left || node.op == Op::shift_right);
      const Type type = is_count ? Type::u32 : node.op == Op::select && i > 0 ? node.type : node.on;
      made.args.push_back(node.op == Op::call ? values_[node.args[i]] : argument(node, i, type));
    }
    return g_.make(std::move(made));
  }

  void write_lane(const isa::Node& node) {
    const Id mask = g_.apply(Op::shift_left, g_.constant(g_.mask_type(), 1), argument(node, 1, Type::u32));
    Id& target = registers_[kVectors + node.immediate];
    target = g_.apply(Op::select, g_.make(Kind::lane_bit, Type::b1, {mask}), argument(node, 0, Type::u32), target);
  }

  Id lift_node(const isa::Node& node) {
    switch (node.op) {
      case Op::constant:
        return g_.constant(node.type, node.immediate);
      case Op::lane_id:
        return g_.make(Kind::lane_field, Type::u32, {}, LaneField{0, g_.lanes == 64 ? 6u : 5u}.immediate());
      case Op::lane_table:
        return g_.lane_table(code_->tables[node.immediate]);
      case Op::read_scalar:
        return get_indexed(node, 0, node.type);
      case Op::read_vector:
        if (index_of(node) != isa::kNoNode) return active(get_indexed(node, kVectors, node.type));
        return get_active(node.immediate, node.type);
      case Op::read_scc:
        return registers_[kScc];
      case Op::ballot:
        return g_.apply(Op::bit_and, g_.make(Kind::ballot, g_.mask_type(), {values_[node.args[0]]}), exec());
      case Op::lane_bit:
        return active(g_.make(Kind::lane_bit, Type::b1, {argument(node, 0, g_.mask_type())}));
      case Op::first_lane:
        return g_.make(Kind::read_lane, Type::u32, {all_lanes(node), g_.first_lane_of(exec())});
      case Op::read_lane:
        return g_.make(Kind::read_lane, Type::u32, {all_lanes(node), argument(node, 1, Type::u32)});
      case Op::gather:
        return g_.make(
            Kind::gather, Type::u32,
            {node.immediate != 0 ? argument(node, 0, Type::u32) : all_lanes(node), argument(node, 1, Type::u32)});
      case Op::scatter:
        return g_.make(Kind::scatter, Type::u32, {argument(node, 0, Type::u32), argument(node, 1, Type::u32), exec()});
      case Op::clock:
        return effect({.kind = Kind::clock, .type = Type::u64});
      case Op::signal:
        return effect({.kind = Kind::signal, .type = Type::u32, .args = {argument(node, 0, Type::u32)}});
      case Op::global_sync:
        return effect(
            {.kind = Kind::global_sync,
             .type = Type::u64,
             .args = {argument(node, 0, Type::u64), argument(node, 1, Type::u64), argument(node, 2, Type::u64)}});
      default:
        if (!has_effect(node.op)) return lift_primitive(node);
        lift_effect(node);
        return kNone;
    }
  }

  void lift_effect(const isa::Node& node) {
    if (index_of(node) != isa::kNoNode) return set_indexed(node);
    if (node.op == Op::write_scalar) set(node.immediate, argument(node, 0, node.type));
    if (node.op == Op::write_scc) registers_[kScc] = values_[node.args[0]];
    if (node.op == Op::write_lane) write_lane(node);
    if (node.op == Op::access) lift_access(node, code_->accesses[node.immediate]);
    if (node.op == Op::matrix) lift_product(code_->products[node.immediate]);
    if (node.op == Op::image) lift_image(code_->images[node.immediate]);
    if (node.op == Op::set_rounding) rounding_ = node.immediate;
    if (node.op == Op::fence && (unit_.is_whole || static_cast<isa::Fence>(node.immediate) != isa::Fence::stores))
      effect({.kind = Kind::fence, .immediate = node.immediate});
    if (node.op == Op::interrupt) effect({.kind = Kind::interrupt, .args = {argument(node, 0, Type::u32)}});
    if (node.op == Op::write_vector) {
      const Id value = argument(node, 0, node.type);
      set_active(node.immediate, fit(value, Type::u32));
      if (is_wide(node.type)) set_active(node.immediate + 1, g_.apply(Op::high, value));
    }
  }

  Id operand_tuple(uint32_t first, uint32_t words) {
    if (words == 2) return tuple({get_active(first, Type::u64)});
    std::vector<Id> parts;
    for (uint32_t word = 0; word < words; ++word) parts.push_back(get_active(first + word, Type::u32));
    return tuple(std::move(parts));
  }

  void lift_access(const isa::Node& node, const Access& access) {
    const bool is_scalar = access.kind == Access::Kind::scalar_load;
    const bool is_atomic = access.kind == Access::Kind::atomic;
    const bool is_global = access.space == isa::Space::global || access.space == isa::Space::flat;
    const Type type = is_global ? Type::u64 : Type::u32;
    const Id none = g_.constant(Type::u64, 0);
    const Id offset = node.args[0] == isa::kNoNode ? g_.constant(type, 0) : argument(node, 0, type);

    std::vector<Id> args(kBufferArguments, none);
    args[kAccessExec] = is_scalar ? g_.constant(g_.mask_type(), -1) : exec();
    args[kAddress] = access.space == isa::Space::buffer ? offset : g_.apply(Op::add, offset, argument(node, 1, type));
    if (is_scalar) args[kAddress] = g_.apply_constant(Op::bit_and, args[kAddress], ~uint64_t{3});
    if (access.writes()) args[kData] = operand_tuple(access.data, access.registers());
    if (is_atomic && takes_second_operand(access.atomic))
      args[kSecondData] = operand_tuple(access.second, access.registers());
    if (access.space == isa::Space::buffer) {
      args.insert(args.end(), {argument(node, 1, Type::u64),
                               node.args[2] == isa::kNoNode ? none : tuple({argument(node, 2, Type::u32)}),
                               get(access.descriptor, Type::u64), get(access.descriptor + 2, Type::u64)});
    }

    const bool gives = !access.writes() || (is_atomic && access.returns);
    const Id id = effect({.kind = Kind::access,
                          .varying = gives && !is_scalar,
                          .immediate = g_.accesses.size(),
                          .args = std::move(args)});
    g_.accesses.push_back(access);
    for (uint32_t word = 0; gives && word < access.registers(); ++word) {
      const Id value = g_.make(Kind::word, Type::u32, {id}, word);
      is_scalar ? set(access.result + word, value) : set_active(access.result + word, value);
    }
  }

  // The image unit works on the wave's own registers.
  void stage(uint32_t first, uint32_t count) {
    for (uint32_t number = first; number < first + count; ++number) write(number, registers_[number]);
  }

  void lift_image(const isa::ImageAccess& image) {
    stage(kExec, 2);
    image.for_each_descriptor([&](uint32_t first, uint32_t count) { stage(first, count); });
    for (uint32_t operand = isa::ImageAccess::kX; operand < isa::ImageAccess::kTexel; ++operand)
      if (image.has(operand)) stage(kVectors + operand, 1);
    effect({.kind = Kind::image, .immediate = g_.images.size()});
    g_.images.push_back(image);
    for (uint32_t number = isa::ImageAccess::kData; number < isa::ImageAccess::kTexel; ++number)
      registers_[kVectors + number] = read_vector(number);
  }

  void lift_product(const isa::MatrixProduct& product) {
    Node node = {.kind = Kind::matrix, .immediate = g_.products.size()};
    for_each_operand_register(product, [&](uint32_t number) { node.args.push_back(registers_[kVectors + number]); });
    const Id id = effect(std::move(node));
    g_.products.push_back(product);
    for (uint32_t number = 0; number < product.c.count; ++number)
      registers_[kVectors + product.d + number] = g_.make(Kind::result, Type::u32, {id}, number);
  }

  const Unit& unit_;
  Graph g_;
  std::vector<Source> sources_;
  RegisterSet written_, stale_;
  Registers registers_{};
  Registers in_wave_{};  // the values that need not be written back
  std::vector<Registers> at_end_;
  std::vector<std::pair<Id, uint32_t>> phis_;
  std::unordered_map<const UnitBlock*, Id> jumps_;  // where indirect exits lead
  uint64_t rounding_ = 0;

  // Of the block being lifted, by node.
  const isa::Block* code_ = nullptr;
  std::vector<Id> values_;
  std::vector<Id> whole_rows_;
};

}  // namespace

Graph lift(const Unit& unit) { return Lifter(unit).run(); }

}  // namespace coxa::compiler
