// The functions of floats that kernels on a card use, run on the host, where they round alike.
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "softgpu/nvidia/ptx/device/transcendentals.h"

namespace {

using coxa::isa::from_bits;
using coxa::isa::to_bits;

// Over a spread of all normal floats, against the rounded result of the host's doubles.
template <class Function, class Reference>
int64_t worst_ulps(Function function, Reference reference) {
  constexpr uint32_t kStep = 997;
  int64_t worst = 0;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += kStep) {
    const auto x = from_bits<float>(bits), found = function(x), expected = static_cast<float>(reference(double{x}));
    if (std::fpclassify(x) == FP_SUBNORMAL || (std::isnan(found) && std::isnan(expected))) continue;
    worst = std::max(worst, std::abs(int64_t{to_bits(found)} - int64_t{to_bits(expected)}));
  }
  return worst;
}

TEST_CASE("exp2 on a card is within an ulp") {
  CHECK(worst_ulps(coxa::ptx::exp2_in_floats, [](double x) { return std::exp2(x); }) <= 1);
  CHECK(coxa::ptx::exp2_in_floats(-INFINITY) == 0);
  CHECK(coxa::ptx::exp2_in_floats(10) == 1024);
}

TEST_CASE("log2 on a card is within an ulp") {
  CHECK(worst_ulps(coxa::ptx::log2_in_floats, [](double x) { return std::log2(x); }) <= 1);
  CHECK(coxa::ptx::log2_in_floats(0) == -INFINITY);
  CHECK(coxa::ptx::log2_in_floats(INFINITY) == INFINITY);
  CHECK(coxa::ptx::log2_in_floats(1024) == 10);
}

}  // namespace
