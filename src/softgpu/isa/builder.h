// The abstract machine as definitions see it. Operations on values compute nothing; they append nodes to a block.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>

#include "softgpu/isa/ir.h"
#include "softgpu/isa/routines.h"

namespace coxa::isa {

class Builder;

// A node seen as one type, or a constant. A plain C++ number converts to a literal, which takes the type of the value
// that it meets.
class Value {
 public:
  Value() = default;
  template <std::integral T>
  Value(T number) : bits_(static_cast<uint64_t>(number)), real_(static_cast<double>(number)), constant_(true) {}
  Value(double number) : real_(number), constant_(true) {}

  Type type() const { return type_; }
  bool present() const { return constant_ || node_ != kNoNode; }

  // The same bits as another type of the same width.
  Value as(Type type) const {
    Value other = *this;
    other.type_ = type;
    return other;
  }

  // The nearest number of another type. Integers widen by their own signedness; b1 gives 0 or 1.
  Value to(Type type) const;

 private:
  friend class Builder;

  Builder* builder_ = nullptr;
  uint64_t bits_ = 0;
  double real_ = 0;
  NodeId node_ = kNoNode;
  Type type_ = Type::none;
  bool constant_ = false;
};

// Folds integer constants, also through the scalar registers that the block has set.
class Builder {
 public:
  explicit Builder(Block& block) : block_(block), mode_(block.start.mode) {}

  // Nodes from now on belong to the instruction at `pc`.
  void begin_instruction(uint64_t pc) { pc_ = pc; }

  Mode mode() const { return mode_; }
  Type mask_type() const { return mode_.has(Mode::kWave32) ? Type::u32 : Type::u64; }

  Value constant(Type type, uint64_t bits);
  Value lane_id();
  Value lane_table(const LaneTable& table);

  // Registers. `index`, if present, is added to the register's number.
  Value scalar(uint16_t number, Type type = Type::u32, Value index = {});
  Value vector(uint16_t number, Type type = Type::u32, Value index = {});
  Value exec() { return scalar(kExec, mask_type()); }
  Value scc();
  void set_scalar(uint16_t number, Value value, Value index = {});
  void set_vector(uint16_t number, Value value, Value index = {});
  void set_lane(uint16_t number, Value value, Value lane);
  void set_scc(Value value);
  void set_mode(Mode mode);

  Value ballot(Value condition);
  Value lane_bit(Value mask);
  Value first_lane(Value value);
  Value read_lane(Value value, Value lane);
  Value gather(Value value, Value lane, bool only_active = false);
  Value scatter(Value value, Value lane);

  void access(Access access, Value offset, Value base, Value index = {});
  void matrix(const MatrixProduct& product);
  void image(ImageAccess image);
  void fence(Fence kind);
  void set_rounding(uint32_t direction);
  Value clock();
  void interrupt(Value payload);
  Value signal(bool arrives);
  Value global_sync(Value request, Value ticket);

  // The value's bits, if they are known before the code runs.
  static std::optional<uint64_t> known(Value value);

  NodeId node_of(Value value);
  bool varies(Value value) const { return value.node_ != kNoNode && block_.nodes[value.node_].varying; }

  // The primitive `op`; `type` is needed only where it does not follow from the arguments'.
  static Value apply(Op op, Value a, Value b = {}, Value c = {}, Type type = Type::none);
  static Value call(Routine routine, Value a, Value b = {}, Value c = {});

 private:
  using Arguments = std::array<Value, 3>;

  Value emit(Node node, const Arguments& args = {});
  Value typed(Value value, Type type);
  Value simplify(const Node& node, const Arguments& args);

  Block& block_;
  Mode mode_;
  uint64_t pc_ = 0;
  std::array<std::optional<uint32_t>, kScalarRegisters> known_scalars_;
  std::optional<bool> known_scc_;
};

// Arithmetic follows the type of the first operand that has one. Shift counts wrap at the operand's width.
Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator&(Value a, Value b);
Value operator|(Value a, Value b);
Value operator^(Value a, Value b);
Value operator<<(Value a, Value count);
Value operator>>(Value a, Value count);
Value operator~(Value a);
Value operator-(Value a);
Value operator==(Value a, Value b);
Value operator!=(Value a, Value b);
Value operator<(Value a, Value b);
Value operator<=(Value a, Value b);
Value operator>(Value a, Value b);
Value operator>=(Value a, Value b);

Value select(Value condition, Value a, Value b);
Value min(Value a, Value b);
Value max(Value a, Value b);
Value clamp(Value a, Value least, Value most);
Value abs(Value a);
Value fma(Value a, Value b, Value c);
Value mul_high(Value a, Value b);
Value low(Value a);
Value high(Value a);
Value pack(Value low, Value high);

// `width` bits from bit `first` up, extended by the value's signedness.
Value field(Value a, uint32_t first, uint32_t width);

// `into` with `width` bits from bit `first` up replaced by the lowest of `part`.
Value with_field(Value into, uint32_t first, uint32_t width, Value part);

// On integers of either width, giving a u32. The positions are -1 if there is no such bit.
Value popcount(Value a);
Value lowest_set_bit(Value a);
Value zeros_above(Value a);
Value sign_bits_above(Value a);

template <Op kOp>
Value unary(Value a) {
  return Builder::apply(kOp, a);
}

}  // namespace coxa::isa
