// Conversions and dot products of the floats with 8, 6 and 4 bits, and stochastic rounding.
#include "softgpu/isa/small_floats.h"

#include <vector>

#include "base/text.h"
#include "softgpu/isa/definitions.h"

namespace coxa::isa {
namespace {

using enum Element;
using V = Value;

struct Named {
  const char* name;
  SmallFloat format;
};

// A format with its scale, and for the way there with its seed if the rounding is stochastic.
class Converter {
 public:
  // Source `scale`, if there is one, is a float whose exponent scales.
  Converter(Context& c, SmallFloat format, std::optional<int> scale = {}, std::optional<int> seed = {}) {
    const uint32_t word = format.word | (c.m.mode().has(Mode::kSaturateHalves) ? SmallFloat::kSaturates : 0) |
                          (seed ? SmallFloat::kStochastic : 0);
    word_ = (scale ? c.plain_source(*scale) & Ieee<float>::kExponent : c.m.constant(Type::u32, SmallFloat::kUnscaled)) |
            word;
    seed_ = seed ? c.plain_source(*seed) : c.m.constant(Type::u32, 0);
  }

  Value decode(Value code) const { return Builder::call(Routine::from_small_float, code, word_); }

  // Each number takes the next seed of a sequence.
  Value encode(Value number) {
    const V code = Builder::call(Routine::to_small_float, number, word_, seed_);
    seed_ = formula::next_random(seed_);
    return code;
  }

