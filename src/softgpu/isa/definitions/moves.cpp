// Moves between vector registers, and between lanes.
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using enum Element;
using V = Value;

template <class Function>
Value for_each_lane(Builder& m, Function function) {
  LaneTable table;
  for (uint32_t lane = 0; lane < kMaxLanes; ++lane) table[lane] = function(lane);
  return m.lane_table(table);
}

uint16_t source_number(Context& c) { return c.vector_number(c.in.sources[0].code); }
uint16_t destination_number(Context& c) { return c.vector_number(c.in.destination); }

void swap(Context& c, Value source_index, Value destination_index) {
  const V source = c.m.vector(source_number(c), Type::u32, source_index);
  const V destination = c.m.vector(destination_number(c), Type::u32, destination_index);
  c.m.set_vector(destination_number(c), source, destination_index);
  c.m.set_vector(source_number(c), destination, source_index);
}

// The top bit of each operand names the upper half. The two may be halves of one register.
void swap_halves(Context& c) {
  const std::array<uint16_t, 2> halves = {source_number(c), destination_number(c)};
  const auto first_bit = [&](int side) { return halves[side] / 128 * 16; };
  const auto whole = [&](int side) { return c.m.vector(halves[side] % 128); };
  const std::array<V, 2> before = {whole(0) >> first_bit(0), whole(1) >> first_bit(1)};
  for (const int side : {0, 1})
    c.m.set_vector(halves[side] % 128, with_field(whole(side), first_bit(side), 16, before[1 - side]));
}

void define_copies(DefinitionTable& t) {
  t.compute("v_mov_b16", u16, formula::identity);
  t.compute("v_mov_b32", u32, formula::identity);
  t.compute("v_mov_b64", u64, formula::identity);
  for (const Element e : {u16, u32}) {
    t.define(e == u16 ? "v_cndmask_b16" : "v_cndmask_b32",
             [=](Context& c) { c.result(select(c.mask_source(), c.source(1, e), c.source(0, e)), e); });
  }
  t.define("v_swap_b32", [](Context& c) { swap(c, {}, {}); });
  t.define("v_swap_b16", swap_halves);

  static constexpr auto kAccumulator = [](Context& c) { return c.m.vector(kFirstAccumulator + source_number(c)); };
  t.define("v_accvgpr_read_b32", [](Context& c) { c.write(kAccumulator(c)); });
  t.define("v_accvgpr_write_b32",
           [](Context& c) { c.m.set_vector(kFirstAccumulator + destination_number(c), c.plain_source(0)); });
  t.define("v_accvgpr_mov_b32",
           [](Context& c) { c.m.set_vector(kFirstAccumulator + destination_number(c), kAccumulator(c)); });
}

void define_relative_copies(DefinitionTable& t) {
  static constexpr auto kIndexed = [](Context& c, V index) { return c.m.vector(source_number(c), Type::u32, index); };
  static constexpr auto kM0Part = [](Context& c, int first) { return field(c.m.scalar(kM0), first, 10); };
  t.define("v_movrels_b32", [](Context& c) { c.write(kIndexed(c, c.m.scalar(kM0))); });
  t.define("v_movreld_b32",
           [](Context& c) { c.m.set_vector(destination_number(c), c.source(0, u32), c.m.scalar(kM0)); });
  t.define("v_movrelsd_b32",
           [](Context& c) { c.m.set_vector(destination_number(c), kIndexed(c, c.m.scalar(kM0)), c.m.scalar(kM0)); });
  t.define("v_movrelsd_2_b32",
           [](Context& c) { c.m.set_vector(destination_number(c), kIndexed(c, kM0Part(c, 0)), kM0Part(c, 16)); });
  t.define("v_swaprel_b32", [](Context& c) { swap(c, kM0Part(c, 0), kM0Part(c, 16)); });
}

Value uniform_source(Context& c, int index) {
  if (c.in.sources[index].code < kFirstVector) return c.plain_source(index);
  c.reject("needs a scalar operand");
  return c.m.constant(Type::u32, 0);
}

void define_single_lanes(DefinitionTable& t) {
  t.define("v_readfirstlane_b32", [](Context& c) { c.write(c.m.first_lane(c.operand(c.in.sources[0].code))); });
  t.define("v_readlane_b32",
           [](Context& c) { c.write(c.m.read_lane(c.operand(c.in.sources[0].code), uniform_source(c, 1))); });
  t.define("v_writelane_b32",
           [](Context& c) { c.m.set_lane(destination_number(c), uniform_source(c, 0), uniform_source(c, 1)); });
  for (const int first : {0, 32}) {
    t.define(first == 0 ? "v_mbcnt_lo_u32_b32" : "v_mbcnt_hi_u32_b32", [=](Context& c) {
      const V below = for_each_lane(c.m, [&](uint32_t lane) { return ((uint64_t{1} << lane) - 1) >> first; });
      c.result(popcount(c.source(0, u32) & below) + c.source(1, u32), u32);
    });
  }
}

Value is_active(Builder& m, Value lane) { return ((m.exec() >> lane).to(Type::u32) & 1) != 0; }

