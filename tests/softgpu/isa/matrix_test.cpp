// Every MFMA and WMMA instruction, dense and sparse, against a plain matrix product. The layouts, from register and
// lane to element, are those that AMD's Matrix Instruction Calculator prints; and for gfx950, those of AMD's emulator.
#include "snippet.h"

namespace coxa::tests {
namespace {

// C and D start at v0.
constexpr u32 kA = 32;
constexpr u32 kIndices = 36;
constexpr u32 kScales = 30;  // and the next
constexpr u32 kB = 40;

// Inputs are whole numbers up to this size, so that every sum is exact in every format.
constexpr int kLargest = 3;

struct Number {
  std::string_view name;
  u32 bits;
  u64 (*encode)(int);
};

template <int kWidth, int kFractionBits, int kBias>
u64 encode_small(int value) {
  const u32 size = std::abs(value);
  const u32 code = (kBias + size / 2) << kFractionBits | (size == 3) << (kFractionBits - 1);
  return value == 0 ? 0 : code | (value < 0) << (kWidth - 1);
}

u64 encode_float(int value) { return bit_cast<u32>(static_cast<float>(value)); }

constexpr Number kF64 = {"f64", 64, [](int value) { return bit_cast<u64>(static_cast<double>(value)); }};
constexpr Number kF32 = {"f32", 32, encode_float};
constexpr Number kXf32 = {"xf32", 32, encode_float};
constexpr Number kF16 = {"f16", 16, [](int value) -> u64 { return bit_cast<u16>(static_cast<Half>(value)); }};
constexpr Number kBf16 = {"bf16", 16, [](int value) { return encode_float(value) >> 16; }};
constexpr Number kFnuzFp8 = {"fp8", 8, encode_small<8, 3, 8>};
constexpr Number kFnuzBf8 = {"bf8", 8, encode_small<8, 2, 16>};
constexpr Number kFp8 = {"fp8", 8, encode_small<8, 3, 7>};
constexpr Number kBf8 = {"bf8", 8, encode_small<8, 2, 15>};
constexpr Number kFp6 = {"fp6", 6, encode_small<6, 3, 1>};
constexpr Number kBf6 = {"bf6", 6, encode_small<6, 2, 3>};
constexpr Number kFp4 = {"fp4", 4, encode_small<4, 1, 1>};
constexpr Number kI32 = {"i32", 32, [](int value) -> u64 { return static_cast<u32>(value); }};
constexpr Number kI8 = {"i8", 8, [](int value) -> u64 { return value & 255; }};
constexpr Number kIu8 = {"iu8", 8, kI8.encode};
constexpr Number kIu4 = {"iu4", 4, [](int value) -> u64 { return value & 15; }};

struct Product {
  enum Density : uint8_t { dense, sparse };

  unsigned variant;
  Density density;
  u32 size, depth, blocks;
  Number a, b, c;
  std::string name;
  std::string modifiers;

  // What the modifiers mean.
  u32 (*lane_of_a)(u32) = [](u32 lane) { return lane; };
  u32 (*lane_of_b)(u32) = [](u32 lane) { return lane; };
  u32 index_set = 0;
  u32 half = 0;  // of a register, where gfx11's 16-bit C and D lie
  int sign = 1;  // of A
  bool unsigned_b = false;
  bool constant_c = false;  // it is 1
  bool scaled = false;      // by byte 1 of the first register of scales, and byte 2 of the second

  u32 lanes() const { return variant & kWave32 ? 32 : 64; }
  u32 kept_bits(bool of_a) const { return of_a ? a.bits >> density : b.bits; }

