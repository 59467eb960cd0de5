// Vector integer arithmetic and logic.
#include <span>

#include "base/text.h"
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using enum Element;
using V = Value;

void define_arithmetic(DefinitionTable& t) {
  for (const Element e : {u16, i16, u32, i32}) {
    const char* type = suffix(e);
    t.saturating(format("v_add_{0} v_add_nc_{0}", type), e, formula::add);
    t.saturating(format("v_sub_{0} v_sub_nc_{0}", type), e, formula::sub);
    t.saturating(format("v_subrev_{0} v_subrev_nc_{0}", type), e, formula::sub_reversed);
  }
  for (const Element e : {u16, i16}) {
    const Element wide = e == u16 ? u32 : i32;
    t.saturating(format("v_mad_{0} v_mad_legacy_{0}", suffix(e)), e, formula::mul_add);
    t.saturating(format("v_mad_{}_{}", suffix(wide), suffix(e)), {wide, e, e, wide}, formula::mul_add);
  }
  for (const Element e : {u24, i24}) {
    const Element wide = e == u24 ? u32 : i32;
    const std::string types = format("{}_{}", suffix(wide), suffix(e));
    t.saturating("v_mul_" + types, {wide, e}, formula::mul);
    t.saturating("v_mad_" + types, {wide, e, e, wide}, formula::mul_add);
    t.compute("v_mul_hi_" + types, {wide, e}, mul_high);
    t.compute(format("v_mul_hi_{}", suffix(wide)), wide, mul_high);
  }
  t.compute("v_mul_lo_u16", u16, formula::mul);
  t.compute("v_mul_lo_u32", u32, formula::mul);
  t.compute("v_add3_u32", u32, [](V a, V b, V c) { return a + b + c; });
  t.compute("v_xad_u32", u32, [](V a, V b, V c) { return (a ^ b) + c; });
  t.compute("v_lshl_add_u32", u32, [](V a, V b, V c) { return (a << b) + c; });
  t.compute("v_add_lshl_u32", u32, [](V a, V b, V c) { return (a + b) << c; });
  t.compute("v_lshl_add_u64", {u64, u64, u32, u64}, [](V a, V b, V c) { return (a << (b & 7)) + c; });
}

void add_with_carry(Context& c, bool carry_in) {
  const V a = c.source(0, u32);
  V sum = a + c.source(1, u32);
  V carry = sum < a;
  if (carry_in) {
    const V partial = sum;
    sum = partial + c.mask_source().to(Type::u32);
    carry = carry | (sum < partial);
  }
  c.mask_result(carry);
  c.result(c.in.clamp ? select(carry, -1, sum) : sum, u32);
}

void subtract_with_borrow(Context& c, bool borrow_in, bool reversed) {
  const V a = c.source(reversed, u32);
  const V b = c.source(!reversed, u32);
  const V incoming = borrow_in ? c.mask_source() : c.m.constant(Type::b1, 0);
  const V difference = a - b - incoming.to(Type::u32);
  const V borrow = (a < b) | (incoming & (a == b));
  c.mask_result(borrow);
  c.result(c.in.clamp ? select(borrow, 0, difference) : difference, u32);
}

// The mask takes bit 64 of the exact result.
void wide_multiply_add(Context& c, Element narrow, Element wide) {
  const V a = c.source(0, narrow);
  const V b = c.source(1, narrow);
  const V addend = c.source(2, wide);
  const V product = pack(a * b, mul_high(a, b)).as(addend.type());
  const V sum = product + addend;
  const V overflow = wide == u64 ? sum < product : ((sum ^ product) & (sum ^ addend)) < 0;
  const V limit = wide == u64 ? V(-1) : (addend >> 63) ^ INT64_MAX;
  c.mask_result(wide == u64 ? overflow : overflow ^ (sum < 0));
  c.result(c.in.clamp ? select(overflow, limit, sum) : sum, wide);
}

