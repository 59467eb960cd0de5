// The abstract machine that instructions are defined over. Translating machine code records a block of its operations,
// and an engine is anything that can run such blocks.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/targets.h"
#include "softgpu/isa/registers.h"

namespace coxa::isa {

// A value is just bits: a node of one type may be used as any other type of the same width.
enum class Type : uint8_t { none, b1, u32, i32, f32, u64, i64, f64 };

constexpr bool is_wide(Type type) { return type >= Type::u64; }
constexpr bool is_float(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr bool is_signed(Type type) { return type == Type::i32 || type == Type::i64; }
constexpr Type bits_type(Type type) { return type <= Type::b1 ? type : is_wide(type) ? Type::u64 : Type::u32; }
constexpr uint32_t bit_width(Type type) { return is_wide(type) ? 64 : 32; }
constexpr uint64_t all_ones(Type type) { return is_wide(type) || type == Type::b1 ? UINT64_MAX : UINT32_MAX; }
constexpr uint64_t sign_bit(Type type) { return uint64_t{1} << (bit_width(type) - 1); }

// Below, a, b and c are a node's arguments and # is its immediate.
enum class Op : uint8_t {
  constant,     // the bits #
  lane_id,      //
  lane_table,   // Block::tables[#][lane]
  read_scalar,  // register # (a pair if wide), or # + a if there is an a
  read_vector,  // likewise
  read_scc,

  // Lane by lane, or once if no argument varies. primitives.h gives their meaning and their types.
  add,
  sub,
  mul,
  mul_high,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  popcount,
  leading_zeros,
  trailing_zeros,
  reverse_bits,
  fma,
  divide,
  sqrt,
  trunc,
  floor,
  ceil,
  round_even,
  flush_denormal,
  equal,
  not_equal,
  less,
  less_equal,
  select,
  convert,
  from_half,
  to_half,
  low,
  high,
  pack,
  call,  // the Routine #

  // Across lanes. Lane numbers are below the wave's size.
  ballot,      // the active lanes where a holds, as a u32 or a u64 by the wave's size
  lane_bit,    // this lane's bit of the uniform a
  first_lane,  // a in the first active lane, or in lane 0; a is a read_vector or uniform
  read_lane,   // a in the uniform lane b, active or not; a is a read_vector or uniform
  gather,      // likewise for a varying b; if # is 1, what it gives from an inactive lane is not used
  scatter,     // a from the last active lane whose b names this lane; zero if there is none

  // Effects, which happen in order.
  write_scalar,  // a to register #, or to # + b if there is a b
  write_vector,  // likewise, in the active lanes
  write_lane,    // the uniform a to lane b of register #, active or not
  write_scc,
  access,        // Block::accesses[#]
  matrix,        // Block::products[#]
  image,         // Block::images[#]
  fence,         // the Fence #
  set_rounding,  // for the float nodes that follow: to nearest, up, down or to zero; a block starts and ends with 0
  clock,         // Services::clock()
  interrupt,     // Services::interrupt(a)
  signal,        // tells the workgroup's split barrier that this wave has come, if a holds; its state before, as below
  global_sync,   // the ticket that the unit gives for the GlobalSyncRequest a, from the ticket b; c is the pc
};

enum class Fence : uint8_t {
  device,  // orders this wave's earlier accesses before its later ones
  system,  // likewise, and its instruction says that the host must see that order too
  stores,  // its earlier stores come before its later ones, which a processor that keeps stores in order need not heed
};

// The state of a split barrier, as s_get_barrier_state gives it.
constexpr uint32_t kBarrierMembersShift = 4, kBarrierSignalsShift = 16;

// What a wave asks of the global wave sync unit. As a u64, its value is the lower word.
struct GlobalSyncRequest {
  enum class Operation : uint16_t { initialise, barrier, acquire, release, release_all };

  uint32_t value;
  uint16_t resource;
  Operation operation;
};

constexpr bool is_read(Op op) { return op >= Op::read_scalar && op <= Op::read_scc; }
constexpr bool is_bitwise(Op op) { return op >= Op::bit_and && op <= Op::bit_xor; }
constexpr bool is_shift(Op op) { return op == Op::shift_left || op == Op::shift_right; }
constexpr bool is_comparison(Op op) { return op >= Op::equal && op <= Op::less_equal; }
constexpr bool has_effect(Op op) { return op >= Op::write_scalar; }

using NodeId = uint16_t;
constexpr NodeId kNoNode = 0xffff;

// Values pass between instructions only through registers. A computed value is undefined in inactive lanes.
struct Node {
  Op op;
  Type type = Type::none;  // of the result; for a write, of what is written
  Type on = Type::none;    // how a primitive takes its first argument
  bool varying = false;    // one value a lane, not one a wave
  std::array<NodeId, 3> args = {kNoNode, kNoNode, kNoNode};
  uint16_t offset = 0;  // of its instruction, in bytes from the start of the block
  uint64_t immediate = 0;
};

// The address of each lane is b + a, where b is a uniform u64 and a, which may be absent, a varying u32 or u64.
enum class Space : uint8_t {
  global,
  flat,     // global, unless it lies in one of the apertures of memory.h
  shared,   // wraps at 32 bits; beyond the workgroup's LDS, loads give zero and stores do nothing
  scratch,  // wraps at 32 bits; an offset in the lane's private memory
  buffer,   // through a descriptor: a is the offset, b the scalar offset and c, if present, the index
};

// clang-format off
enum class Atomic : uint8_t {
  swap, compare_swap, add, sub, reverse_sub, clamped_sub, conditional_sub, min, max, bit_and, bit_or, bit_xor, mask_or,
  increment, decrement, wrap, add_halves, add_bfloats, swap_if_flagged,
};
// clang-format on

constexpr bool takes_second_operand(Atomic atomic) {
  return atomic == Atomic::compare_swap || atomic == Atomic::mask_or || atomic == Atomic::wrap;
}

// A transfer between memory and consecutive registers, for the active lanes. Loads of 1 or 2 bytes zero-extend.
struct Access {
  enum class Kind : uint8_t { scalar_load, load, store, atomic };

  Kind kind;
  Space space;
  uint8_t bytes;
  bool coherent = false;      // it bypasses a cache, as volatile and atomic accesses do
  bool system_scope = false;  // of an atomic, if its instruction says so
  Atomic atomic = Atomic::swap;
  Type type = Type::none;   // of an atomic
  bool returns = false;     // whether an atomic writes the old value to `result`
  uint16_t result = 0;      // first register loaded; scalar for a scalar_load, which ignores EXEC
  uint16_t data = 0;        // first register stored, or an atomic's operand
  uint16_t second = 0;      // an atomic's second operand: what compare_swap expects, or what mask_or sets
  uint16_t descriptor = 0;  // first of a buffer's four scalar registers
  uint64_t pc = 0;

  bool writes() const { return kind >= Kind::store; }
  uint32_t registers() const { return (bytes + 3) / 4; }
};

// What the image unit does for the active lanes. Its operands and results are in fixed spare registers.
struct ImageAccess {
  enum class Kind : uint8_t {
    load,
    store,
    atomic,
    sizes,       // of a level: width, height, depth and the number of levels
    sample,      // this and the rest take a sampler
    gather,      // one channel of the four texels that a sample would blend
    gather_row,  // of four texels side by side
    level,       // that a sample would use, with and without its limits
  };
  enum class Channels : uint8_t { converted, halves, raw, raw_signed };  // halves lie low in their registers

  // Coordinates are integers or floats, as the kind needs. In a buffer they are the offset, the index and the scalar
  // offset.
  enum Register : uint16_t {
    kX = kFirstSpare,
    kY,
    kZ,      // or the layer, or the face
    kLevel,  // with gradients, what is added to the level that they give
    kLeastLevel,
    kReference,              // that texels are compared with
    kOffsets,                // a byte for each axis
    kGradients,              // of three coordinates along x, and then along y
    kData = kGradients + 6,  // four channels, in and out; or an atomic's operands
    kTexel = kData + 4,      // the unit's own, and the next three
    kEnd = kTexel + 4,
  };

  Kind kind;
  Channels channels = Channels::converted;
  uint8_t gathered = 0;  // channel
  uint8_t format = 0;    // of a buffer's texels, if not its descriptor's
  bool unnormalised = false;
  uint16_t sampler = 0;  // first of its four scalar registers
  uint32_t given = 0;    // a bit for each Register that holds an operand
  Access access;         // its flags and its descriptor, which has 4 words for a buffer and otherwise 8

  bool has(uint32_t operand) const { return given >> (operand - kX) & 1; }
  bool in_buffer() const { return access.space == Space::buffer; }

  // Calls visit(first, count) for the scalar registers of its descriptors.
  template <class Visit>
  void for_each_descriptor(Visit visit) const {
    visit(access.descriptor, in_buffer() ? 4 : 8);
    if (kind >= Kind::sample) visit(sampler, 4);
  }
};

// D = A * B + C over whole registers, whatever EXEC holds: MFMA, WMMA or their sparse forms.
struct MatrixProduct {
  // clang-format off
  enum class Number : uint8_t {
    f64, f32, xf32, f16, bf16, fnuz_fp8, fnuz_bf8, fp8, bf8, fp6, bf6, fp4, i32, i8, u8, i4, u4,
  };
  // clang-format on
  struct Operand {
    Number number;
    uint16_t first = 0;  // register
    uint8_t count = 0;   // of registers
    uint8_t negate = 0;  // bit 0 for the even items of a lane, bit 1 for the odd

    // Up to four lanes share a row of A, or a column of B. The two bits of a lane's place among them stand for these
    // bits of k, or for none. The other bits of k number the lane's items.
    std::array<uint8_t, 2> lane_steps{};

    uint32_t items(uint32_t depth) const { return depth >> (lane_steps[0] != 0) >> (lane_steps[1] != 0); }
  };

  MatrixLayout layout;
  bool sparse = false;
  uint8_t size;  // M and N
  uint8_t depth;
  uint8_t blocks;
  Operand a, b, c;
  Operand extra;   // if sparse, the register that places A's items; otherwise any two that hold the scales of A and B
  uint16_t d = 0;  // first register; D has C's shape
  uint8_t index_set = 0;                                         // which part of its register places A's items
  uint8_t broadcast_size = 0, broadcast_block = 0, b_lanes = 0;  // CBSZ, ABID and BLGP
  bool upper_halves = false;                                     // with whole rows: where 16-bit C and D lie
  bool absolute_c = false;
  bool saturate = false;
};

constexpr uint32_t item_bits(MatrixProduct::Number number) {
  constexpr uint32_t kBits[] = {64, 32, 32, 16, 16, 8, 8, 8, 8, 6, 6, 4, 32, 8, 8, 4, 4};
  return kBits[static_cast<int>(number)];
}

// Calls visit(register) for each that the product reads: those of A, B, C and the extra operand, and then those of D if
// its results have 16 bits, since they leave the other half of their register as it was.
template <class Visit>
void for_each_operand_register(const MatrixProduct& product, Visit visit) {
  const auto run = [&](uint32_t first, uint32_t count) {
    for (uint32_t number = first; number < first + count; ++number) visit(number);
  };
  for (const MatrixProduct::Operand& operand : {product.a, product.b, product.c, product.extra})
    run(operand.first, operand.count);
  if (item_bits(product.c.number) < 32) run(product.d, product.c.count);
}

struct Location {
  uint64_t pc = 0;
  Mode mode;
  bool operator==(const Location&) const = default;
};

// Where a wave goes after a block. Register kMode always holds the mode that it goes on with.
struct Exit {
  enum class Kind : uint8_t {
    jump,      // to `next`
    branch,    // to `taken` if the uniform `value` holds, otherwise to `next`
    indirect,  // to the address `value`, in the mode that kMode holds
    barrier,   // to `next`, once every wave of the workgroup that has not ended has come to a barrier
    sleep,     // to `next`, after others have had a turn
    wait,      // to `next`, unless the uniform `value` holds: then to `taken`, after others have had a turn
    end,
    trap,
    illegal,     // `problem` says what is wrong with the instruction at `pc`
    unreadable,  // there is no memory at `pc`
  };

  Kind kind = Kind::jump;
  NodeId value = kNoNode;
  Location next, taken;
  bool call = false;  // the last instruction saved `next` as a return address, and goes to `taken` or `value`
  uint64_t pc = 0;    // of the last instruction
  uint32_t trap_id = 0;
  std::string problem;
};

using LaneTable = std::array<uint32_t, kMaxLanes>;

// Straight-line code. Nodes follow their arguments.
struct Block {
  Location start;
  uint32_t instructions = 0;
  std::vector<Node> nodes;
  std::vector<Access> accesses;
  std::vector<MatrixProduct> products;
  std::vector<ImageAccess> images;
  std::vector<LaneTable> tables;
  Exit exit;
};

}  // namespace coxa::isa
