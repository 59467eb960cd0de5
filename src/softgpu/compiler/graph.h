// A unit in static single assignment form. Every value is defined in all lanes, whatever EXEC holds, so equal nodes
// are mostly one node, and those without effects belong to no block until they are scheduled.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "softgpu/isa/ir.h"

namespace coxa::compiler {

using isa::Op;
using isa::Type;

using Id = uint32_t;
using BlockId = uint32_t;
constexpr Id kNone = UINT32_MAX;

// All of a wave's registers in one numbering: the scalars, SCC, the vectors, and the pc.
constexpr uint32_t kScc = isa::kScalarRegisters;
constexpr uint32_t kVectors = kScc + 1;
constexpr uint32_t kPc = kVectors + isa::kVectorRegisters;

// Below, a, b and c are a node's arguments and # is its immediate. Kinds marked * are gone once masks are resolved.
// Those marked + are a backend's own: the front neither makes nor meets them.
enum class Kind : uint8_t {
  constant,    // the bits #
  undefined,   // what a register holds before its first write
  parameter,   // Graph::parameters[#]: a constant that differs between processes
  argument,    // the word (and the next, if wide) at byte # of the kernel's arguments
  opaque,      // + the bits #, hidden from LLVM
  resource,    // + the address of something in the unit's resources: see ResourceAddress
  setting,     // + the word at byte # of the JIT's context
  primitive,   // `op` of the abstract machine, taking its operands as `on`
  extend,      // a to 64 bits, with its sign if `on` has one
  lane_field,  // some bits of the lane's number: see LaneField
  lane_table,  // Graph::tables[#][lane]
  lane_bit,    // this lane's bit of a
  ballot,      // the lanes where a holds, active or not
  read_lane,   // a in lane b
  word,        // of the item that a gives this lane, the word # (and the next, if wide)
  tuple,       // an item for each lane, made of the arguments in order
  gather,      // a in the lane that b names
  scatter,     // a from the last lane of the mask c whose b names this lane; zero if there is none
  routine,     // the isa::Routine #
  result,      // register # of what the matrix product a gives
  active,      // * a, of which only the lanes in the mask b matter
  merge,       // * b in the lanes of the mask a, and c in the rest
  permute,     // + a in the lane that Graph::tables[#] names
  items,       // + a buffer with `layout` that holds the arguments
  call,        // + a function of the arguments

  // These stay in their block. All but phis are among its effects, and happen in order.
  phi,
  read_register,  // register # as the wave holds it: SCC is set if not zero; a uniform read of a vector is of lane 0
  workgroup_register,  // KernelShape::workgroup_registers[#] as the wave began with it
  matrix,              // Graph::products[#], of the registers that are its arguments: see for_each_operand_register()
  fetch,               // + a call that only reads the wave's registers

  // These happen even if nothing uses them.
  write_register,  // a to the wave's register #, in all lanes; for SCC it is a condition, and for the pc a u64
  access,          // Graph::accesses[#], whose numbers of registers mean nothing here: see AccessArgument
  image,           // Graph::images[#], on the wave's registers
  fence,           // this and the next four are as in the abstract machine
  clock,
  interrupt,
  signal,
  global_sync,
  effect,        // + a call that may change anything
  load,          // + an access that is made in line
  store,         // + likewise
  spread_load,   // + an access that is made with the host's gathers
  spread_store,  // + or its scatters
};

// Data are tuples, and what an access lacks is a zero. A buffer adds its scalar offset, a tuple of its index, and the
// halves of its descriptor.
enum AccessArgument : uint8_t { kAccessExec, kAddress, kData, kSecondData, kBufferArguments };

// Why a wave stops running a graph.
enum class Outcome : uint8_t {
  preempted,
  asleep,
  barrier,
  ended,
  left,  // the wave's registers are up to date, and other code goes on from its pc
};

// For backends: how a buffer holds an item for each lane. Lanes come in pieces, and within a piece they lie
// `stride` bytes apart.
struct Layout {
  uint8_t bytes = 0;  // of an item
  uint8_t stride = 0;
  uint8_t piece = isa::kMaxLanes;  // lanes
  uint8_t part = 0;                // if not zero, each run of this many bytes of the items has a plane to itself