void define_carries(DefinitionTable& t) {
  t.define("v_add_co_u32", [](Context& c) { add_with_carry(c, false); });
  t.define("v_addc_co_u32 v_add_co_ci_u32", [](Context& c) { add_with_carry(c, true); });
  t.define("v_sub_co_u32", [](Context& c) { subtract_with_borrow(c, false, false); });
  t.define("v_subrev_co_u32", [](Context& c) { subtract_with_borrow(c, false, true); });
  t.define("v_subb_co_u32 v_sub_co_ci_u32", [](Context& c) { subtract_with_borrow(c, true, false); });
  t.define("v_subbrev_co_u32 v_subrev_co_ci_u32", [](Context& c) { subtract_with_borrow(c, true, true); });
  t.define("v_mad_u64_u32 v_mad_co_u64_u32", [](Context& c) { wide_multiply_add(c, u32, u64); });
  t.define("v_mad_i64_i32 v_mad_co_i64_i32", [](Context& c) { wide_multiply_add(c, i32, i64); });
}

// The function of `inputs` whose truth table is `table`, in few operations. The first input chooses its upper half.
Value tabulated(uint32_t table, std::span<const V> inputs) {
  const uint32_t half = 1 << (inputs.size() - 1), ones = (1 << half) - 1;
  const uint32_t if_clear = table & ones, if_set = table >> half;
  const V x = inputs[0];
  const auto rest = [&](uint32_t part) {
    return inputs.size() > 1 ? tabulated(part, inputs.subspan(1)) : (x & 0) - part;
  };
  if (if_clear == if_set) return rest(if_set);
  if (if_clear == 0) return x & rest(if_set);
  if (if_set == ones) return x | rest(if_clear);
  if (if_set == (if_clear ^ ones)) return x ^ rest(if_clear);
  return (x & rest(if_set)) | (~x & rest(if_clear));
}

// The bits of NEG, ABS and OMOD hold the truth table.
void any_logic(Context& c, Element e) {
  std::array<V, 3> inputs;
  for (int i = 0; i < 3; ++i)
    inputs[i] = c.source(i, {.code = c.in.sources[i].code, .upper = c.in.sources[i].upper}, e);
  c.result(tabulated(c.in.field(61, 3) | c.in.field(8, 3) << 3 | c.in.field(59, 2) << 6, inputs), e);
}

void define_logic(DefinitionTable& t) {
  for (const Element e : {u16, u32}) {
    const int bits = e == u16 ? 16 : 32;
    t.compute(format("v_and_b{}", bits), e, [](V a, V b) { return a & b; });
    t.compute(format("v_or_b{}", bits), e, [](V a, V b) { return a | b; });
    t.compute(format("v_xor_b{}", bits), e, [](V a, V b) { return a ^ b; });
    t.compute(format("v_not_b{}", bits), e, [](V a) { return ~a; });
    t.define(format("v_bitop3_b{}", bits), [=](Context& c) { any_logic(c, e); });
  }
  t.compute("v_prng_b32", u32, formula::next_random);
  t.compute("v_xnor_b32", u32, [](V a, V b) { return ~(a ^ b); });
  t.compute("v_or3_b32", u32, [](V a, V b, V c) { return a | b | c; });
  t.compute("v_xor3_b32", u32, [](V a, V b, V c) { return a ^ b ^ c; });
  t.compute("v_and_or_b32", u32, [](V a, V b, V c) { return (a & b) | c; });
  t.compute("v_lshl_or_b32", u32, [](V a, V b, V c) { return a << b | c; });
  t.compute("v_bfi_b32", u32, [](V mask, V b, V c) { return (mask & b) | (~mask & c); });
}

template <int kLeast>
Value shifted_bytes(Value a, Value b, Value count) {
  return (clamp(a >> count, kLeast, kLeast + 255) & 0xff) | clamp(b >> count, kLeast, kLeast + 255) << 8;
}

void define_shifts(DefinitionTable& t) {
  t.compute("v_ashr_pk_i8_i32", {u16, i32}, shifted_bytes<-128>);
  t.compute("v_ashr_pk_u8_i32", {u16, i32}, shifted_bytes<0>);
  t.compute("v_lshlrev_b16", u16, formula::shift_half_left);
  t.compute("v_lshrrev_b16", u16, formula::shift_half_right);
  t.compute("v_ashrrev_i16", i16, formula::shift_half_right);
  t.compute("v_lshlrev_b32", u32, formula::shift_left_reversed);
  t.compute("v_lshrrev_b32", u32, formula::shift_right_reversed);
  t.compute("v_ashrrev_i32", i32, formula::shift_right_reversed);
  t.compute("v_lshlrev_b64", {u64, u32, u64}, formula::shift_left_reversed);
  t.compute("v_lshrrev_b64", {u64, u32, u64}, formula::shift_right_reversed);
  t.compute("v_ashrrev_i64", {i64, u32, i64}, formula::shift_right_reversed);

  // The count is a 16-bit operand, so OP_SEL may take it from an upper half.
  for (const int unit_shift : {0, 3}) {
    t.define(unit_shift == 0 ? "v_alignbit_b32" : "v_alignbyte_b32", [=](Context& c) {
      const V high = c.source(0, u32);
      const V low = c.source(1, u32);
      const V count = c.source_bits(2, u16) << unit_shift;
      c.result(low >> count | high << 1 << ~count, u32);
    });
  }
  t.compute("v_perm_b32", u32, [](V a, V b, V c) { return Builder::call(Routine::permute_bytes, a, b, c); });
}

