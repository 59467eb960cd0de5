// The floats of 8, 6 and 4 bits, against searches through the values of their codes.
#include <algorithm>
#include <optional>

#include "snippet.h"

namespace coxa::tests {
namespace {

struct Format {
  const char* name;
  int width, fraction_bits, bias;
  u32 largest;  // the code of that number
  bool fnuz = false;

  u32 sign() const { return 1 << (width - 1); }

  // As if every code were a number.
  double size(u32 magnitude) const {
    const int biased = magnitude >> fraction_bits;
    return std::ldexp((biased != 0) + std::ldexp(bits_of(magnitude, 0, fraction_bits), -fraction_bits),
                      std::max(biased, 1) - bias);
  }
  bool is_infinite(u32 magnitude) const { return largest + 1 == magnitude && magnitude + 1 < sign(); }

  double decode(u32 code) const {
    const u32 magnitude = code & (sign() - 1);
    if (fnuz ? bits_of(code, 0, width) == sign() : magnitude > largest && !is_infinite(magnitude)) return NAN;
    return (code & sign() ? -1 : 1) * (is_infinite(magnitude) ? INFINITY : size(magnitude));
  }

  // With a seed, its first bits say how far towards the next number a value must lie to become that.
  u32 encode(double x, std::optional<u32> seed = {}, bool saturates = false) const {
    u32 code = 0;
    for (u32 step = sign(); step != 0; step /= 2)
      code += code + step <= largest && size(code + step) <= std::abs(x) ? step : 0;
    const double part = (std::abs(x) - size(code)) / (size(code + 1) - size(code));
    const double noise = std::ldexp(seed.value_or(0) >> (9 + fraction_bits), fraction_bits - 23);
    code += seed ? part + noise >= 1 : part > 0.5 || (part == 0.5 && code % 2 == 1);
    if (fnuz && x != x) return sign();
    if (x != x) code = sign() - 1;
    if (width < 8 || (saturates && std::isfinite(x))) code = std::min(code, largest);
    return fnuz && code == 0 ? 0 : code | (std::signbit(x) ? sign() : 0);
  }
};

constexpr Format kFnuzFp8 = {"fp8", 8, 3, 8, 0x7f, true}, kFnuzBf8 = {"bf8", 8, 2, 16, 0x7f, true};
constexpr Format kFp8 = {"fp8", 8, 3, 7, 0x7e}, kBf8 = {"bf8", 8, 2, 15, 0x7b};
constexpr Format kFp6 = {"fp6", 6, 3, 1, 0x1f}, kBf6 = {"bf6", 6, 2, 3, 0x1f}, kFp4 = {"fp4", 4, 1, 1, 7};
constexpr Format kHalf = {"f16", 16, 10, 15, 0x7bff}, kBfloat = {"bf16", 16, 7, 127, 0x7f7f};

u32 with_byte(u32 word, u32 byte, u32 value) { return (word & ~(0xffu << 8 * byte)) | value << 8 * byte; }

SNIPPET_TEST("8-bit floats of both kinds") {
  constexpr unsigned kOcp = kGfx950 | kGfx12;
  std::vector<Snippet> snippets;
  for (const auto& [variants, f] : {std::pair(kGfx942, kFnuzFp8), {kGfx942, kFnuzBf8}, {kOcp, kFp8}, {kOcp, kBf8}}) {
    const auto value = [=](u32 code) { return static_cast<float>(f.decode(code)); };
    const auto add = [&](unsigned where, fmt::format_string<const char* const&> text, const Model& model) {
      snippets.push_back({variants & where, format(text, f.name), model});
    };
    add(kCdna, "v_cvt_f32_{} v0, v2 src0_sel:BYTE_2", VECTOR(value(a.hi)));
    add(kGfx12, "v_cvt_f32_{} v0, v2 byte_sel:2", VECTOR(value(a.hi)));
    add(kCdna, "v_cvt_pk_f32_{} v[0:1], v2 src0_sel:WORD_1", VECTOR(value(a.hi), value(a.hi >> 8)));
    add(kGfx12, "v_cvt_pk_f32_{} v[0:1], v2.h", VECTOR(value(a.hi), value(a.hi >> 8)));
    add(kCdna, "v_cvt_pk_{}_f32 v0, v2, v4", VECTOR(join_halves(f.encode(a.f) | f.encode(b.f) << 8, d.hi)));
    add(kCdna, "v_cvt_pk_{}_f32 v0, v2, v4 op_sel:[0,0,1]",
        VECTOR(join_halves(d.lo, f.encode(a.f) | f.encode(b.f) << 8)));
    add(kGfx12, "v_cvt_pk_{}_f32 v0.h, v2, v4", VECTOR(join_halves(d.lo, f.encode(a.f) | f.encode(b.f) << 8)));
    add(kCdna, "v_cvt_sr_{}_f32 v0, v2, v4 op_sel:[0,0,1,0]", VECTOR(with_byte(d.u, 1, f.encode(a.f, b.u))));
    add(kGfx12, "v_cvt_sr_{}_f32 v0, v2, v4 byte_sel:1", VECTOR(with_byte(d.u, 1, f.encode(a.f, b.u))));
    add(kAll, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1; v_cvt_pk_{}_f32 v0, v2, 0",
        VECTOR(join_halves(f.encode(a.f, {}, true), d.hi)));
  }
  const auto dot = [](u32 a, u32 b, float sum) {
    for (u32 shift = 0; shift < 32; shift += 8) sum = std::fmaf(kFp8.decode(a >> shift), kBf8.decode(b >> shift), sum);
    return sum;
  };
  snippets.insert(
      snippets.end(),
      {{kGfx12, "v_dot4_f32_fp8_bf8 v0, v2, v4, v6", VECTOR(dot(a.u, b.u, c.f))},
       {kGfx950, "v_cvt_sr_f16_f32 v0, v2, v4", VECTOR(join_halves(kHalf.encode(a.f, b.u), d.hi))},
       {kGfx950, "v_cvt_sr_bf16_f32 v0, v2, v4 op_sel:[0,0,1]", VECTOR(join_halves(d.lo, kBfloat.encode(a.f, b.u)))}});
  check_snippets({.data = Setup::Data::floats}, snippets);
}

// The results start at v0, the inputs at v0 or v32, and these hold the scale and the seed.
constexpr u32 kInputs = 32, kScale = 46, kSeed = 47;

u32 get(const State& state, u32 first, u32 lane, u32 bit, u32 width) {
  const u32 word = first + bit / 32;
  return bits_of(u64{state.v[word + 1][lane]} << 32 | state.v[word][lane], bit % 32, width);
}

void put(State& state, u32 first, u32 lane, u32 bit, u32 width, u32 value) {
  const u64 change = u64{get(state, first, lane, bit, width) ^ value} << bit % 32;
  state.v[first + bit / 32][lane] ^= change;
  state.v[first + bit / 32 + 1][lane] ^= change >> 32;
}

double scale_of(const Trial& t, u32 lane) { return std::ldexp(1.0, bits_of(t.before.v[kScale][lane], 23, 8) - 127); }

struct Wide {
  const char* name;
  const Format* format;  // or a float

