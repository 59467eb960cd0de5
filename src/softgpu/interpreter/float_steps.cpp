// The handlers of the float primitives.
#include "softgpu/interpreter/lane_loop.h"

namespace coxa::interpreter {

const Shapes* find_float_steps(Op op, Type on, Type result) {
  static const StepTable table = [] {
    StepTable all;
    for_each_float_primitive(all);
    return all;
  }();
  return table.find(op, on, result);
}

}  // namespace coxa::interpreter