void define_bit_fields(DefinitionTable& t) {
  for (const Element e : {u32, i32})
    t.compute(format("v_bfe_{}", suffix(e)), {e, e, u32},
              [](V a, V first, V width) { return formula::bit_field(a, first, width & 31); });
  t.compute("v_bfm_b32", u32, formula::bit_mask);
  t.compute("v_bfrev_b32", u32, unary<Op::reverse_bits>);
  t.compute("v_bcnt_u32_b32", u32, [](V a, V b) { return popcount(a) + b; });
  t.compute("v_ffbl_b32 v_ctz_i32_b32", u32, lowest_set_bit);
  t.compute("v_ffbh_u32 v_clz_i32_u32", u32, zeros_above);
  t.compute("v_ffbh_i32 v_cls_i32", i32, sign_bits_above);
}

// The distances are worked out in 32 bits, also when the sum is to saturate.
template <bool kMasked>
Value byte_distance(Value a, Value b) {
  return Builder::call(Routine::byte_distance, a.to(Type::u32), b.to(Type::u32), kMasked);
}

Value distance(Value a, Value b) { return max(a, b) - min(a, b); }

// The distance of source 1 from each of the four windows of source 0, added to 16- or 32-bit counters.
void quad_distance(Context& c, Value (*measure)(Value, Value), Element counter) {
  const V windows = c.source(0, u64);
  const V reference = c.source(1, u32);
  std::array<V, 4> sums;
  for (int i = 0; i < 4; ++i) {
    const V before = counter == u16 ? low(field(c.source(2, u64), 16 * i, 16))
                                    : c.m.vector(c.vector_number(c.in.sources[2].code) + i);
    sums[i] = narrow(evaluate_saturating(c, counter, formula::add, {measure(low(windows >> 8 * i), reference), before}),
                     counter);
  }
  if (counter == u16) return c.write(pack(sums[0] | sums[1] << 16, sums[2] | sums[3] << 16), u64);
  for (int i = 0; i < 4; ++i) c.m.set_vector(c.vector_number(c.in.destination) + i, sums[i]);
}

void define_pixels(DefinitionTable& t) {
  t.saturating("v_sad_u8", u32, [](V a, V b, V c) { return c + byte_distance<false>(a, b).to(c.type()); });
  t.saturating("v_sad_hi_u8", u32, [](V a, V b, V c) { return c + (byte_distance<false>(a, b) << 16).to(c.type()); });
  t.saturating("v_msad_u8", u32, [](V a, V b, V c) { return c + byte_distance<true>(a, b).to(c.type()); });
  t.saturating("v_sad_u16", u32,
               [](V a, V b, V c) { return distance(a & 0xffff, b & 0xffff) + distance(a >> 16, b >> 16) + c; });
  t.saturating("v_sad_u32", u32, [](V a, V b, V c) { return distance(a, b) + c; });
  t.define("v_qsad_pk_u16_u8", [](Context& c) { quad_distance(c, byte_distance<false>, u16); });
  t.define("v_mqsad_pk_u16_u8", [](Context& c) { quad_distance(c, byte_distance<true>, u16); });
  t.define("v_mqsad_u32_u8", [](Context& c) { quad_distance(c, byte_distance<true>, u32); });
  // The mean of each byte, rounded up where the byte of the third source is odd.
  t.compute("v_lerp_u8", u32,
            [](V a, V b, V c) { return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & c & 0x01010101); });
}

}  // namespace

void define_integer(DefinitionTable& t) {
  define_arithmetic(t);
  define_carries(t);
  define_logic(t);
  define_shifts(t);
  define_bit_fields(t);
  define_pixels(t);
}

}  // namespace coxa::isa
