// The handlers of the integer primitives.
#include "softgpu/interpreter/lane_loop.h"

namespace coxa::isa {

const Shapes* find_integer_steps(Op op, Type on, Type result) {
  static const StepTable table = [] {
    StepTable all;
    for_each_integer_primitive(all);
    return all;
  }();
  return table.find(op, on, result);
}

}  // namespace coxa::isa
