#include "softgpu/jit/backend/values.h"

#include "softgpu/jit/backend/primitives.h"

namespace coxa::jit {

Values::Values(Builder& builder, const Plan& plan)
    : b_(builder),
      plan_(plan),
      routines_(builder),
      stack_(LLVMBuildAlloca(
          b_, LLVMArrayType2(b_.integer(8), plan.stack_bytes + 2 * kRowBytes + kGreatestStride * isa::kMaxLanes), "")),
      lds_(b_.load(b_.pointer(), context_field(offsetof(Context, lds)))) {
  LLVMSetAlignment(stack_, kRowAlignment);
}

Value Values::resource(ResourceAddress resource) {
  const Value table = context_field(offsetof(Context, tables) + sizeof(void*) * resource.table);
  return b_.binary(LLVMAdd, b_.load(b_.integer(64), table), resource.offset);
}

Value Values::uniform(Id id) {
  const Node& node = plan_.graph[id];
  LLVMTypeRef type = b_.type_of(node.type);
  switch (node.kind) {
    case Kind::constant:
    case Kind::undefined:
      return b_.constant(type, node.immediate);
    case Kind::opaque:
      return b_.opaque(b_.constant(type, node.immediate));
    case Kind::parameter:
      return b_.load(type, context_field(plan_.resources.parameter_at(node.immediate)));
    case Kind::argument:
      return b_.load(type, context_field(plan_.resources.argument_at(node.immediate)));
    case Kind::resource:
      return resource(ResourceAddress::of(node.immediate));
    case Kind::setting:
      return b_.resize(b_.load(b_.integer(32), context_field(node.immediate)), 64);
    default:
      const Slices* known = held(id);
      return known ? known->front() : b_.load(type, buffer(id));
  }
}

void Values::set_uniform(Id id, Value value) {
  known_[id] = {plan_.blocks[block_].region, {value}};
  if (plan_.stored[id]) b_.store(value, buffer(id));
}

const Slices* Values::held(Id id) const {
  const auto found = known_.find(id);
  return found != known_.end() && found->second.region == plan_.blocks[block_].region ? &found->second.slices : nullptr;
}

void Values::hold(Id id, Slices slices) {
  if (is_unrolled()) known_[id] = {plan_.blocks[block_].region, std::move(slices)};
}

Value Values::compute(const Node& node, const std::vector<Value>& operands) {
  if (node.kind == Kind::extend) return b_.resize(operands[0], 64, is_signed(node.on));
  if (node.kind == Kind::primitive) return emit_primitive(b_, node, operands);
  const auto routine = static_cast<isa::Routine>(node.immediate);
  const bool scales =
      routine == isa::routine::kLdexp.of(node.type) && b_.has_avx512() && Builder::lanes_of(operands[0]) != 0;
  return scales ? emit_ldexp(b_, operands[0], operands[1]) : routines_.emit(routine, operands);
}

Value Values::address(Storage storage) {
  if (storage.area == Storage::Area::none) return LLVMConstNull(b_.pointer());
  return b_.at(storage.area == Storage::Area::frame ? frame_ : stack_, storage.offset);
}

View Values::view(Id id) {
  return plan_.graph[id].kind == Kind::load ? views_.at(id) : view_of(buffer(id), plan_.graph[id].layout);
}

View Values::view_of(Value buffer, Layout layout) const {
  return {layout, buffer, b_.u64(layout.piece_stride()), b_.u64(layout.plane_stride())};
}

}  // namespace coxa::jit
