#include "softgpu/isa/definitions/addresses.h"

namespace coxa::isa {
namespace {

using enum Element;
using Kind = Access::Kind;
using V = Value;

Value operand_or_zero(Context& c, uint16_t code, Element e = u32) {
  return code == kNoOperand ? c.m.constant(widened_type(e), 0) : c.operand(code, e);
}

Address scalar_address(Context& c) {
  const MemoryFields& fields = c.in.memory;
  const V offset = operand_or_zero(c, fields.scalar_offset);
  if (c.in.name().starts_with("s_buffer")) return {Space::buffer, offset + fields.offset, 0, {}, fields.base};
  return {Space::global, {}, c.operand(fields.base, u64) + (offset.to(Type::u64) + fields.offset)};
}

}  // namespace

Address address_of(Context& c) {
  const MemoryFields& fields = c.in.memory;
  if (fields.gds) c.reject("uses the global data share, which is not modelled");
  const bool by_lane = c.in.name().find("addtid") != std::string_view::npos;
  const auto offset = [&](Element e) { return by_lane ? c.m.lane_id() << 2 : operand_or_zero(c, fields.address, e); };
  switch (c.in.encoding()) {
    case Encoding::smem:
      return scalar_address(c);
    case Encoding::ds:
      return {Space::shared, offset(u32), by_lane ? (c.m.scalar(kM0) & 0xffff) + fields.offset : V(fields.offset)};
    case Encoding::flat:
      return {Space::flat, offset(u64), fields.offset};
    case Encoding::global:
      return {Space::global, offset(fields.base == kNoOperand ? u64 : u32),
              operand_or_zero(c, fields.base, u64) + fields.offset};
    case Encoding::scratch:
      return {Space::scratch, offset(u32), operand_or_zero(c, fields.base) + fields.offset};
    default:
      return {Space::buffer, offset(u32) + fields.offset, c.operand(fields.scalar_offset),
              fields.index == kNoOperand ? V() : c.operand(fields.index), fields.base};
  }
}

void transfer(Context& c, const Address& address, Access access) {
  access.space = address.space;
  access.descriptor = address.descriptor;
  access.coherent = c.in.memory.coherent;
  access.system_scope = c.in.memory.system_scope && access.kind == Kind::atomic;
  c.m.access(access, address.offset, address.base, address.index);
}

void load(Context& c, const Address& address, uint8_t bytes, uint16_t result) {
  transfer(c, address, {.kind = Kind::load, .bytes = bytes, .result = result});
}

void store(Context& c, const Address& address, uint8_t bytes, uint16_t data) {
  transfer(c, address, {.kind = Kind::store, .bytes = bytes, .data = data});
}

}  // namespace coxa::isa
