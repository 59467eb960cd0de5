// Every MFMA, sparse MFMA and WMMA instruction against a plain matrix product. The layouts are those that AMD's Matrix
// Instruction Calculator prints, from register and lane to element.
#include "snippet.h"

namespace coxa::tests {
namespace {

// C and D start at v0.
constexpr u32 kA = 32;
constexpr u32 kIndices = 36;
constexpr u32 kB = 40;

// Inputs are whole numbers up to this size, so that every sum is exact in every format.
constexpr int kLargest = 3;

struct Number {
  std::string_view name;
  u32 bits;
  u64 (*encode)(int);
};

template <int kExponentBits>
u64 encode_float8(int value) {
  const u32 size = std::abs(value);
  const u32 code = ((1 << (kExponentBits - 1)) + size / 2) << (7 - kExponentBits) | (size == 3) << (6 - kExponentBits);
  return value == 0 ? 0 : code | (value < 0) << 7;
}

u64 encode_float(int value) { return bit_cast<u32>(static_cast<float>(value)); }

constexpr Number kF64 = {"f64", 64, [](int value) { return bit_cast<u64>(static_cast<double>(value)); }};
constexpr Number kF32 = {"f32", 32, encode_float};
constexpr Number kXf32 = {"xf32", 32, encode_float};
constexpr Number kF16 = {"f16", 16, [](int value) -> u64 { return bit_cast<u16>(static_cast<Half>(value)); }};
constexpr Number kBf16 = {"bf16", 16, [](int value) { return encode_float(value) >> 16; }};
constexpr Number kFp8 = {"fp8", 8, encode_float8<4>};
constexpr Number kBf8 = {"bf8", 8, encode_float8<5>};
constexpr Number kI32 = {"i32", 32, [](int value) -> u64 { return static_cast<u32>(value); }};
constexpr Number kI8 = {"i8", 8, [](int value) -> u64 { return value & 255; }};
constexpr Number kIu8 = {"iu8", 8, kI8.encode};
constexpr Number kIu4 = {"iu4", 4, [](int value) -> u64 { return value & 15; }};

struct Product {
  enum Family : uint8_t { dense, sparse, wmma };

  unsigned variants;
  Family family;
  u32 size, depth, blocks;
  Number a, b, c;
  std::string name;
  std::string modifiers;

  // What the modifiers mean.
  u32 (*lane_of_a)(u32) = [](u32 lane) { return lane; };
  u32 (*lane_of_b)(u32) = [](u32 lane) { return lane; };
  u32 index_set = 0;
  u32 half = 0;  // of a register, where WMMA's 16-bit C and D lie
  int sign = 1;  // of A
  bool unsigned_b = false;
  bool constant_c = false;  // it is 1

