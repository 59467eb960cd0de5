// Records operations as nodes, leaving out those whose result is already known.
#include "softgpu/isa/builder.h"

#include <algorithm>

#include "base/bits.h"
#include "softgpu/isa/primitives.h"

namespace coxa::isa {
namespace {

// The type that a node works on when its operands have `type`.
Type canonical(Op op, Type type) {
  if (is_bitwise(op) || op == Op::select) return bits_type(type);
  const bool sign_matters = op == Op::mul_high || op == Op::min || op == Op::max || op == Op::shift_right ||
                            op == Op::less || op == Op::less_equal || op == Op::convert;
  return is_signed(type) && !sign_matters ? bits_type(type) : type;
}

}  // namespace

Value Builder::constant(Type type, uint64_t bits) {
  Value value(bits & all_ones(type));
  value.builder_ = this;
  value.type_ = type;
  return value;
}

std::optional<uint64_t> Builder::known(Value value) {
  return value.constant_ ? std::optional(value.bits_) : std::nullopt;
}

Value Builder::typed(Value value, Type type) {
  if (value.builder_ || !value.constant_) return value;
  if (type == Type::b1) return constant(type, to_bits(value.bits_ != 0));
  if (type == Type::f32) return constant(type, to_bits(static_cast<float>(value.real_)));
  return constant(type, type == Type::f64 ? to_bits(value.real_) : value.bits_);
}

NodeId Builder::node_of(Value value) {
  if (!value.constant_) return value.node_;
  value = typed(value, Type::u32);
  return emit({.op = Op::constant, .type = value.type_, .immediate = value.bits_}).node_;
}

Value Builder::emit(Node node, const Arguments& args) {
  for (size_t i = 0; i < args.size(); ++i) node.args[i] = node_of(args[i]);
  node.offset = pc_ - block_.start.pc;
  Value value;
  value.builder_ = this;
  value.node_ = block_.nodes.size();
  value.type_ = node.type;
  block_.nodes.push_back(node);
  return value;
}

// An absent value if the node is needed.
Value Builder::simplify(const Node& node, const Arguments& args) {
  const auto& [a, b, c] = args;
  if (node.op == Op::select && a.constant_) return a.bits_ != 0 ? b : c;
  if (is_float(node.on)) return {};
  if (std::ranges::all_of(args, [](Value arg) { return arg.node_ == kNoNode; })) {
    if (const Evaluate evaluate = integer_function(node.op, node.on, node.type))
      return constant(node.type, evaluate(a.bits_, b.bits_, c.bits_));
  }
  const auto unchanged_by = [&](Value other, bool on_right) {
    if (!other.constant_) return false;
    if (node.op == Op::bit_and) return other.bits_ == all_ones(node.type);
    if (node.op == Op::mul) return other.bits_ == 1;
    if (node.op == Op::sub || is_shift(node.op)) return on_right && other.bits_ == 0;
    return (node.op == Op::add || is_bitwise(node.op)) && other.bits_ == 0;
  };
  if (unchanged_by(b, true)) return a;
  if (unchanged_by(a, false)) return b;
  if (node.op == Op::bit_and && (known(a) == 0 || known(b) == 0)) return constant(node.type, 0);
  if ((node.op == Op::low || node.op == Op::high) && block_.nodes[a.node_].op == Op::pack) {
    Value part = a;
    part.node_ = block_.nodes[a.node_].args[node.op == Op::high];
    return part;
  }
  return {};
}

Value Builder::apply(Op op, Value a, Value b, Value c, Type type) {
  Builder& builder = *(a.builder_ ? a : b.builder_ ? b : c).builder_;
  if (is_shift(op) && is_wide(b.type_)) b = low(b);
  const Value lead = op == Op::select ? (b.builder_ ? b : c) : a.builder_ || is_shift(op) ? a : b;
  const Type operands = lead.builder_ ? lead.type_ : Type::u32;
  const Arguments args = {builder.typed(a, operands), builder.typed(b, is_shift(op) ? Type::u32 : operands),
                          builder.typed(c, operands)};
  if (is_comparison(op)) type = Type::b1;

  Node node = {.op = op, .type = type == Type::none ? canonical(op, operands) : type};
  node.on = op == Op::select ? Type::b1 : canonical(op, operands);
  node.varying = builder.varies(a) || builder.varies(b) || builder.varies(c);
  const Value simpler = builder.simplify(node, args);
  return (simpler.present() ? simpler : builder.emit(node, args)).as(type == Type::none ? operands : type);
}

Value Builder::call(Routine routine, Value a, Value b, Value c) {
  Builder& builder = *a.builder_;
  const bool varying = builder.varies(a) || builder.varies(b) || builder.varies(c);
  return builder.emit(
      {.op = Op::call, .type = result_of(routine), .varying = varying, .immediate = static_cast<uint64_t>(routine)},
      {a, b, c});
}

Value Builder::lane_id() { return emit({.op = Op::lane_id, .type = Type::u32, .varying = true}); }

Value Builder::lane_table(const LaneTable& table) {
  block_.tables.push_back(table);
  return emit({.op = Op::lane_table, .type = Type::u32, .varying = true, .immediate = block_.tables.size() - 1});
}

Value Builder::scalar(uint16_t number, Type type, Value index) {
  if (number == kNull) return constant(type, 0);
  const std::optional<uint32_t> lower = known_scalars_[number];
  const std::optional<uint32_t> upper = is_wide(type) ? known_scalars_[number + 1] : 0;
  if (lower && upper && !index.present()) return constant(type, primitive::pack(*lower, *upper));
  return emit({.op = Op::read_scalar, .type = type, .immediate = number}, {index});
}

Value Builder::vector(uint16_t number, Type type, Value index) {
  return emit({.op = Op::read_vector, .type = type, .varying = true, .immediate = number}, {index});
}

Value Builder::scc() {
  return known_scc_ ? constant(Type::b1, to_bits(*known_scc_)) : emit({.op = Op::read_scc, .type = Type::b1});
}

void Builder::set_scalar(uint16_t number, Value value, Value index) {
  const bool narrow_wave = mode_.has(Mode::kWave32);
  if (number == kNull || (narrow_wave && number == kExec + 1)) return;
  value = typed(value, Type::u32);
  if (narrow_wave && number == kExec && is_wide(value.type_)) value = low(value);
  emit({.op = Op::write_scalar, .type = value.type_, .immediate = number}, {value, index});
  for (int word = 0; word <= is_wide(value.type_); ++word)
    known_scalars_[number + word] = value.constant_ ? std::optional<uint32_t>(value.bits_ >> 32 * word) : std::nullopt;
  if (index.present()) known_scalars_ = {};
}

void Builder::set_vector(uint16_t number, Value value, Value index) {
  value = typed(value, Type::u32);
  emit({.op = Op::write_vector, .type = value.type_, .varying = true, .immediate = number}, {value, index});
}

void Builder::set_lane(uint16_t number, Value value, Value lane) {
  emit({.op = Op::write_lane, .type = Type::u32, .immediate = number}, {value, lane & (mode_.lanes() - 1)});
}

void Builder::set_scc(Value value) {
  emit({.op = Op::write_scc, .type = Type::b1}, {value});
  known_scc_ = value.constant_ ? std::optional(value.bits_ != 0) : std::nullopt;
}

void Builder::set_mode(Mode mode) {
  mode_ = mode;
  set_scalar(kMode, mode.bits);
}

Value Builder::ballot(Value condition) { return emit({.op = Op::ballot, .type = mask_type()}, {condition}); }

Value Builder::lane_bit(Value mask) {
  if (known(mask) == 0 || known(mask) == all_ones(mask_type())) return constant(Type::b1, to_bits(mask.bits_ != 0));
  return emit({.op = Op::lane_bit, .type = Type::b1, .varying = true}, {mask});
}

Value Builder::first_lane(Value value) {
  return varies(value) ? emit({.op = Op::first_lane, .type = Type::u32}, {value}) : value;
}

Value Builder::read_lane(Value value, Value lane) {
  return varies(value) ? emit({.op = Op::read_lane, .type = Type::u32}, {value, lane & (mode_.lanes() - 1)}) : value;
}

Value Builder::gather(Value value, Value lane, bool only_active) {
  if (!varies(value)) return value;
  return emit({.op = Op::gather, .type = Type::u32, .varying = true, .immediate = only_active}, {value, lane});
}

Value Builder::scatter(Value value, Value lane) {
  return emit({.op = Op::scatter, .type = Type::u32, .varying = true}, {value, lane});
}

void Builder::access(Access access, Value offset, Value base, Value index) {
  base = typed(base, Type::u64).to(Type::u64);
  if (access.space != Space::buffer && offset.present() && !varies(offset)) {
    base = base + offset.to(Type::u64);
    offset = {};
  }
  if (access.kind == Access::Kind::scalar_load)
    std::fill_n(&known_scalars_[access.result], access.registers(), std::nullopt);
  access.pc = pc_;
  block_.accesses.push_back(access);
  emit({.op = Op::access, .immediate = block_.accesses.size() - 1}, {offset, base, index});
}

void Builder::matrix(const MatrixProduct& product) {
  block_.products.push_back(product);
  emit({.op = Op::matrix, .immediate = block_.products.size() - 1});
}

void Builder::image(ImageAccess image) {
  image.access.pc = pc_;
  block_.images.push_back(image);
  emit({.op = Op::image, .immediate = block_.images.size() - 1});
}

void Builder::fence(Fence kind) { emit({.op = Op::fence, .immediate = static_cast<uint64_t>(kind)}); }
void Builder::set_rounding(uint32_t direction) { emit({.op = Op::set_rounding, .immediate = direction}); }
Value Builder::clock() { return emit({.op = Op::clock, .type = Type::u64}); }
void Builder::interrupt(Value payload) { emit({.op = Op::interrupt}, {payload}); }

Value Builder::signal(bool arrives) {
  return emit({.op = Op::signal, .type = Type::u32}, {constant(Type::u32, arrives)});
}

Value Builder::global_sync(Value request, Value ticket) {
  return emit({.op = Op::global_sync, .type = Type::u64}, {request, ticket, constant(Type::u64, pc_)});
}

Value Value::to(Type type) const {
  if (type == type_) return *this;
  if (type_ == Type::b1) return select(*this, 1, 0).to(type);
  if (is_float(type) || is_float(type_)) return Builder::apply(Op::convert, *this, {}, {}, type);
  if (is_wide(type) == is_wide(type_)) return as(type);
  return (is_wide(type_) ? low(*this) : pack(*this, is_signed(type_) ? *this >> 31 : 0)).as(type);
}

Value operator+(Value a, Value b) { return Builder::apply(Op::add, a, b); }
Value operator-(Value a, Value b) { return Builder::apply(Op::sub, a, b); }
Value operator*(Value a, Value b) { return Builder::apply(Op::mul, a, b); }
Value operator/(Value a, Value b) { return Builder::apply(Op::divide, a, b); }
Value operator&(Value a, Value b) { return Builder::apply(Op::bit_and, a, b); }
Value operator|(Value a, Value b) { return Builder::apply(Op::bit_or, a, b); }
Value operator^(Value a, Value b) { return Builder::apply(Op::bit_xor, a, b); }
Value operator<<(Value a, Value count) { return Builder::apply(Op::shift_left, a, count); }
Value operator>>(Value a, Value count) { return Builder::apply(Op::shift_right, a, count); }
Value operator~(Value a) { return a ^ -1; }
Value operator==(Value a, Value b) { return Builder::apply(Op::equal, a, b); }
Value operator!=(Value a, Value b) { return Builder::apply(Op::not_equal, a, b); }
Value operator<(Value a, Value b) { return Builder::apply(Op::less, a, b); }
Value operator<=(Value a, Value b) { return Builder::apply(Op::less_equal, a, b); }
Value operator>(Value a, Value b) { return b < a; }
Value operator>=(Value a, Value b) { return b <= a; }

Value operator-(Value a) {
  return is_float(a.type()) ? (a.as(bits_type(a.type())) ^ sign_bit(a.type())).as(a.type()) : 0 - a;
}

Value abs(Value a) {
  return is_float(a.type()) ? (a.as(bits_type(a.type())) & ~sign_bit(a.type())).as(a.type()) : max(a, -a);
}

Value select(Value condition, Value a, Value b) { return Builder::apply(Op::select, condition, a, b); }
Value min(Value a, Value b) { return Builder::apply(Op::min, a, b); }
Value max(Value a, Value b) { return Builder::apply(Op::max, a, b); }
Value clamp(Value a, Value least, Value most) { return min(max(a, least), most); }
Value fma(Value a, Value b, Value c) { return Builder::apply(Op::fma, a, b, c); }
Value mul_high(Value a, Value b) { return Builder::apply(Op::mul_high, a, b); }
Value low(Value a) { return Builder::apply(Op::low, a.as(Type::u64), {}, {}, Type::u32); }
Value high(Value a) { return Builder::apply(Op::high, a.as(Type::u64), {}, {}, Type::u32); }
Value pack(Value low, Value high) { return Builder::apply(Op::pack, low.as(Type::u32), high, {}, Type::u64); }

Value field(Value a, uint32_t first, uint32_t width) {
  const uint32_t bits = is_wide(a.type()) ? 64 : 32;
  if (first + width >= bits) return a >> first;
  if (is_signed(a.type())) return a << (bits - first - width) >> (bits - width);
  return a >> first & ((uint64_t{1} << width) - 1);
}

Value with_field(Value into, uint32_t first, uint32_t width, Value part) {
  const uint32_t mask = ((uint64_t{1} << width) - 1) << first;
  return (into & ~mask) | (part.as(Type::u32) << first & mask);
}

Value popcount(Value a) {
  return is_wide(a.type()) ? popcount(low(a)) + popcount(high(a)) : unary<Op::popcount>(a.as(Type::u32));
}

Value lowest_set_bit(Value a) {
  if (is_wide(a.type())) return min(lowest_set_bit(low(a)), lowest_set_bit(high(a)) | 32);
  return select(a == 0, -1, unary<Op::trailing_zeros>(a.as(Type::u32)));
}

Value zeros_above(Value a) {
  if (is_wide(a.type())) return min(zeros_above(high(a)), zeros_above(low(a)) | 32);
  return select(a == 0, -1, unary<Op::leading_zeros>(a.as(Type::u32)));
}

Value sign_bits_above(Value a) { return zeros_above(a ^ (a >> (is_wide(a.type()) ? 63 : 31))); }

}  // namespace coxa::isa