 private:
  Value word_, seed_;
};

uint32_t width_of(Element e) { return e == f32 ? 32 : 16; }

// The `count` numbers that lie one after another in a source. These instructions flush no denormals.
std::vector<V> numbers_of(Context& c, int index, Element e, uint32_t count) {
  if (count == 1) return {widen(c.source_bits(index, e), e)};
  const uint16_t code = c.in.sources[index].code;
  std::vector<V> numbers;
  for (uint32_t word = 0; word < count * width_of(e) / 32; ++word) {
    const V bits = code >= kFirstVector || code < kAddressableScalars ? c.operand(code + word) : c.operand(code, e);
    for (uint32_t shift = 0; shift < 32; shift += width_of(e)) numbers.push_back(widen(bits >> shift, e));
  }
  return numbers;
}

// To consecutive registers, the first part lowest.
void write_packed(Context& c, const std::vector<V>& parts, uint32_t width) {
  std::vector<V> words(parts.size() * width / 32, c.m.constant(Type::u32, 0));
  for (uint32_t i = 0; i < parts.size(); ++i) {
    const uint32_t word = i * width / 32, shift = i * width % 32;
    words[word] = words[word] | parts[i] << shift;
    if (shift + width > 32) words[word + 1] = parts[i] >> (32 - shift);
  }
  for (uint32_t word = 0; word < words.size(); ++word)
    c.m.set_vector(c.vector_number(c.in.destination) + word, words[word]);
}

// OP_SEL chooses the byte or the half of the destination that a short result takes.
void encode_all(Context& c, Converter converter, uint32_t width, std::vector<V> numbers) {
  for (V& number : numbers) number = converter.encode(number);
  if (numbers.size() > 2) return write_packed(c, numbers, width);
  const V codes = numbers.size() == 2 ? numbers[0] | numbers[1] << width : numbers[0];
  if (numbers.size() * width == 16) return c.write(codes, u16);
  const uint32_t byte = c.in.sources[2].upper + 2 * c.in.upper_destination;
  c.write(with_field(c.operand(c.in.destination), 8 * byte, 8, codes));
}

// `codes` are words.
void decode_all(Context& c, const Converter& converter, uint32_t width, const std::vector<V>& codes, Element e,
                uint32_t count) {
  std::vector<V> numbers;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t word = i * width / 32, shift = i * width % 32;
    const V code = shift + width > 32 ? codes[word] >> shift | codes[word + 1] << (32 - shift) : codes[word] >> shift;
    numbers.push_back(narrow(converter.decode(code), e));
  }
  count == 1 ? c.write(numbers[0], e) : write_packed(c, numbers, width_of(e));
}

void define_unscaled(DefinitionTable t, const Named& small) {
  const SmallFloat f = small.format;
  // gfx9 chooses the byte by SDWA, and gfx12 by two bits of OP_SEL in reverse.
  t.within(kGfx9).define(format("v_cvt_f32_{}", small.name),
                         [=](Context& c) { c.result(Converter(c, f).decode(c.source(0, u32)), f32); });
  t.within(kGfx12).define(format("v_cvt_f32_{}", small.name), [=](Context& c) {
    c.result(Converter(c, f).decode(c.plain_source(0) >> (16 * c.in.sources[0].upper + 8 * c.in.sources[1].upper)),
             f32);
  });
  t.define(format("v_cvt_pk_f32_{}", small.name),
           [=](Context& c) { decode_all(c, {c, f}, 8, {c.source_bits(0, u16)}, f32, 2); });
  t.define(format("v_cvt_pk_{}_f32", small.name),
           [=](Context& c) { encode_all(c, {c, f}, 8, {c.source(0, f32), c.source(1, f32)}); });
  t.define(format("v_cvt_sr_{}_f32", small.name),
           [=](Context& c) { encode_all(c, {c, f, {}, 1}, 8, {c.source(0, f32)}); });
}

// Of two floats, each is a source of its own.
void encode_pair(Context& c, SmallFloat f, Element e) {
  if (e != f32) return encode_all(c, {c, f, 1}, f.width(), numbers_of(c, 0, e, 2));
  encode_all(c, {c, f, 2}, f.width(), {numbers_of(c, 0, e, 1)[0], numbers_of(c, 1, e, 1)[0]});
}

// OP_SEL chooses the byte or the half of the source.
void decode_part(Context& c, SmallFloat f, Element e, uint32_t count) {
  const auto& sources = c.in.sources;
  const uint32_t shift = count * f.width() == 16 ? 16 * sources[0].upper : 8 * sources[0].upper + 16 * sources[1].upper;
  decode_all(c, {c, f, 1}, f.width(), {c.plain_source(0) >> shift}, e, count);
}

void define_scaled(DefinitionTable& t, Element e) {
  const auto name = [&](const char* form, const char* to, const char* from) {
    return format("v_cvt_scalef32_{}{}_{}", form, to, from);
  };
  for (const auto& [small, f] : {Named{"fp8", kFp8}, Named{"bf8", kBf8}, Named{"fp4", kFp4}}) {
    t.define(name("", suffix(e), small), [=](Context& c) { decode_part(c, f, e, 1); });
    t.define(name("pk_", suffix(e), small), [=](Context& c) { decode_part(c, f, e, 2); });
    t.define(name("pk_", small, suffix(e)), [=](Context& c) { encode_pair(c, f, e); });
    t.define(name(f.width() == 8 ? "sr_" : "sr_pk_", small, suffix(e)),
             [=](Context& c) { encode_all(c, {c, f, 2, 1}, f.width(), numbers_of(c, 0, e, 8 / f.width())); });
  }
  for (const auto& [small, f] : {Named{"fp6", kFp6}, Named{"bf6", kBf6}}) {
    t.define(name("pk32_", suffix(e), small), [=](Context& c) {
      std::vector<V> codes = numbers_of(c, 0, f32, 6);
      for (V& code : codes) code = code.as(Type::u32);
      decode_all(c, {c, f, 1}, 6, codes, e, 32);
    });
    t.define(name("pk32_", small, suffix(e)),
             [=](Context& c) { encode_all(c, {c, f, 1}, 6, numbers_of(c, 0, e, 32)); });
    t.define(name("sr_pk32_", small, suffix(e)),
             [=](Context& c) { encode_all(c, {c, f, 2, 1}, 6, numbers_of(c, 0, e, 32)); });
    t.define(name("2xpk16_", small, suffix(e)), [=](Context& c) {
      const std::array<std::vector<V>, 2> halves = {numbers_of(c, 0, e, 16), numbers_of(c, 1, e, 16)};
      std::vector<V> interleaved(32);
      for (size_t i = 0; i < interleaved.size(); ++i) interleaved[i] = halves[i % 2][i / 2];
      encode_all(c, {c, f, 2}, 6, interleaved);
    });
  }
}

void define_dot(DefinitionTable& t, const Named& a, const Named& b) {
  t.define(format("v_dot4_f32_{}_{}", a.name, b.name), [=](Context& c) {
    const Converter first(c, a.format), second(c, b.format);
    const V x = c.plain_source(0), y = c.plain_source(1);
    V sum = c.source(
        2, {.code = c.in.sources[2].code, .negate = c.in.sources[2].negate, .absolute = c.in.sources[2].second_negate},
        f32);
    for (uint32_t shift = 0; shift < 32; shift += 8)
      sum = fma(first.decode(x >> shift), second.decode(y >> shift), sum);
    c.result(sum, f32);
  });
}

}  // namespace

void define_small_floats(DefinitionTable& t) {
  for (const Named& small : {Named{"fp8", kFnuzFp8}, Named{"bf8", kFnuzBf8}})
    define_unscaled(t.within(families_with(&TargetInfo::float8, Float8::fnuz)), small);

  DefinitionTable ocp = t.within(families_with(&TargetInfo::float8, Float8::ocp));
  constexpr Named kBytes[] = {{"fp8", kFp8}, {"bf8", kBf8}};
  for (const Named& small : kBytes) {
    define_unscaled(ocp, small);
    for (const Named& other : kBytes) define_dot(ocp, small, other);
  }
  for (const Element e : {f32, f16, bf16}) define_scaled(ocp, e);
  for (const auto& [name, f] : {Named{"f16", SmallFloat::with(5, 10, SmallFloat::ieee)},
                                Named{"bf16", SmallFloat::with(8, 7, SmallFloat::ieee)}}) {
    t.define(format("v_cvt_sr_{}_f32", name),
             [=](Context& c) { encode_all(c, {c, f, {}, 1}, 16, {c.source(0, f32)}); });
  }
}

}  // namespace coxa::isa
