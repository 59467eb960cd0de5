// Runs a few lines of assembly on waves with random registers, memory and EXEC masks, and compares everything that they
// leave with a model on the host.
//
// A snippet may use v0 to v47, s0 to s7, VCC, EXEC, SCC and M0, which are all compared, and a0 to a47, v48 to v59 and
// s24 to s31, which are not. s[16:17] points to `memory`, and v60 holds four times the lane's number. In its text ';'
// ends a line, and VCC, EXEC, MASK (from s0), SPARE (from s30) and _bW take the size of the wave. ZERO is a buffer's
// scalar offset of none, and RETURN the flag that asks an atomic for the old value.
#pragma once

#include <array>
#include <bit>
#include <catch2/internal/catch_test_registry.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/text.h"
#include "variants.h"

// TEST_CASE, for files that only call check_snippets(). Catch2's assertions would double their time to compile.
#define SNIPPET_TEST(name) INTERNAL_CATCH_TESTCASE(name, "[snippets]")

namespace coxa::tests {

using Half = _Float16;
using u16 = uint16_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;
using std::bit_cast;

// A register and the one after it, seen as each type.
struct Operand {
  explicit Operand(u64 bits);

  u64 q;
  i64 l;
  double d;
  u32 u, u1;
  i32 i;
  float f, f1;
  u32 lo, hi;    // unsigned halves of `u`
  i32 slo, shi;  // signed ones
  float h, hh;   // float ones
};

// What a lane, or the scalar unit, must leave in register 0, and in register 1 if it is wide. Any NaN matches any
// other. Of a Half or a u16, only the lower half of the register counts.
struct Result {
  enum class Kind : uint8_t { bits, halves, floats, real };

  Result(u32 value) : bits(value) {}
  Result(i32 value) : bits(static_cast<u32>(value)) {}
  Result(u16 value) : bits(value), width(16) {}
  Result(u64 value) : bits(value), width(64) {}
  Result(i64 value) : bits(value), width(64) {}
  Result(Half value) : bits(bit_cast<u16>(value)), width(16), kind(Kind::halves) {}
  Result(Half low, Half high) : bits(bit_cast<u16>(low) | u32{bit_cast<u16>(high)} << 16), kind(Kind::halves) {}
  Result(float value) : bits(bit_cast<u32>(value)), kind(Kind::floats) {}
  Result(float low, float high)
      : bits(bit_cast<u32>(low) | u64{bit_cast<u32>(high)} << 32), width(64), kind(Kind::floats) {}
  Result(double value) : bits(bit_cast<u64>(value)), width(64), kind(Kind::real) {}
  Result(bool holds) : width(0), flag(holds) {}

  // Also the lane's bit of VCC, or SCC.
  Result with_flag(bool holds) const;
  // The float may be off by this many units in the last place.
  Result within(u32 units) const;
  // The bits, or those that were found where they are as good.
  u64 settled(u64 found) const;

  u64 bits = 0;
  u32 width = 32;
  Kind kind = Kind::bits;
  int flag = -1;
  u32 slack = 0;
};

struct State {
  static constexpr u32 kRegisters = 48;
  static constexpr u32 kMemoryBytes = 2048;

  std::array<u32, 8> s;
  u64 vcc, exec;
  u32 scc, m0;
  std::array<u32, 50> padding;
  std::array<std::array<u32, 64>, kRegisters> v;
  std::array<uint8_t, kMemoryBytes> memory;
};

// A wave as a model sees it. The model changes `after`, which starts as a copy of `before`.
struct Trial {
  const Variant& variant;
  const State& before;
  State& after;
  const State& found;

  bool active(u32 lane) const { return lane < variant.lanes && (before.exec >> lane & 1) != 0; }
  void for_active_lanes(const std::function<void(u32 lane)>& visit) const;
  Operand vector(u32 first, u32 lane) const;
  Operand scalar(u32 first) const;
  void set_vector(u32 first, u32 lane, const Result& result) const;
};

using Model = std::function<void(const Trial&)>;

// Of registers 0, 2, 4 and 6, and of the lane's bit of VCC or of SCC.
using Formula =
    std::function<Result(const Operand& d, const Operand& a, const Operand& b, const Operand& c, bool flag)>;

Model vector_model(const Formula& formula);
Model scalar_model(const Formula& formula);

#define COXA_FORMULA(...)                                                                                      \
  [=]([[maybe_unused]] const Operand& d, [[maybe_unused]] const Operand& a, [[maybe_unused]] const Operand& b, \
      [[maybe_unused]] const Operand& c, [[maybe_unused]] bool flag) { return Result(__VA_ARGS__); }
#define VECTOR(...) vector_model(COXA_FORMULA(__VA_ARGS__))
#define SCALAR(...) scalar_model(COXA_FORMULA(__VA_ARGS__))

struct Snippet {
  unsigned variants;
  std::string text;
  Model model;
};

struct Setup {
  // What registers and memory are filled with: a mixture of ordinary values and the type's special ones.
  enum class Data : uint8_t { integers, halves, floats, doubles } data = Data::integers;
  u32 registers = 8;
  u32 trials = 12;
  bool memory_is_lds = false;  // `memory` is copied to the start of LDS, and back
  u32 lds_bytes = State::kMemoryBytes;
  std::function<void(const Variant&, size_t snippet, State&)> prepare;
};

void check_snippets(const Setup& setup, const std::vector<Snippet>& snippets);

// From a fixed seed.
u32 random_word();
u64 random_value(Setup::Data data);

// The nearest value to `value` in [least, most].
i64 held(i64 value, i64 least, i64 most);

// `width` bits from bit `first` up.
u32 bits_of(u64 value, u32 first, u32 width);
i32 signed_bits_of(u64 value, u32 first, u32 width);
u32 join_halves(i64 low, i64 high);

}  // namespace coxa::tests