  static Layout dense(uint32_t bytes) { return {static_cast<uint8_t>(bytes), static_cast<uint8_t>(bytes)}; }
  static Layout registers(uint32_t words) { return {static_cast<uint8_t>(4 * words), 4, isa::kMaxLanes, 4}; }

  uint32_t words() const { return (bytes + 3) / 4; }
  uint32_t planes() const { return part != 0 ? (bytes + part - 1) / part : 1; }
  uint32_t piece_stride() const { return stride != 0 ? piece * stride : bytes; }
  uint32_t plane_stride() const { return isa::kMaxLanes / piece * piece_stride(); }
  uint32_t size() const { return planes() * plane_stride(); }
  uint32_t plane_of(uint32_t word) const { return part != 0 ? 4 * word / part : 0; }
  uint32_t offset(uint32_t lane, uint32_t word) const {
    return lane / piece * piece_stride() + lane % piece * stride + plane_of(word) * (plane_stride() - part) + 4 * word;
  }
  bool operator==(const Layout&) const = default;
};

struct LaneField {
  uint32_t first, width;

  static LaneField of(uint64_t immediate) {
    return {static_cast<uint8_t>(immediate), static_cast<uint8_t>(immediate >> 8)};
  }
  uint64_t immediate() const { return first | width << 8; }
  uint32_t most() const { return (1u << width) - 1; }
};

// In a whole program, the immediate of a float primitive or of a routine has Op::set_rounding's direction here.
constexpr uint32_t kRoundingShift = 8;

// The immediate of a division that must be correctly rounded. Any other is a reciprocal, which may be an ulp off.
constexpr uint64_t kExact = 1;

struct Node {
  Kind kind;
  Op op = Op::constant;
  Type type = Type::none;  // none for a buffer whose words are read one by one
  Type on = Type::none;
  bool varying = false;
  Layout layout;
  uint64_t immediate = 0;
  std::vector<Id> args;

  // Set by the graph.
  BlockId home = 0;      // where it was first asked for
  BlockId earliest = 0;  // the first block in which its arguments are known
  uint32_t order = 0;    // how many effects the machine code had had by then
  uint64_t ones = 0;     // the bits that may be set
  uint64_t most = 0;     // an unsigned bound

  bool is(Op wanted) const { return kind == Kind::primitive && op == wanted; }
  bool is_pinned() const { return kind >= Kind::phi; }
};

// Blocks are numbered in reverse postorder, and block 0 is the entry. In a kernel, block 0 only reads the registers
// that are the same for that wave of every workgroup, and leads to block 1.
inline bool is_logic(const Node& node) { return node.is(Op::bit_and) || node.is(Op::bit_or) || node.is(Op::bit_xor); }

struct BasicBlock {
  std::vector<BlockId> predecessors;  // in the order of its phis' arguments
  std::vector<BlockId> successors;    // with two, the first is taken if `condition` holds
  std::vector<Id> effects;
  Id condition = kNone;
  std::optional<Outcome> outcome;  // with which the wave returns at the end; it resumes at the successor, if any
  uint32_t instructions = 0;
  bool is_rare = false;  // it, or a block that dominates it: see UnitBlock

  // EXEC on the way in and out, until masks have been analysed.
  Id exec_in = kNone;
  Id exec_out = kNone;
  Id final_exec = kNone;  // a copy of exec_out that stays, but keeps no node alive

  BlockId dominator = 0;
  uint32_t loop_depth = 0;
  uint32_t tree_first = 0, tree_end = 0;  // the preorder numbers of the blocks that it dominates

