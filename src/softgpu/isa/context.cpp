// Operands: constants, register halves, SDWA, DPP, and the input and output modifiers.
#include "softgpu/isa/context.h"

#include "base/text.h"
#include "softgpu/isa/dpp.h"
#include "softgpu/isa/memory.h"
#include "softgpu/isa/primitives.h"

namespace coxa::isa {
namespace {

using enum Element;

constexpr uint16_t kFirstInteger = 128;  // 0 to 64, then -1 to -16
constexpr uint16_t kLastInteger = 208;
constexpr uint16_t kSharedBase = 235;  // then the shared limit, the private base and the private limit
constexpr uint16_t kFirstFloat = 240;
constexpr uint16_t kVccIsZero = 251;
constexpr uint16_t kExecIsZero = 252;
constexpr uint16_t kScc = 253;
constexpr uint16_t kUpperHalves = kFirstVector + 128;  // with true16, of 16-bit operands in the short encodings

struct FloatConstant {
  double value;
  uint16_t half;
};
constexpr FloatConstant kFloatConstants[] = {{0.5, 0x3800}, {-0.5, 0xb800}, {1, 0x3c00},
                                             {-1, 0xbc00},  {2, 0x4000},    {-2, 0xc000},
                                             {4, 0x4400},   {-4, 0xc400},   {0x1.45f306dc9c882p-3, 0x3118}};

constexpr uint32_t width_of(Element element) {
  return element <= bf16 ? 16 : element <= i24 ? 24 : element <= f32 ? 32 : 64;
}
constexpr Type bits_type(Element element) { return width_of(element) == 64 ? Type::u64 : Type::u32; }
constexpr uint32_t first_bit(Part part) {
  return part <= Part::byte3 ? 8 * static_cast<int>(part) : part == Part::word1 ? 16 : 0;
}
constexpr uint32_t width_of(Part part) { return part <= Part::byte3 ? 8 : part == Part::whole ? 32 : 16; }

Value with_sign(Value bits, const Source& source, Element element) {
  const uint64_t sign = uint64_t{1} << (width_of(element) - 1);
  if (source.absolute) bits = bits & ~sign;
  return source.negate ? bits ^ sign : bits;
}

Value flush_half(Value bits) { return select((bits & 0x7c00) == 0, bits & 0x8000, bits); }

// Widening makes every NaN of a half quiet, which is right only outside IEEE mode.
Value with_nan_kind(Value widened, Value bits, Element element, Mode mode) {
  if (mode.has(Mode::kIeee) != (element == f16)) return widened;
  const Value word = widened.as(bits_type(element));
  const uint64_t quiet = element == f64 ? Ieee<double>::kQuiet : Ieee<float>::kQuiet;
  return select(widened != widened, element == f16 ? with_field(word, 22, 1, bits >> 9) : word | quiet, word)
      .as(widened.type());
}

}  // namespace

Type widened_type(Element element) {
  constexpr Type kTypes[] = {Type::u32, Type::i32, Type::f32, Type::f32, Type::u32, Type::i32,
                             Type::u32, Type::i32, Type::f32, Type::u64, Type::i64, Type::f64};
  return kTypes[static_cast<int>(element)];
}

Value widen(Value bits, Element element) {
  if (element == f16) return Builder::apply(Op::from_half, bits.as(Type::u32), {}, {}, Type::f32);
  if (element == bf16) return (bits << 16).as(Type::f32);
  const Value value = bits.as(widened_type(element));
  return width_of(element) < 32 ? field(value, 0, width_of(element)) : value;
}

Value narrow(Value value, Element element) {
  if (element == f16) return Builder::apply(Op::to_half, value, {}, {}, Type::u32);
  const Value bits = value.as(bits_type(element));
  if (element == bf16)
    return select(value != value, bits | Ieee<float>::kQuiet, bits + 0x7fff + field(bits, 16, 1)) >> 16;
  return width_of(element) == 16 ? bits & 0xffff : bits;
}

Value saturate(Value value, Element element) {
  const bool has_sign = is_signed(widened_type(element));
  const int64_t most = (int64_t{1} << (width_of(element) - has_sign)) - 1;
  return clamp(value, has_sign ? -most - 1 : 0, most).to(widened_type(element));
}

Context::Context(Builder& builder, const Instruction& instruction, uint64_t pc) : m(builder), in(instruction), pc_(pc) {
  if (!in.dpp) return;
  const std::optional<DppPattern> pattern = dpp_pattern(*in.dpp, in.family().dpp);
  if (!pattern) {
    reject(format("has the reserved DPP control {:#x}", in.dpp->control));
    return;
  }
  dpp_lane_ = m.lane_table(pattern->source);
  dpp_found_ = m.lane_bit(m.constant(m.mask_type(), pattern->has_source));
  if (!in.dpp->fetch_inactive) dpp_found_ = dpp_found_ & (((m.exec() >> dpp_lane_).to(Type::u32) & 1) != 0);
  dpp_enabled_ = m.lane_bit(m.constant(m.mask_type(), pattern->enabled));
  if (!in.dpp->zero_if_missing) dpp_enabled_ = dpp_enabled_ & dpp_found_;
}

Exit& Context::end_block(Exit::Kind kind) {
  if (!exit_) exit_ = Exit{.kind = kind, .pc = pc_};
  return *exit_;
}

void Context::reject(std::string_view why) {
  exit_ = Exit{.kind = Exit::Kind::illegal, .pc = pc_, .problem = format("{} {}", in.name(), why)};
}

uint16_t Context::vector_number(uint16_t code) {
  if (code >= kFirstVector) return code - kFirstVector;
  reject("needs a vector register");
  return 0;
}

Value Context::inline_constant(uint16_t code, Element element) {
  const Type type = bits_type(element);
  if (code <= kLastInteger)
    return m.constant(type, code <= kFirstInteger + 64 ? code - kFirstInteger : kFirstInteger + 64 - code);
  if (code >= kFirstFloat && code < kFirstFloat + std::size(kFloatConstants)) {
    const FloatConstant& constant = kFloatConstants[code - kFirstFloat];
    const uint32_t single = to_bits(static_cast<float>(constant.value));
    const uint32_t word = element == f16 ? constant.half : element == bf16 ? single >> 16 : single;
    return m.constant(type, is_wide(type) ? to_bits(constant.value) : word);
  }
  if (code >= kSharedBase && code < kSharedBase + 4) {
    const int which = code - kSharedBase;
    return m.constant(type, (which < 2 ? kSharedAperture : kPrivateAperture) + (which % 2 ? 0xffffffff : 0));
  }
  reject(format("has the unsupported operand {}", code));
  return m.constant(type, 0);
}

Value Context::operand(uint16_t code, Element element) {
  const Type type = bits_type(element);
  if (code >= kFirstVector) return m.vector(code - kFirstVector, type);
  if (code < kAddressableScalars) return m.scalar(code, type);
  if (code == kVccIsZero) return (m.scalar(kVcc, m.mask_type()) == 0).to(type);
  if (code == kExecIsZero) return (m.exec() == 0).to(type);
  if (code == kScc) return m.scc().to(type);
  if (code != kLiteral) return inline_constant(code, element);
  if (element == f64) return m.constant(type, uint64_t{in.literal} << 32);
  return m.constant(type, element == i64 ? int64_t{static_cast<int32_t>(in.literal)} : in.literal);
}

// What s_set_gpr_idx_on adds to a vector register's number.
Value Context::register_index(int operand) { return m.mode().indexes(operand) ? m.scalar(kM0) & 0xff : Value(); }

Value Context::fetch(int index, uint16_t code, Element element) {
  if (code < kFirstVector) return operand(code, element);
  const uint16_t number = code - kFirstVector;
  if (index != 0 || !dpp_lane_.present()) return m.vector(number, bits_type(element), register_index(index));
  const auto moved = [&](int word) {
    return select(dpp_found_, m.gather(m.vector(number + word), dpp_lane_, !in.dpp->fetch_inactive), 0);
  };
  return width_of(element) == 64 ? pack(moved(0), moved(1)) : moved(0);
}

bool Context::names_halves() const {
  return in.family().true16 && in.encoding() >= Encoding::vop1 && in.encoding() <= Encoding::vopc;
}

Value Context::interpret(Value bits, Element element) const {
  const bool flushes = m.mode().flushes_inputs(element == f32);
  if (element == f16 && flushes) bits = flush_half(bits);
  Value value = widen(bits, element);
  if (minds_signalling_ && is_float(value.type())) value = with_nan_kind(value, bits, element, m.mode());
  return (element == f32 || element == f64) && flushes ? unary<Op::flush_denormal>(value) : value;
}

Value Context::source_bits(int index, Source source, Element element) {
  const bool half = width_of(element) == 16;
  if (half && names_halves() && source.code >= kUpperHalves) {
    source.code -= 128;
    source.upper = true;
  }
  Value bits = fetch(index, source.code, element);
  if (half && source.upper) bits = bits >> 16;
  if (source.part != Part::whole && width_of(element) != 64) {
    const Value whole = bits.as(source.sign_extend ? Type::i32 : Type::u32);
    bits = field(whole, first_bit(source.part), width_of(source.part)).as(Type::u32);
  }
  return with_sign(bits, source, element);
}

Value Context::accumulator(Element element) {
  Source addend = in.sources[2];
  addend.code = in.destination;
  addend.upper = in.upper_destination;
  return source(2, addend, element);
}

Value Context::packed_source(int index, const Source& given, Element element, bool second) {
  const bool upper = second ? given.second_upper : given.upper;
  const Source part = {
      .code = given.code, .negate = second ? given.second_negate : given.negate, .absolute = given.absolute};
  Value bits = fetch(index, part.code, element);
  if (upper && width_of(element) == 16) {
    bits = bits >> 16;
  } else if (upper && part.code >= kFirstVector) {
    bits = fetch(index, part.code + 1, element);
  } else if (upper) {
    // Beyond a float constant lies zero.
    bits = part.code <= kLastInteger ? high(fetch(index, part.code, i64)) : m.constant(Type::u32, 0);
  }
  return interpret(with_sign(bits, part, element), element);
}

Value Context::finish(Value value, Element element) {
  if (!is_float(widened_type(element))) return narrow(value, element);
  const Mode mode = m.mode();
  const bool flushes = mode.flushes_results(element == f32) && element != bf16;

  // The manual has the scale ignored where it would break IEEE's rules.
  if (in.output_scale != 0 && flushes && !mode.has(Mode::kIeee))
    value = value * (in.output_scale == 3 ? 0.5 : 2.0 * in.output_scale);
  if (in.clamp) {
    const Value clamped = select(value > 0, select(value < 1, value, 1), 0);
    value = mode.has(Mode::kClampNan) ? clamped : select(value != value, value, clamped);
  }
  if (element != f16) return narrow(flushes ? unary<Op::flush_denormal>(value) : value, element);

  constexpr double kGreatestHalf = 65504;
  if (mode.has(Mode::kSaturateHalves))
    value = select(value - value == 0, clamp(value, -kGreatestHalf, kGreatestHalf), value);
  return flushes ? flush_half(narrow(value, f16)) : narrow(value, f16);
}

// Without true16, the 16-bit instructions that gfx8 already had clear the upper half, but for its multiply-adds.
bool Context::keeps_other_half() const {
  if (in.family().true16 || in.encoding() == Encoding::vop3p) return true;
  const std::string_view name = in.name();
  if (name.find("_legacy_") != std::string_view::npos) return false;
  constexpr uint16_t kFirstLongOnlyOpcode = 0x1c0;
  return name.starts_with("v_mac") || name.starts_with("v_mad") ||
         (in.encoding() == Encoding::vop3 && in.opcode->number >= kFirstLongOnlyOpcode);
}

Value Context::merge_part(Value bits, Value old) {
  const uint32_t first = first_bit(in.destination_part);
  const uint32_t width = width_of(in.destination_part);
  if (in.unused == Instruction::Unused::preserve) return with_field(old, first, width, bits);
  return field(bits.as(in.unused == Instruction::Unused::sign_extend ? Type::i32 : Type::u32), 0, width) << first;
}

void Context::write(Value bits, Element element) {
  bits = bits.as(bits_type(element));
  if (in.destination < kFirstVector)
    return m.varies(bits) ? reject("needs scalar operands") : m.set_scalar(in.destination, bits);

  const bool half = width_of(element) == 16;
  const bool named_upper = half && names_halves() && in.destination >= kUpperHalves;
  const uint16_t number = in.destination - (named_upper ? kUpperHalves : kFirstVector);
  const Value index = register_index(3);
  const auto old = [&] { return m.vector(number, bits_type(element), index); };
  if (in.sdwa) {
    if (width_of(element) != 64) bits = merge_part(bits, old());
  } else if (half && keeps_other_half()) {
    bits = with_field(old(), named_upper || in.upper_destination ? 16 : 0, 16, bits);
  }
  m.set_vector(number, dpp_enabled_.present() ? select(dpp_enabled_, bits, old()) : bits, index);
}

Value Context::mask_of(Value condition) {
  return m.ballot(dpp_enabled_.present() ? condition & dpp_enabled_ : condition);
}

}  // namespace coxa::isa
