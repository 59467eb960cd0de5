// The handlers that call a workgroup's observer.
#include "softgpu/cpu/observer.h"
#include "softgpu/interpreter/step.h"

namespace coxa::interpreter::steps {

uint64_t observe_nodes(Frame& frame, const Step* step) {
  WorkgroupObserver& observer = *frame.wave.group->observer;
  if (observer.followed_waves >> frame.wave.index & 1) [[unlikely]]
    observer.before_nodes(frame.wave, *static_cast<const Block*>(step->detail), step->constant[0]);
  COXA_NEXT_STEP;
}

uint64_t leap_if_followed(Frame& frame, const Step* step) {
  if (frame.wave.group->observer->followed_waves >> frame.wave.index & 1) [[unlikely]]
    step += step->constant[0] - 1;
  COXA_NEXT_STEP;
}

uint64_t observe_fence(Frame& frame, const Step* step) {
  frame.wave.group->observer->fence(frame.wave, static_cast<Fence>(step->constant[0]));
  COXA_NEXT_STEP;
}

uint64_t observe_access(Frame& frame, const Step* step) {
  const Block& block = *static_cast<const Block*>(step->detail);
  const Node& node = block.nodes[step->out];
  const Access& access = block.accesses[node.immediate];
  Addresses addresses = {.base = uniform_operand<uint64_t>(frame, step, 1)};
  if (node.args[0] != kNoNode) addresses.low = lanes_at(frame, step->in[0]);
  if (addresses.low && is_wide(block.nodes[node.args[0]].type)) addresses.high = addresses.low + kMaxLanes;
  if (node.args[2] != kNoNode) addresses.index = lanes_at(frame, step->in[2]);

  WorkgroupObserver& observer = *frame.wave.group->observer;
  observer.before_access(frame.wave, access, addresses);
  access.kind == Access::Kind::scalar_load ? load_scalars(frame.wave, access, addresses.base)
                                           : access_memory(frame.wave, access, addresses);
  observer.after_access(frame.wave, access);
  COXA_NEXT_STEP;
}

uint64_t observe_exit(Frame& frame, const Step* step) {
  const auto value = uniform_operand<uint64_t>(frame, step, 0);
  frame.wave.group->observer->leave_block(frame.wave, static_cast<const Block*>(step->detail)->exit, value);
  return value;
}

}  // namespace coxa::interpreter::steps