// Zero from a lane that is not active.
Value gather_active(Context& c, uint16_t code, Value lane) {
  return select(is_active(c.m, lane), c.m.gather(c.operand(code), lane, true), 0);
}

// OP_SEL carries FETCH_INACTIVE and BOUND_CTRL. `old` stays where the source lane may not be read.
Value fetch_from(Context& c, uint16_t number, Value lane, Value old) {
  const V fetched = c.m.gather(c.m.vector(number), lane, !c.in.sources[0].upper);
  return c.in.sources[0].upper ? fetched : select(is_active(c.m, lane), fetched, c.in.sources[1].upper ? V(0) : old);
}

// Two scalars hold a 4-bit lane number for each lane of a row.
Value fixed_column(Context& c) { return low(pack(uniform_source(c, 1), uniform_source(c, 2)) >> (c.m.lane_id() << 2)); }

void permute_rows(Context& c, uint32_t row_change, Value column) {
  const V from = ((c.m.lane_id() & ~15) ^ row_change) | (column & 15);
  c.write(fetch_from(c, source_number(c), from, c.operand(c.in.destination)));
}

// The source's lanes in which bit `distance` is clear trade with the destination's in which it is set.
void swap_rows(Context& c, uint32_t distance) {
  const uint16_t source = source_number(c), destination = destination_number(c);
  const V other = c.m.lane_id() ^ distance;
  const V is_upper = (other & distance) == 0;
  const V for_source = fetch_from(c, destination, other, c.m.vector(source));
  const V for_destination = fetch_from(c, source, other, c.m.vector(destination));
  c.m.set_vector(destination, select(is_upper, for_destination, c.m.vector(destination)));
  c.m.set_vector(source, select(is_upper, c.m.vector(source), for_source));
}

// The lane that ds_swizzle_b32 reads, within a group of 32.
uint32_t swizzled(uint32_t pattern, uint32_t lane) {
  const uint32_t mask = pattern & 31;
  if (pattern >= 0xe000) return __builtin_bitreverse32(lane) >> 27 >> __builtin_popcount(mask) | (lane & mask);
  if (pattern >= 0xc000) {
    const uint32_t step = pattern >> 5 & 31;
    return (lane & mask) | ((pattern & 1 << 10 ? lane - step : lane + step) & ~mask & 31);
  }
  if (pattern & 0x8000) return (lane & ~3) | (pattern >> 2 * (lane % 4) & 3);
  return ((lane & mask) | (pattern >> 5 & 31)) ^ (pattern >> 10 & 31);
}

Value lane_in_wave(Context& c) {
  return (c.operand(c.in.memory.address) + c.in.memory.offset) >> 2 & (c.m.mode().lanes() - 1);
}

Value lane_in_half(Context& c) {
  const V lane = (c.operand(c.in.memory.address) + c.in.memory.offset) >> 2 & 31;
  return c.m.mode().lanes() == 32 ? lane : lane | (c.m.lane_id() & 32);
}

void define_addressed_permutes(DefinitionTable t, Value (*lane)(Context&)) {
  t.define("ds_bpermute_b32", [=](Context& c) { c.write(gather_active(c, c.in.memory.data, lane(c))); });
  t.define("ds_bpermute_fi_b32", [=](Context& c) { c.write(c.m.gather(c.operand(c.in.memory.data), lane(c))); });
  t.define("ds_permute_b32", [=](Context& c) { c.write(c.m.scatter(c.operand(c.in.memory.data), lane(c))); });
}

void define_permutes(DefinitionTable& t) {
  t.define("v_permlane16_b32", [](Context& c) { permute_rows(c, 0, fixed_column(c)); });
  t.define("v_permlanex16_b32", [](Context& c) { permute_rows(c, 16, fixed_column(c)); });
  t.define("v_permlane16_var_b32", [](Context& c) { permute_rows(c, 0, c.plain_source(1)); });
  t.define("v_permlanex16_var_b32", [](Context& c) { permute_rows(c, 16, c.plain_source(1)); });
  t.define("v_permlane16_swap_b32", [](Context& c) { swap_rows(c, 16); });
  t.define("v_permlane32_swap_b32", [](Context& c) { swap_rows(c, 32); });
  t.define("v_permlane64_b32", [](Context& c) {
    if (c.m.mode().lanes() == 64) c.write(c.m.gather(c.m.vector(source_number(c)), c.m.lane_id() ^ 32));
  });
  define_addressed_permutes(t.within(kGfx9 | kGfx12), lane_in_wave);
  define_addressed_permutes(t.within(kGfx11), lane_in_half);
  t.define("ds_swizzle_b32", [](Context& c) {
    const V from =
        for_each_lane(c.m, [&](uint32_t lane) { return (lane & 32) | swizzled(c.in.memory.offset, lane % 32); });
    c.write(gather_active(c, c.in.memory.address, from));
  });
}

}  // namespace

void define_moves(DefinitionTable& t) {
  define_copies(t);
  define_relative_copies(t);
  define_single_lanes(t);
  define_permutes(t);
}

}  // namespace coxa::isa
