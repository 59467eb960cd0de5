#include "softgpu/isa/primitives.h"

namespace coxa::isa {

Evaluate integer_function(Op op, Type on, Type type) {
  const auto widened = [&](Type narrow) { return is_bitwise(op) && narrow == Type::b1 ? Type::u64 : narrow; };
  Evaluate found = nullptr;
  for_each_integer_primitive([&](Op candidate, auto function) {
    if (candidate == op && function.kOn == widened(on) && function.kType == widened(type)) found = function.on_bits;
  });
  return found;
}

}  // namespace coxa::isa
