// Which bits of a lane-by-lane operation's result depend on the unset bits of its operands.
#pragma once

#include <array>
#include <cstdint>

#include "softgpu/isa/ir.h"

namespace coxa::check {

// A condition's bits are all alike.
struct Operand {
  uint64_t value = 0;
  uint64_t unset = 0;
};
using Operands = std::array<Operand, 3>;

struct Spread {
  uint64_t unset;
  bool only_moved;  // they are the operands' own bits, as a copy or a bit field's update would leave them
};

// Both take a primitive or a call. Any bit that the unset ones could change is named, and few others.
Spread spread(const isa::Node& node, const Operands& operands);
uint64_t evaluate(const isa::Node& node, uint64_t a, uint64_t b, uint64_t c);

}  // namespace coxa::check
