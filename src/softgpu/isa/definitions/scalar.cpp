// Scalar arithmetic, logic and moves.
#include "base/text.h"
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using enum Element;

// The result is written, and SCC says whether it is not zero.
void flagged(DefinitionTable& t, std::string_view names, Signature signature, Formula formula) {
  t.define(names, [=](Context& c) {
    const Value result = evaluate(c, signature, formula);
    c.result(result, signature.result);
    c.m.set_scc(result != 0);
  });
}

// SCC becomes `flag` of the sources and the result.
void arithmetic(DefinitionTable& t, std::string_view names, Element element, Formula formula, Formula flag) {
  t.define(names, [=](Context& c) {
    const Value a = c.source(0, element);
    const Value b = c.in.encoding() == Encoding::sopk ? Value(c.in.immediate) : c.source(1, element);
    const Value result = formula({a, b});
    c.m.set_scc(flag({a, b, result}));
    c.result(result, element);
  });
}

// SCC becomes whether `formula`, worked out in 64 bits, leaves the range of 32. Its third argument is SCC.
void carrying(DefinitionTable& t, std::string_view name, Formula formula) {
  t.define(name, [=](Context& c) {
    const Value result =
        formula({c.source(0, u32).to(Type::u64), c.source(1, u32).to(Type::u64), c.m.scc().to(Type::u64)});
    c.m.set_scc(high(result) != 0);
    c.result(low(result), u32);
  });
}

template <int kShift>
Value shifted_sum(Value a, Value b) {
  return (a << kShift) + b;
}

void define_arithmetic(DefinitionTable& t) {
  using V = Value;
  arithmetic(t, "s_add_u32 s_add_co_u32", u32, formula::add, [](V a, V, V sum) { return sum < a; });
  arithmetic(t, "s_sub_u32 s_sub_co_u32", u32, formula::sub, [](V a, V b) { return a < b; });
  arithmetic(t, "s_add_i32 s_addk_i32 s_add_co_i32 s_addk_co_i32", i32, formula::add,
             [](V a, V b, V sum) { return ((a ^ sum) & (sum ^ b)) < 0; });
  arithmetic(t, "s_sub_i32 s_sub_co_i32", i32, formula::sub,
             [](V a, V b, V rest) { return ((a ^ b) & (a ^ rest)) < 0; });
  for (const Element e : {i32, u32}) {
    arithmetic(t, format("s_min_{}", suffix(e)), e, min, [](V a, V b) { return a < b; });
    arithmetic(t, format("s_max_{}", suffix(e)), e, max, [](V a, V b) { return a >= b; });
    t.compute(format("s_mul_hi_{}", suffix(e)), e, mul_high);
  }
  t.define("s_addc_u32 s_add_co_ci_u32", [](Context& c) {
    const V a = c.source(0, u32);
    const V carry = c.m.scc();
    const V sum = a + c.source(1, u32) + carry.to(Type::u32);
    c.m.set_scc((sum < a) | (carry & (sum == a)));
    c.result(sum, u32);
  });
  carrying(t, "s_subb_u32 s_sub_co_ci_u32", [](V a, V b, V borrow) { return a - b - borrow; });
  carrying(t, "s_lshl1_add_u32", shifted_sum<1>);
  carrying(t, "s_lshl2_add_u32", shifted_sum<2>);
  carrying(t, "s_lshl3_add_u32", shifted_sum<3>);
  carrying(t, "s_lshl4_add_u32", shifted_sum<4>);
  t.compute("s_add_nc_u64", u64, formula::add);
  t.compute("s_sub_nc_u64", u64, formula::sub);
  t.compute("s_mul_u64", u64, formula::mul);
  t.compute("s_mul_i32", u32, formula::mul);
  t.define("s_mulk_i32", [](Context& c) { c.result(c.source(0, i32) * c.in.immediate, i32); });
  flagged(t, "s_abs_i32", i32, [](V a) { return abs(a); });
  flagged(t, "s_absdiff_i32", i32, [](V a, V b) { return abs(a - b); });
  t.compute("s_sext_i32_i8", i32, [](V a) { return field(a, 0, 8); });
  t.compute("s_sext_i32_i16", i32, [](V a) { return field(a, 0, 16); });
}

