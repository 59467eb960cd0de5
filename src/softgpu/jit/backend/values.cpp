#include "softgpu/jit/backend/values.h"

namespace coxa::jit {

Values::Values(Builder& builder, const Plan& plan)
    : b_(builder),
      plan_(plan),
      stack_(LLVMBuildAlloca(b_, LLVMArrayType2(b_.integer(8), plan.stack_bytes + 2 * kRowBytes), "")),
      parameters_(b_.load(b_.pointer(), context_field(offsetof(Context, parameters)))) {
  LLVMSetAlignment(stack_, kRowAlignment);
}

Value Values::uniform(Id id) {
  const Node& node = plan_.graph[id];
  LLVMTypeRef type = b_.type_of(node.type);
  if (node.kind == Kind::constant || node.kind == Kind::undefined) return b_.constant(type, node.immediate);
  if (node.kind == Kind::parameter) return b_.load(type, b_.at(parameters_, 8 * node.immediate));
  if (node.kind == Kind::lds_bytes)
    return b_.resize(b_.load(b_.integer(32), context_field(offsetof(Context, lds_bytes))), 64);
  const auto found = in_block_.find(id);
  return found != in_block_.end() ? found->second : b_.load(type, buffer(id));
}

void Values::set_uniform(Id id, Value value) {
  in_block_[id] = value;
  if (plan_.storage[id].area != Storage::Area::none) b_.store(value, buffer(id));
}

Value Values::address(Storage storage) {
  if (storage.area == Storage::Area::none) return LLVMConstNull(b_.pointer());
  return b_.at(storage.area == Storage::Area::frame ? LLVMGetParam(b_.function(), 1) : stack_, storage.offset);
}

View Values::view(Id id) { return plan_.graph[id].kind == Kind::load ? views_.at(id) : view_of_buffer(id); }

View Values::view_of_buffer(Id id) {
  const Layout layout = plan_.graph[id].layout;
  return {buffer(id), b_.u64(layout.piece_stride()), b_.u64(layout.word_stride())};
}

}  // namespace coxa::jit