  u32 share() const { return family == wmma ? depth : size * depth * blocks / 64; }
  u32 outputs(u32 lanes) const { return size * size * blocks / lanes; }
  u32 output_item(u32 index) const { return c.bits == 16 ? 2 * index + half : index; }
};

struct Element {
  u32 block, row, column;
};

// For A, `row` is i; for B it is j. `column` is k.
Element input_element(const Product& p, u32 lane, u32 item) {
  if (p.family == Product::wmma) return {0, lane % 16, item};
  return {lane / p.size % p.blocks, lane % p.size, p.share() * (lane / p.size / p.blocks) + item};
}

Element output_element(const Product& p, u32 lanes, u32 lane, u32 index) {
  if (p.family == Product::wmma || (p.c.bits == 64 && p.size == 16))
    return {0, lanes / 16 * index + lane / 16, lane % 16};
  if (p.c.bits == 64) return {lane / 4 % 4, lane / 16, lane % 4};
  if (p.size == 32) return {index / 16, 8 * (index / 4) % 32 + 4 * (lane / 32) + index % 4, lane % 32};
  if (p.size == 16) return {index / 4, 4 * (lane / 16) + index % 4, lane % 16};
  return {lane / 4, index, lane % 4};
}

u64 item_bits(const State& state, const Number& number, u32 first, u32 lane, u32 item) {
  const u32 word = first + item * number.bits / 32;
  if (number.bits == 64) return u64{state.v[word + 1][lane]} << 32 | state.v[word][lane];
  return bits_of(state.v[word][lane], item * number.bits % 32, number.bits);
}

int get(const State& state, const Number& number, u32 first, u32 lane, u32 item) {
  int value = -kLargest;
  while (number.encode(value) != item_bits(state, number, first, lane, item)) ++value;
  return value;
}

void put(State& state, const Number& number, u32 first, u32 lane, u32 item, int value) {
  const u64 change = (item_bits(state, number, first, lane, item) ^ number.encode(value)) << item * number.bits % 32;
  state.v[first + item * number.bits / 32][lane] ^= change;
  if (number.bits == 64) state.v[first + 2 * item + 1][lane] ^= change >> 32;
}

// WMMA wants each 16 lanes to repeat the inputs, and sparse indices must rise within each pair.
void prepare(const Product& p, const Variant& variant, State& state) {
  const auto random = [] { return static_cast<int>(random_word() % (2 * kLargest + 1)) - kLargest; };
  state.exec = ~u64{0};
  for (u32 lane = 0; lane < variant.lanes; ++lane) {
    for (u32 item = 0; item < p.share(); ++item) {
      const bool repeats = p.family == Product::wmma && lane >= 16;
      put(state, p.a, kA, lane, item, repeats ? get(state, p.a, kA, lane % 16, item) : random());
      put(state, p.b, kB, lane, item, repeats ? get(state, p.b, kB, lane % 16, item) : random());
    }
    for (u32 index = 0; index < p.outputs(variant.lanes); ++index)
      put(state, p.c, 0, lane, p.output_item(index), random());
    for (u32 pair = 0; p.family == Product::sparse && pair < 8; ++pair)
      state.v[kIndices][lane] = state.v[kIndices][lane] << 4 | std::array{4, 8, 12, 9, 13, 14}[random_word() % 6];
  }
}

void multiply(const Product& p, const Trial& t) {
  int a[2048] = {};
  int b[2048] = {};
  const auto at = [&](Element e) { return (e.block * p.size + e.row) * p.depth + e.column; };
  for (u32 lane = 0; lane < t.variant.lanes; ++lane) {
    for (u32 item = 0; item < p.share(); ++item) {
      b[at(input_element(p, lane, item))] =
          p.unsigned_b ? item_bits(t.before, p.b, kB, lane, item) : get(t.before, p.b, kB, p.lane_of_b(lane), item);
      u32 k = item;
      if (p.family == Product::sparse && item >= p.share() / 2) continue;
      if (p.family == Product::sparse)
        k = item / 2 * 4 + bits_of(t.before.v[kIndices][lane], p.index_set * p.share() + 2 * item, 2);
      a[at(input_element(p, lane, k))] = p.sign * get(t.before, p.a, kA, p.lane_of_a(lane), item);
    }
  }
  for (u32 lane = 0; lane < t.variant.lanes; ++lane) {
    for (u32 index = 0; index < p.outputs(t.variant.lanes); ++index) {
      const auto [block, i, j] = output_element(p, t.variant.lanes, lane, index);
      int sum = p.constant_c ? 1 : get(t.before, p.c, 0, lane, p.output_item(index));
      for (u32 k = 0; k < p.depth; ++k) sum += a[at({block, i, k})] * b[at({block, j, k})];
      put(t.after, p.c, 0, lane, p.output_item(index), sum);
    }
  }
}

std::string registers(u32 first, u32 bits) { return format("v[{}:{}]", first, first + bits / 32 - 1); }

std::string text_of(const Product& p) {
  const bool sparse = p.family == Product::sparse;
  const std::string d = registers(0, p.outputs(p.variants == kWave32 ? 32 : 64) * std::max(p.c.bits, 32u));
  const std::string c = sparse ? registers(kIndices, 32) : p.constant_c ? "1.0" : d;
  return format("{} {}, {}, {}, {} {}", p.name, d, registers(kA, p.share() * p.a.bits / (sparse ? 2 : 1)),
                registers(kB, p.share() * p.b.bits), c, p.modifiers);
}

void check_products(const std::vector<Product>& products) {
  std::vector<Snippet> snippets;
  for (const Product& p : products)
    snippets.push_back({p.variants, text_of(p), [&p](const Trial& t) { multiply(p, t); }});
  const auto prepare_one = [&](const Variant& variant, size_t index, State& state) {
    if (products[index].variants & variant.bit) prepare(products[index], variant, state);
  };
  check_snippets({.registers = State::kRegisters, .trials = 1, .prepare = prepare_one}, snippets);
}

Product mfma(unsigned variant, u32 size, u32 depth, u32 blocks, const Number& a, const Number& b, const char* tail = "",
             Product::Family family = Product::dense) {
  const Number c = a.bits == 64 ? kF64 : a.name == "i8" ? kI32 : kF32;
  std::string name = format("v_{0}_{1}_{2}x{2}x{3}", family == Product::dense ? "mfma" : "smfmac", c.name, size, depth);
  if (variant == kGfx942) name += blocks == 1 ? "_" : format("_{}b_", blocks);
  name += a.name.ends_with('8') && a.name != "i8" ? format("{}_{}", a.name, b.name) : format("{}{}", a.name, tail);
  return {variant, family, size, depth, blocks, a, b, c, name};
}

// The shapes in which each lane holds `share` inputs.
void add_shapes(std::vector<Product>& products, unsigned variant, const Number& number, u32 share,
                const char* tail = "") {
  for (const u32 size : {4, 16, 32}) products.push_back(mfma(variant, size, share, 64 / size, number, number, tail));
  const u32 whole_share = variant == kGfx942 && number.bits == 8 ? 8 : share;
  for (const u32 size : {16, 32})
    products.push_back(mfma(variant, size, whole_share * 64 / size, 1, number, number, tail));
}

SNIPPET_TEST("MFMA") {
  std::vector<Product> products;
  for (const unsigned variant : {kGfx90a, kGfx942}) {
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
    for (const Number& a : {kFp8, kBf8})
      for (const Number& b : {kFp8, kBf8}) products.push_back(mfma(kGfx942, size, 512 / size, 1, a, b));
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
  const auto add = [&](const Number& a, const Number& b) {
    for (const u32 size : {16, 32}) {
      Product product = mfma(kGfx942, size, 128 / a.bits * 64 / size, 1, a, b, "", Product::sparse);
      product.index_set = products.size() % (32 / product.share());
      product.modifiers = format("abid:{}", product.index_set);
      products.push_back(product);
    }
  };
  for (const Number& number : {kF16, kBf16, kI8}) add(number, number);
  for (const Number& a : {kFp8, kBf8})
    for (const Number& b : {kFp8, kBf8}) add(a, b);
  check_products(products);
}

SNIPPET_TEST("WMMA") {
  std::vector<Product> products;
  for (const unsigned variant : {kWave32, kRdnaWave64}) {
    const auto add = [&](const Number& c, const Number& input, const char* modifiers = "") -> Product& {
      const std::string name = format("v_wmma_{}_16x16x16_{}", c.name, input.name);
      return products.emplace_back(Product{variant, Product::wmma, 16, 16, 1, input, input, c, name, modifiers});
    };
    add(kF32, kF16);
    add(kF32, kF16).constant_c = true;
    add(kF32, kBf16, "neg_lo:[1,0,0] neg_hi:[1,0,0]").sign = -1;
    add(kF16, kF16);
    add(kBf16, kBf16, "op_sel:[0,0,1]").half = 1;
    add(kI32, kIu8, "neg_lo:[1,1,0]");
    add(kI32, kIu8, "neg_lo:[1,0,0]").unsigned_b = true;
    add(kI32, kIu4, "neg_lo:[1,0,0] clamp").unsigned_b = true;
  }
  check_products(products);
}

}  // namespace
}  // namespace coxa::tests