  u32 width() const { return format ? 16 : 32; }
  double decode(u32 bits) const { return format ? format->decode(bits) : bit_cast<float>(bits); }
};

// `count` numbers from v0 to codes from bit `first` of v32. Input i lies at `place(i)`.
Model encodes(const Format& f, Wide wide, u32 count, u32 first, bool stochastic, u32 (*place)(u32) = nullptr) {
  return [=](const Trial& t) {
    t.for_active_lanes([&](u32 lane) {
      u32 seed = t.before.v[kSeed][lane];
      for (u32 i = 0; i < count; ++i, seed = seed << 1 ^ (seed >> 31) * 197) {
        const u32 bits = get(t.before, 0, lane, (place ? place(i) : i) * wide.width(), wide.width());
        const double x = std::copysign(wide.decode(bits) / scale_of(t, lane), bits >> (wide.width() - 1) ? -1.0 : 1.0);
        put(t.after, kInputs, lane, first + i * f.width, f.width,
            f.encode(x, stochastic ? std::optional(seed) : std::nullopt));
      }
    });
  };
}

// `count` codes from bit `first` of v32 to numbers from v0. Any NaN will do for a NaN.
Model decodes(const Format& f, Wide wide, u32 count, u32 first) {
  return [=](const Trial& t) {
    t.for_active_lanes([&](u32 lane) {
      for (u32 i = 0; i < count; ++i) {
        const double x = f.decode(get(t.before, kInputs, lane, first + i * f.width, f.width)) * scale_of(t, lane);
        const u32 found = get(t.found, 0, lane, i * wide.width(), wide.width());
        const u32 bits = wide.format ? wide.format->encode(x) : bit_cast<u32>(static_cast<float>(x));
        put(t.after, 0, lane, i * wide.width(), wide.width(), x != x && std::isnan(wide.decode(found)) ? found : bits);
      }
    });
  };
}

void check_scaled(Wide wide, Setup::Data data) {
  std::vector<Snippet> snippets;
  const auto add = [&](const std::string& text, const Model& model) {
    snippets.push_back({kGfx950, "v_cvt_scalef32_" + text, model});
  };
  const char* pair = wide.format ? "v0" : "v[0:1]";
  const char* all = wide.format ? "v[0:15]" : "v[0:31]";
  const char* apart = wide.format ? "v0, v46 op_sel:[0,0,1]" : "v0, v1, v46 op_sel:[0,0,0,1]";
  for (const Format& f : {kFp8, kBf8}) {
    add(format("pk_{}_{} v32, {}", f.name, wide.name, apart), encodes(f, wide, 2, 16, false));
    add(format("sr_{}_{} v32, v0, v47, v46 op_sel:[0,0,1,0]", f.name, wide.name), encodes(f, wide, 1, 8, true));
    add(format("pk_{}_{} {}, v32, v46 op_sel:[1,0,0]", wide.name, f.name, pair), decodes(f, wide, 2, 16));
    if (wide.format != &kBfloat)
      add(format("{}_{} v0, v32, v46 op_sel:[1,0,0]", wide.name, f.name), decodes(f, wide, 1, 8));
  }
  add(format("pk_fp4_{} v32, {}", wide.name, wide.format ? "v0, v46 op_sel:[0,0,0,1]" : apart),
      encodes(kFp4, wide, 2, 16, false));
  add(format("sr_pk_fp4_{} v32, {}, v47, v46 op_sel:[0,0,1,1]", wide.name, pair), encodes(kFp4, wide, 2, 24, true));
  add(format("pk_{}_fp4 {}, v32, v46 op_sel:[0,1,0]", wide.name, pair), decodes(kFp4, wide, 2, 16));
  for (const Format& f : {kFp6, kBf6}) {
    add(format("pk32_{}_{} {}, v[32:37], v46", wide.name, f.name, all), decodes(f, wide, 32, 0));
    add(format("sr_pk32_{}_{} v[32:37], {}, v47, v46", f.name, wide.name, all), encodes(f, wide, 32, 0, true));
    if (wide.format) {
      add(format("pk32_{}_{} v[32:37], {}, v46", f.name, wide.name, all), encodes(f, wide, 32, 0, false));
    } else {
      add(format("2xpk16_{}_f32 v[32:37], v[0:15], v[16:31], v46", f.name),
          encodes(f, wide, 32, 0, false, [](u32 i) { return i / 2 + i % 2 * 16; }));
    }
  }
  const auto near_one = [](const Variant&, size_t, State& state) {
    for (u32& scale : state.v[kScale]) scale = (scale & 0x807fffff) | (123 + random_word() % 8) << 23;
  };
  check_snippets({.data = data, .registers = State::kRegisters, .trials = 2, .prepare = near_one}, snippets);
}

SNIPPET_TEST("scaled conversions") {
  check_scaled({"f32", nullptr}, Setup::Data::floats);
  check_scaled({"f16", &kHalf}, Setup::Data::halves);
  check_scaled({"bf16", &kBfloat}, Setup::Data::floats);
}

}  // namespace
}  // namespace coxa::tests