  // Which of its phis' arguments comes from that predecessor.
  size_t edge_from(BlockId from) const { return std::ranges::find(predecessors, from) - predecessors.begin(); }
};

// One thread at a time may use it, even to read.
class Graph {
 public:
  explicit Graph(uint32_t lanes) : lanes(lanes) {}

  const uint32_t lanes;
  std::vector<BasicBlock> blocks;
  std::vector<isa::LaneTable> tables;
  std::vector<uint64_t> parameters;
  std::vector<isa::Access> accesses;
  std::vector<isa::MatrixProduct> products;
  std::vector<isa::ImageAccess> images;
  bool split_barriers = false;  // a barrier opens when all waves have signalled it, and not when all wait for it
  BlockId current = 0;          // the home of new nodes
  uint32_t now = 0;             // and their order

  // References stay valid as the graph grows.
  const Node& operator[](Id id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  Type mask_type() const { return lanes == 64 ? Type::u64 : Type::u32; }

  // Call once the edges are known, and before making nodes.
  void analyse_control_flow();
  bool dominates(BlockId a, BlockId b) const {
    return blocks[a].tree_first <= blocks[b].tree_first && blocks[b].tree_first < blocks[a].tree_end;
  }
  bool is_known_before(Id id, BlockId block) const {
    return nodes_[id].earliest != block && dominates(nodes_[id].earliest, block);
  }
  BlockId common_dominator(BlockId a, BlockId b) const;

  // The simplest node with the meaning of `node`. A pinned one is always new, and joins no list of effects.
  Id make(Node node);
  Id make(Kind kind, Type type, std::vector<Id> args, uint64_t immediate = 0);
  Id constant(Type type, uint64_t bits);
  Id parameter(uint64_t value, Type type = Type::u64);
  Id apply(Op op, Id a, Id b = kNone, Id c = kNone);  // on unsigned integers
  Id apply_signed(Op op, Id a, Id b);
  Id apply_constant(Op op, Id a, uint64_t b);
  Id extend(Id a, bool with_sign);
  uint64_t table_number(const isa::LaneTable& table);
  Id lane_table(const isa::LaneTable& table) { return make(Kind::lane_table, Type::u32, {}, table_number(table)); }
  Id first_lane_of(Id mask);  // or lane 0
  Id items(std::vector<Id> words, Layout layout);
  // Every value that it takes must have those zeros, and that bound.
  Id phi(BlockId block, Type type, bool varying, uint32_t low_zeros = 0, uint64_t most = UINT64_MAX);
  void set_inputs(Id phi, std::vector<Id> inputs) { nodes_[phi].args = std::move(inputs); }

  // Gives a pinned node another kind, immediate and arguments. Its value must stay the same, so its users stand.
  void redefine(Id pinned, Kind kind, uint64_t immediate, std::vector<Id> args);

  // Puts a pinned node, or kNone, in the place of another among its block's effects.
  void exchange_effect(Id effect, Id by);

  std::optional<uint64_t> known(Id id) const;
  Id resolve(Id id) const;
  Id arg(Id id, size_t index) const { return resolve(nodes_[id].args[index]); }
  void replace(Id id, Id by);

  // The nodes that some effect or branch needs. Each follows its arguments, but for those that come round a loop.
  std::vector<Id> live_nodes() const;

  // Brings each live node up to date with what has been replaced, and then replaces it with what `rule` returns.
  // Returns whether anything changed.
  bool rewrite(const std::function<Id(Id)>& rule);

  // Rewrites until nothing changes, dropping needless phis too. Afterwards no live node names a replaced one.
  void rewrite_until_stable(const std::function<Id(Id)>& rule = nullptr);

 private:
  struct Hash {
    size_t operator()(const Node& node) const;
  };
  struct Same {
    bool operator()(const Node& a, const Node& b) const;
  };

  Id append(Node node);
  Id refresh(Id id);
  Id sole_input(Id phi) const;

  std::deque<Node> nodes_;
  mutable std::vector<Id> replacement_;
  std::unordered_multimap<Node, Id, Hash, Same> made_;
};

}  // namespace coxa::compiler