struct Logic {
  const char* cdna;
  const char* rdna;
  Formula formula;
};

// Each has a plain form, and forms that combine a source with EXEC and write EXEC.
void define_logic(DefinitionTable& t, Element e, int bits) {
  using V = Value;
  const Logic operations[] = {
      {"and", "and", [](V a, V b) { return a & b; }},         {"or", "or", [](V a, V b) { return a | b; }},
      {"xor", "xor", [](V a, V b) { return a ^ b; }},         {"nand", "nand", [](V a, V b) { return ~(a & b); }},
      {"nor", "nor", [](V a, V b) { return ~(a | b); }},      {"xnor", "xnor", [](V a, V b) { return ~(a ^ b); }},
      {"andn2", "and_not1", [](V a, V b) { return a & ~b; }}, {"orn2", "or_not1", [](V a, V b) { return a | ~b; }},
      {"andn1", "and_not0", [](V a, V b) { return ~a & b; }}, {"orn1", "or_not0", [](V a, V b) { return ~a | b; }},
  };
  for (const Logic& logic : operations) {
    const auto names = [&](const char* form) {
      return format("s_{0}{2}_b{3} s_{1}{2}_b{3}", logic.cdna, logic.rdna, form, bits);
    };
    flagged(t, names(""), e, logic.formula);
    for (const bool saves : {true, false}) {
      t.define(names(saves ? "_saveexec" : "_wrexec"), [=, formula = logic.formula](Context& c) {
        const V before = c.operand(kExec, e);
        const V after = formula({c.source(0, e), before});
        c.result(saves ? before : after, e);
        c.m.set_scalar(kExec, after);
        c.m.set_scc(after != 0);
      });
    }
  }
  flagged(t, format("s_not_b{}", bits), e, [](V a) { return ~a; });
}

// Bit 0 of each group of four says whether the group has any bit set.
Value occupied_quads(Value a) {
  const Value pairs = a | a >> 2;
  return (pairs | pairs >> 1) & 0x1111111111111111;
}

Value quad_mask(Value a) {
  Value mask = occupied_quads(a).to(Type::u64);
  mask = (mask | mask >> 3) & 0x0303030303030303;
  mask = (mask | mask >> 6) & 0x000f000f000f000f;
  mask = (mask | mask >> 12) & 0x000000ff000000ff;
  return ((mask | mask >> 24) & 0xffff).to(a.type());
}

Value doubled_bits(Value a) {
  Value spread = a.to(Type::u64);
  spread = (spread | spread << 16) & 0x0000ffff0000ffff;
  spread = (spread | spread << 8) & 0x00ff00ff00ff00ff;
  spread = (spread | spread << 4) & 0x0f0f0f0f0f0f0f0f;
  spread = (spread | spread << 2) & 0x3333333333333333;
  return ((spread | spread << 1) & 0x5555555555555555) * 3;
}

Value reversed(Value a) {
  return is_wide(a.type()) ? pack(reversed(high(a)), reversed(low(a))) : unary<Op::reverse_bits>(a);
}

Value extract_field(Value a, Value control) {
  const Value width = field(control, 16, 7);
  return select(width >= (is_wide(a.type()) ? 64 : 32), a >> control, formula::bit_field(a, control, width));
}