  // The lanes that hold a matrix, without those that repeat it. gfx12 gives none less than a register.
  u32 holders(bool of_a) const {
    return variant & kGfx11 ? 16 : variant & kGfx12 ? std::min(lanes(), size * depth * kept_bits(of_a) / 32) : 64;
  }
  u32 share(bool of_a) const { return size * depth * blocks / holders(of_a); }
  u32 outputs() const { return size * size * blocks / lanes(); }
  u32 output_item(u32 index) const { return c.bits == 16 && variant & kGfx11 ? 2 * index + half : index; }
};

struct Element {
  u32 block, row, column;
};

// Which k an item has, counting those that a sparse A leaves out.
u32 depth_of(const Product& p, bool of_a, u32 lane, u32 item) {
  const u32 share = p.share(of_a), place = lane / p.size / p.blocks;
  if (p.variant & kGfx12 && p.a.bits == 16 && p.lanes() == 32)
    return item / (share / 2) * share + place * share / 2 + item % (share / 2);
  if (p.variant & kGfx12 && p.a.bits != 16 && p.holders(of_a) == 64) return (place % 2 * 2 + place / 2) * share + item;
  if (p.variant & kGfx950 && share * p.kept_bits(of_a) == 256)
    return item / (share / 2) * p.depth / 2 + place * share / 2 + item % (share / 2);
  return place * share + item;
}

// For A, `row` is i; for B it is j. `column` is k.
Element input_element(const Product& p, bool of_a, u32 lane, u32 item) {
  return {lane / p.size % p.blocks, lane % p.size, depth_of(p, of_a, lane, item)};
}

Element output_element(const Product& p, u32 lanes, u32 lane, u32 index) {
  if (p.variant & kGfx12) return {0, lane / 16 % 2 * 8 + lane / 32 * 4 + index, lane % 16};
  if (p.variant & kGfx11 || (p.c.bits == 64 && p.size == 16)) return {0, lanes / 16 * index + lane / 16, lane % 16};
  if (p.c.bits == 64) return {lane / 4 % 4, lane / 16, lane % 4};
  if (p.size == 32) return {index / 16, 8 * (index / 4) % 32 + 4 * (lane / 32) + index % 4, lane % 32};
  if (p.size == 16) return {index / 4, 4 * (lane / 16) + index % 4, lane % 16};
  return {lane / 4, index, lane % 4};
}

u64 item_bits(const State& state, const Number& number, u32 first, u32 lane, u32 item) {
  const u32 word = first + item * number.bits / 32;
  const u64 pair = u64{state.v[(word + 1) % State::kRegisters][lane]} << 32 | state.v[word][lane];
  return number.bits == 64 ? pair : bits_of(pair, item * number.bits % 32, number.bits);
}

int get(const State& state, const Number& number, u32 first, u32 lane, u32 item) {
  int value = -kLargest;
  while (number.encode(value) != item_bits(state, number, first, lane, item)) ++value;
  return value;
}

void put(State& state, const Number& number, u32 first, u32 lane, u32 item, int value) {
  const u64 change = (item_bits(state, number, first, lane, item) ^ number.encode(value)) << item * number.bits % 32;
  state.v[first + item * number.bits / 32][lane] ^= change;
  if (change >> 32 != 0) state.v[first + item * number.bits / 32 + 1][lane] ^= change >> 32;
}

// gfx11 wants each 16 lanes to repeat the inputs, and sparse indices must rise within each pair.
void prepare(const Product& p, State& state) {
  const auto random = [] { return static_cast<int>(random_word() % (2 * kLargest + 1)) - kLargest; };
  state.exec = ~u64{0};
  for (u32 lane = 0; lane < p.lanes(); ++lane) {
    const bool repeats = p.variant & kGfx11 && lane >= 16;
    for (u32 item = 0; item < p.share(true) >> p.density; ++item)
      put(state, p.a, kA, lane, item, repeats ? get(state, p.a, kA, lane % 16, item) : random());
    for (u32 item = 0; item < p.share(false); ++item)
      put(state, p.b, kB, lane, item, repeats ? get(state, p.b, kB, lane % 16, item) : random());
    for (u32 index = 0; index < p.outputs(); ++index) put(state, p.c, 0, lane, p.output_item(index), random());
    for (u32 pair = 0; p.density == Product::sparse && pair < 8; ++pair)
      state.v[kIndices][lane] = state.v[kIndices][lane] << 4 | std::array{4, 8, 12, 9, 13, 14}[random_word() % 6];
    for (u32 side = 0; p.scaled && side < 2; ++side)
      state.v[kScales + side][lane] = (random_word() & 0x03030303) + 0x7f7f7f7f;
  }
}

void multiply(const Product& p, const Trial& t) {
  int a[2048] = {};
  int b[2048] = {};
  const auto at = [&](Element e) { return (e.block * p.size + e.row) * p.depth + e.column; };
  for (u32 lane = 0; lane < p.lanes(); ++lane) {
    for (u32 item = 0; lane < p.holders(false) && item < p.share(false); ++item) {
      b[at(input_element(p, false, lane, item))] =
          p.unsigned_b ? item_bits(t.before, p.b, kB, lane, item) : get(t.before, p.b, kB, p.lane_of_b(lane), item);
    }
    for (u32 item = 0; lane < p.holders(true) && item < p.share(true) >> p.density; ++item) {
      u32 k = item;
      if (p.density == Product::sparse)
        k = item / 2 * 4 + bits_of(t.before.v[kIndices][lane], p.index_set * p.share(true) + 2 * item, 2);
      a[at(input_element(p, true, lane, k))] = p.sign * get(t.before, p.a, kA, p.lane_of_a(lane), item);
    }
  }
  const auto scale = [&](u32 side, u32 row, u32 k) {
    return p.scaled ? 1 << (bits_of(t.before.v[kScales + side][k / 32 * p.size + row], 8 + 8 * side, 8) - 127) : 1;
  };
  for (u32 lane = 0; lane < p.lanes(); ++lane) {
    for (u32 index = 0; index < p.outputs(); ++index) {
      const auto [block, i, j] = output_element(p, p.lanes(), lane, index);
      int sum = p.constant_c ? 1 : get(t.before, p.c, 0, lane, p.output_item(index));
      for (u32 k = 0; k < p.depth; ++k)
        sum += a[at({block, i, k})] * scale(0, i, k) * b[at({block, j, k})] * scale(1, j, k);
      put(t.after, p.c, 0, lane, p.output_item(index), sum);
    }
  }
}

std::string registers(u32 first, u32 bits) { return format("v[{}:{}]", first, first + bits / 32 - 1); }

std::string text_of(const Product& p) {
  const std::string d = registers(0, p.outputs() * (p.variant & kGfx11 ? 32 : p.c.bits));
  const std::string c = p.density == Product::sparse ? registers(kIndices, 32) : p.constant_c ? "1.0" : d;
  return format("{} {}, {}, {}, {} {}", p.name, d, registers(kA, p.share(true) * p.kept_bits(true)),
                registers(kB, p.share(false) * p.b.bits), c, p.modifiers);
}

void check_products(const std::vector<Product>& products) {
  std::vector<Snippet> snippets;
  for (const Product& p : products)
    snippets.push_back({p.variant, text_of(p), [&p](const Trial& t) { multiply(p, t); }});
  const auto prepare_one = [&](const Variant& variant, size_t index, State& state) {
    if (products[index].variant == variant.bit) prepare(products[index], state);
  };
  check_snippets({.registers = State::kRegisters, .trials = 1, .prepare = prepare_one}, snippets);
}

Product mfma(unsigned variant, u32 size, u32 depth, u32 blocks, const Number& a, const Number& b, const char* tail = "",
             Product::Density density = Product::dense) {
  const Number c = a.bits == 64 ? kF64 : a.name == "i8" ? kI32 : kF32;
  std::string name =
      format("v_{0}_{1}_{2}x{2}x{3}", density == Product::dense ? "mfma" : "smfmac", c.name, size, depth);
  if (variant & kFromGfx942) name += blocks == 1 ? "_" : format("_{}b_", blocks);
  name += a.name.ends_with('8') && a.name != "i8" ? format("{}_{}", a.name, b.name) : format("{}{}", a.name, tail);
  return {variant, density, size, depth, blocks, a, b, c, name};
}

// The shapes in which each lane holds `share` inputs.
void add_shapes(std::vector<Product>& products, unsigned variant, const Number& number, u32 share,
                const char* tail = "") {
  for (const u32 size : {4, 16, 32}) products.push_back(mfma(variant, size, share, 64 / size, number, number, tail));
  const u32 whole_share = variant & kFromGfx942 && number.bits == 8 ? 8 : share;
  for (const u32 size : {16, 32})
    products.push_back(mfma(variant, size, whole_share * 64 / size, 1, number, number, tail));
}

std::vector<std::pair<Number, Number>> float8_pairs(unsigned variant) {
  const Number &fp8 = variant == kGfx942 ? kFnuzFp8 : kFp8, &bf8 = variant == kGfx942 ? kFnuzBf8 : kBf8;
  return {{fp8, fp8}, {fp8, bf8}, {bf8, fp8}, {bf8, bf8}};
}

SNIPPET_TEST("MFMA") {
  std::vector<Product> products;
  for (const unsigned variant : {kGfx90a, kGfx942, kGfx950}) {
    add_shapes(products, variant, kF32, 1);
    add_shapes(products, variant, kF16, 4);
    add_shapes(products, variant, kI8, 4);
    add_shapes(products, variant, kBf16, 4, variant == kGfx90a ? "_1k" : "");
    products.push_back(mfma(variant, 16, 4, 1, kF64, kF64));
    products.push_back(mfma(variant, 4, 4, 4, kF64, kF64));
  }
  add_shapes(products, kGfx90a, kBf16, 2);
  for (const u32 size : {16, 32}) {
    products.push_back(mfma(kGfx942, size, 128 / size, 1, kXf32, kXf32));
    for (const unsigned variant : {kGfx942, kGfx950})
      for (const auto& [a, b] : float8_pairs(variant)) products.push_back(mfma(variant, size, 512 / size, 1, a, b));
    for (const Number& number : {kF16, kBf16, kI8})
      products.push_back(mfma(kGfx950, size, 128 / number.bits * 64 / size, 1, number, number));
  }
  check_products(products);
}

SNIPPET_TEST("MFMA of mixed formats, with and without scales") {
  constexpr Number kFormats[] = {kFp8, kBf8, kFp6, kBf6, kFp4};
  std::vector<Product> products;
  for (u32 a = 0; a < std::size(kFormats); ++a) {
    for (u32 b = 0; b < std::size(kFormats); ++b) {
      for (const bool scaled : {false, true}) {
        const u32 size = (a + b + scaled) % 2 ? 16 : 32;
        Product& p = products.emplace_back(mfma(kGfx950, size, 2048 / size, 1, kFormats[a], kFormats[b]));
        p.name = format("v_mfma{0}_f32_{1}x{1}x{2}_f8f6f4", scaled ? "_scale" : "", size, p.depth);
        p.modifiers = format("{} cbsz:{} blgp:{}", scaled ? ", v30, v31 op_sel:[1,0,0] op_sel_hi:[0,1,0]" : "", a, b);
        p.scaled = scaled;
      }
    }
  }
  check_products(products);
}

SNIPPET_TEST("MFMA's broadcasts, negation and constant addend") {
  std::vector<Product> products;
  const auto add = [&](const Number& number, const char* modifiers) -> Product& {
    products.push_back(mfma(kGfx942, 16, 4, number.bits == 64 ? 1 : 4, number, number));
    products.back().modifiers = modifiers;
    return products.back();
  };
  add(kF16, "cbsz:1 abid:1").lane_of_a = [](u32 lane) { return lane | 16; };
  add(kF16, "cbsz:2 abid:2").lane_of_a = [](u32 lane) { return 32 + lane % 16; };
  add(kF16, "blgp:1").lane_of_b = [](u32 lane) { return lane % 32; };
  add(kF16, "blgp:2").lane_of_b = [](u32 lane) { return lane | 32; };
  add(kF16, "blgp:3").lane_of_b = [](u32 lane) { return (lane + 16) % 64; };
  add(kF16, "blgp:6").lane_of_b = [](u32 lane) { return 32 + lane % 16; };
  add(kF16, "").constant_c = true;
  add(kF64, "").constant_c = true;
  add(kF64, "neg:[1,0,0]").sign = -1;
  check_products(products);
}

SNIPPET_TEST("sparse MFMA") {
  std::vector<Product> products;
  for (const auto& [variant, lane_bits] : {std::pair(kGfx942, 128), {kGfx950, 128}, {kGfx950, 256}}) {
    std::vector<std::pair<Number, Number>> pairs = float8_pairs(variant);
    pairs.insert(pairs.end(), {{kF16, kF16}, {kBf16, kBf16}, {kI8, kI8}});
    for (const auto& [a, b] : pairs) {
      for (const u32 size : {16, 32}) {
        Product product = mfma(variant, size, lane_bits / a.bits * 64 / size, 1, a, b, "", Product::sparse);
        product.index_set = products.size() % (32 / product.share(true));
        product.modifiers = format("abid:{}", product.index_set);
        products.push_back(product);
      }
    }
  }
  check_products(products);
}

Product wmma(unsigned variant, u32 depth, const Number& c, const Number& a, const Number& b,
             const std::string& modifiers, Product::Density density = Product::dense) {
  const std::string name = format("v_{}_{}_16x16x{}_{}{}", density == Product::dense ? "wmma" : "swmmac", c.name, depth,
                                  a.name, a.name.ends_with('8') && c.name == "f32" ? format("_{}", b.name) : "");
  return {variant, density, 16, depth, 1, a, b, c, name, modifiers};
}

SNIPPET_TEST("WMMA") {
  std::vector<Product> products;
  for (const Variant& variant : kVariants) {
    if ((variant.bit & kRdna) == 0) continue;
    const auto add = [&](const Number& c, const Number& input, const char* modifiers = "") -> Product& {
      return products.emplace_back(wmma(variant.bit, 16, c, input, input, modifiers));
    };
    add(kF32, kF16);
    add(kF32, kF16).constant_c = true;
    add(kF32, kBf16, "neg_lo:[1,0,0] neg_hi:[1,0,0]").sign = -1;
    add(kF16, kF16);
    add(kBf16, kBf16, variant.bit & kGfx11 ? "op_sel:[0,0,1]" : "").half = 1;
    add(kI32, kIu8, "neg_lo:[1,1,0]");
    add(kI32, kIu8, "neg_lo:[1,0,0]").unsigned_b = true;
    add(kI32, kIu4, "neg_lo:[1,0,0] clamp").unsigned_b = true;
    if (variant.bit & kGfx11) continue;
    add(kF16, kF16).constant_c = true;
    products.push_back(wmma(variant.bit, 32, kI32, kIu4, kIu4, "neg_lo:[1,1,0]"));
    for (const auto& [a, b] : float8_pairs(variant.bit)) products.push_back(wmma(variant.bit, 16, kF32, a, b, ""));
  }
  check_products(products);
}

SNIPPET_TEST("sparse WMMA") {
  std::vector<Product> products;
  for (const unsigned variant : {kGfx12 & kWave32, kGfx12 & kRdnaWave64}) {
    const auto add = [&](u32 depth, const Number& c, const Number& a, const Number& b) {
      Product& p = products.emplace_back(wmma(variant, depth, c, a, b, "", Product::sparse));
      p.index_set = products.size() % (32 / p.share(true));
      p.modifiers = format("{} {}", p.index_set ? format("index_key:{}", p.index_set) : "",
                           c.name == "i32" ? "neg_lo:[1,1,0]" : "");
    };
    for (const Number& number : {kF16, kBf16}) {
      add(32, kF32, number, number);
      add(32, number, number, number);
    }
    for (const auto& [a, b] : float8_pairs(variant)) add(32, kF32, a, b);
    add(32, kI32, kIu8, kIu8);
    add(32, kI32, kIu4, kIu4);
    add(64, kI32, kIu4, kIu4);
  }
  check_products(products);
}

}  // namespace
}  // namespace coxa::tests