void define_bits(DefinitionTable& t, Element e, Element signed_e, int bits) {
  using V = Value;
  const auto sized = [&](const char* stem) { return format("{}{}", stem, bits); };
  flagged(t, sized("s_lshl_b"), {e, e, u32}, [](V a, V count) { return a << count; });
  flagged(t, sized("s_lshr_b"), {e, e, u32}, [](V a, V count) { return a >> count; });
  flagged(t, sized("s_ashr_i"), {signed_e, signed_e, u32}, [](V a, V count) { return a >> count; });
  flagged(t, sized("s_bfe_u"), {e, e, u32}, extract_field);
  flagged(t, sized("s_bfe_i"), {signed_e, signed_e, u32}, extract_field);
  flagged(t, sized("s_bcnt0_i32_b"), {u32, e}, [](V a) { return popcount(~a); });
  flagged(t, sized("s_bcnt1_i32_b"), {u32, e}, popcount);
  flagged(t, sized("s_wqm_b"), e, [](V a) { return occupied_quads(a) * 15; });
  flagged(t, sized("s_quadmask_b"), e, quad_mask);
  t.compute(sized("s_brev_b"), e, reversed);
  t.compute(sized("s_ff0_i32_b"), {u32, e}, [](V a) { return lowest_set_bit(~a); });
  t.compute(format("s_ff1_i32_b{0} s_ctz_i32_b{0}", bits), {u32, e}, lowest_set_bit);
  t.compute(format("s_flbit_i32_b{0} s_clz_i32_u{0}", bits), {u32, e}, zeros_above);
  t.compute(bits == 32 ? "s_flbit_i32 s_cls_i32" : "s_flbit_i32_i64 s_cls_i32_i64", {u32, signed_e}, sign_bits_above);
  t.define(sized("s_bfm_b"),
           [=](Context& c) { c.result(formula::bit_mask(c.source(0, u32).to(widened_type(e)), c.source(1, u32)), e); });
  for (const int set : {0, 1}) {
    t.define(format("s_bitset{}_b{}", set, bits), [=](Context& c) {
      const V bit = c.m.constant(widened_type(e), 1) << c.source(0, u32);
      const V old = c.operand(c.in.destination, e);
      c.result(set ? old | bit : old & ~bit, e);
    });
    t.define(format("s_bitcmp{}_b{}", set, bits),
             [=](Context& c) { c.m.set_scc((c.source(0, e) >> c.source(1, u32) & 1) == set); });
  }
}

// The number of a register that M0 is added to.
uint16_t relative_source(Context& c) {
  const uint16_t code = c.in.sources[0].code;
  if (code < kAddressableScalars) return code;
  c.reject("needs a scalar register");
  return 0;
}

void define_copies(DefinitionTable& t, Element e, int bits) {
  const Type type = widened_type(e);
  t.compute(format("s_mov_b{}", bits), e, formula::identity);
  t.define(format("s_cselect_b{}", bits),
           [=](Context& c) { c.result(select(c.m.scc(), c.source(0, e), c.source(1, e)), e); });
  t.define(format("s_cmov_b{}", bits),
           [=](Context& c) { c.result(select(c.m.scc(), c.source(0, e), c.operand(c.in.destination, e)), e); });
  t.define(format("s_movrels_b{}", bits),
           [=](Context& c) { c.result(c.m.scalar(relative_source(c), type, c.m.scalar(kM0)), e); });
  t.define(format("s_movreld_b{}", bits),
           [=](Context& c) { c.m.set_scalar(c.in.destination, c.source(0, e), c.m.scalar(kM0)); });
}

}  // namespace

void define_scalar(DefinitionTable& t) {
  using V = Value;
  define_arithmetic(t);
  for (const int bits : {32, 64}) {
    const Element e = bits == 32 ? u32 : u64;
    define_logic(t, e, bits);
    define_bits(t, e, bits == 32 ? i32 : i64, bits);
    define_copies(t, e, bits);
  }
  t.compute("s_bitreplicate_b64_b32", {u64, u32}, doubled_bits);
  t.compute("s_pack_ll_b32_b16", u32, [](V a, V b) { return with_field(a, 16, 16, b); });
  t.compute("s_pack_lh_b32_b16", u32, [](V a, V b) { return with_field(b, 0, 16, a); });
  t.compute("s_pack_hl_b32_b16", u32, [](V a, V b) { return a >> 16 | b << 16; });
  t.compute("s_pack_hh_b32_b16", u32, [](V a, V b) { return with_field(b, 0, 16, a >> 16); });
  t.define("s_movk_i32", [](Context& c) { c.result(c.m.constant(Type::i32, c.in.immediate), i32); });
  t.define("s_cmovk_i32", [](Context& c) { c.result(select(c.m.scc(), c.in.immediate, c.source(0, i32)), i32); });
  t.define("s_movrelsd_2_b32", [](Context& c) {
    const V m0 = c.m.scalar(kM0);
    c.m.set_scalar(c.in.destination, c.m.scalar(relative_source(c), Type::u32, field(m0, 0, 10)), field(m0, 16, 10));
  });
}

}  // namespace coxa::isa
