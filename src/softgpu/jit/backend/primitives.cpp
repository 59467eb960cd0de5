// Each gives what its function in isa/primitives.h does. No result is ever poison, whatever an inactive lane holds.
#include "softgpu/jit/backend/primitives.h"

#include <bit>
#include <stdexcept>

namespace coxa::jit {
namespace {

// An instruction on two vectors of floats, which are each one or more of AVX-512's.
Value apply_avx512(Builder& b, const std::string& name, Value x, Value y, const std::vector<Value>& options) {
  constexpr uint32_t kCurrentRounding = 4;
  const bool doubles = LLVMGetElementType(LLVMTypeOf(x)) == b.real(64);
  const uint32_t lanes = doubles ? 8 : 16;
  std::vector<Value> parts;
  for (uint32_t first = 0; first < Builder::lanes_of(x); first += lanes) {
    std::vector<Value> args = {b.extract(x, first, lanes), b.extract(y, first, lanes)};
    args.insert(args.end(), options.begin(), options.end());
    args.insert(args.end(), {args[0], b.constant(b.integer(lanes), -1), b.constant(b.integer(32), kCurrentRounding)});
    parts.push_back(b.intrinsic("llvm.x86.avx512.mask." + name + (doubles ? ".pd.512" : ".ps.512"), std::move(args)));
  }
  return b.concatenate(std::move(parts));
}

class Primitive {
 public:
  Primitive(Builder& builder, const Node& node, const std::vector<Value>& operands)
      : b_(builder), node_(node), x_(operands), lanes_(Builder::lanes_of(operands[0])), bits_(bit_width(node.on)) {}

  Value emit() {
    if (node_.op == Op::convert) return convert();
    return is_float(node_.on) ? on_floats() : on_integers();
  }

 private:
  Value to_real(Value bits) { return b_.cast(LLVMBitCast, bits, b_.real(bits_, lanes_)); }
  Value to_bits(Value real) { return b_.cast(LLVMBitCast, real, b_.type_of(node_.type, lanes_)); }
  Value real(size_t index) { return to_real(x_[index]); }
  Value real_constant(double value) {
    const uint64_t bits =
        bits_ == 64 ? std::bit_cast<uint64_t>(value) : std::bit_cast<uint32_t>(static_cast<float>(value));
    return to_real(b_.constant(b_.integer(bits_, lanes_), bits));
  }

  uint64_t sign_bit() const { return uint64_t{1} << (bits_ - 1); }
  uint64_t quiet_bit() const { return uint64_t{1} << (bits_ == 64 ? 51 : 22); }
  uint64_t exponent_bits() const { return sign_bit() - 2 * quiet_bit(); }

  Value shift(LLVMOpcode op) { return b_.binary(op, x_[0], b_.resize(b_.binary(LLVMAnd, x_[1], bits_ - 1), bits_)); }
  Value upper_half(Value wide) { return b_.resize(b_.binary(LLVMLShr, wide, 32), 32); }

  Value on_integers() {
    const bool has_sign = is_signed(node_.on);
    const Value defined_for_zero = b_.constant(b_.integer(1), 0);
    // clang-format off
    switch (node_.op) {
      case Op::add: return b_.binary(LLVMAdd, x_[0], x_[1]);
      case Op::sub: return b_.binary(LLVMSub, x_[0], x_[1]);
      case Op::mul: return b_.binary(LLVMMul, x_[0], x_[1]);
      case Op::mul_high: return upper_half(b_.binary(LLVMMul, b_.resize(x_[0], 64, has_sign), b_.resize(x_[1], 64, has_sign)));
      case Op::min: return b_.intrinsic(has_sign ? "llvm.smin" : "llvm.umin", x_);
      case Op::max: return b_.intrinsic(has_sign ? "llvm.smax" : "llvm.umax", x_);
      case Op::bit_and: return b_.binary(LLVMAnd, x_[0], x_[1]);
      case Op::bit_or: return b_.binary(LLVMOr, x_[0], x_[1]);
      case Op::bit_xor: return b_.binary(LLVMXor, x_[0], x_[1]);
      case Op::shift_left: return shift(LLVMShl);
      case Op::shift_right: return shift(has_sign ? LLVMAShr : LLVMLShr);
      case Op::popcount: return b_.intrinsic("llvm.ctpop", x_);
      case Op::leading_zeros: return b_.intrinsic("llvm.ctlz", {x_[0], defined_for_zero});
      case Op::trailing_zeros: return b_.intrinsic("llvm.cttz", {x_[0], defined_for_zero});
      case Op::reverse_bits: return b_.intrinsic("llvm.bitreverse", x_);
      case Op::equal: return b_.compare(LLVMIntEQ, x_[0], x_[1]);
      case Op::not_equal: return b_.compare(LLVMIntNE, x_[0], x_[1]);
      case Op::less: return b_.compare(has_sign ? LLVMIntSLT : LLVMIntULT, x_[0], x_[1]);
      case Op::less_equal: return b_.compare(has_sign ? LLVMIntSLE : LLVMIntULE, x_[0], x_[1]);
      case Op::select: return b_.select(x_[0], x_[1], x_[2]);
      case Op::low: return b_.resize(x_[0], 32);
      case Op::high: return upper_half(x_[0]);
      case Op::pack: return b_.pack(x_[0], x_[1]);
      case Op::from_half: return from_half();
      default: throw std::logic_error("it has an operation on integers that the JIT does not know");
    }
    // clang-format on
  }

  Value arithmetic(LLVMOpcode op) { return to_bits(b_.binary(op, real(0), real(1))); }

  Value function(std::string_view name) {
    std::vector<Value> operands;
    for (const Value operand : x_) operands.push_back(to_real(operand));
    return to_bits(b_.intrinsic(name, std::move(operands)));
  }

  Value on_floats() {
    // clang-format off
    switch (node_.op) {
      case Op::add: return arithmetic(LLVMFAdd);
      case Op::sub: return arithmetic(LLVMFSub);
      case Op::mul: return arithmetic(LLVMFMul);
      case Op::divide: return arithmetic(LLVMFDiv);
      case Op::fma: return function("llvm.fma");
      case Op::sqrt: return function("llvm.sqrt");
      case Op::trunc: return function("llvm.trunc");
      case Op::floor: return function("llvm.floor");
      case Op::ceil: return function("llvm.ceil");
      case Op::round_even: return function("llvm.roundeven");
      case Op::min: return extreme(LLVMRealOLT, LLVMOr);
      case Op::max: return extreme(LLVMRealOGT, LLVMAnd);
      case Op::flush_denormal: return flush_denormal();
      case Op::equal: return b_.compare(LLVMRealOEQ, real(0), real(1));
      case Op::not_equal: return b_.compare(LLVMRealUNE, real(0), real(1));
      case Op::less: return b_.compare(LLVMRealOLT, real(0), real(1));
      case Op::less_equal: return b_.compare(LLVMRealOLE, real(0), real(1));
      case Op::to_half: return to_half();
      default: throw std::logic_error("it has an operation on floats that the JIT does not know");
    }
    // clang-format on
  }

  Value from_half() {
    const Value half = b_.cast(LLVMBitCast, b_.resize(x_[0], 16), b_.real(16, lanes_));
    return to_bits(b_.cast(LLVMFPExt, half, b_.real(32, lanes_)));
  }

  Value to_half() {
    const Value half = b_.cast(LLVMFPTrunc, real(0), b_.real(16, lanes_));
    return b_.resize(b_.cast(LLVMBitCast, half, b_.integer(16, lanes_)), 32);
  }

  Value flush_denormal() {
    const Value is_tiny = b_.is_zero(b_.binary(LLVMAnd, x_[0], exponent_bits()));
    return b_.select(is_tiny, b_.binary(LLVMAnd, x_[0], sign_bit()), x_[0]);
  }

  // VRANGE is minNum and maxNum, if it takes the sign from its comparison.
  Value range(bool greatest) {
    constexpr uint32_t kSignOfResult = 4;
    return to_bits(
        apply_avx512(b_, "range", real(0), real(1), {b_.constant(b_.integer(32), kSignOfResult | greatest)}));
  }

  // `join_zeros` picks between +0 and -0.
  Value extreme(LLVMRealPredicate wins, LLVMOpcode join_zeros) {
    if (b_.has_avx512() && lanes_ * bits_ >= 512) return range(wins == LLVMRealOGT);
    const auto is_nan = [&](size_t index) { return b_.compare(LLVMRealUNO, real(index), real(index)); };
    const auto quiet = [&](size_t index) { return b_.binary(LLVMOr, x_[index], quiet_bit()); };
    if (x_[0] == x_[1]) return b_.select(is_nan(0), quiet(0), x_[0]);
    const auto unless_quiet = [&](size_t index, Value otherwise) {
      return b_.select(b_.is_zero(b_.binary(LLVMAnd, x_[index], quiet_bit())), quiet(index), otherwise);
    };
    Value result = to_bits(b_.select(b_.compare(wins, real(0), real(1)), real(0), real(1)));
    result = b_.select(b_.compare(LLVMRealOEQ, real(0), real(1)), b_.binary(join_zeros, x_[0], x_[1]), result);
    result = b_.select(is_nan(1), unless_quiet(1, x_[0]), result);
    return b_.select(is_nan(0), unless_quiet(0, result), result);
  }

  Value convert() {
    if (is_float(node_.type)) {
      LLVMTypeRef type = b_.real(bit_width(node_.type), lanes_);
      if (!is_float(node_.on)) return to_bits(b_.cast(is_signed(node_.on) ? LLVMSIToFP : LLVMUIToFP, x_[0], type));
      return to_bits(b_.cast(is_wide(node_.type) ? LLVMFPExt : LLVMFPTrunc, real(0), type));
    }
    const bool has_sign = is_signed(node_.type);
    LLVMTypeRef type = b_.integer(32, lanes_);
    Value result = b_.cast(has_sign ? LLVMFPToSI : LLVMFPToUI, real(0), type);
    const auto unless = [&](LLVMRealPredicate test, double bound, uint64_t instead) {
      result = b_.select(b_.compare(test, real(0), real_constant(bound)), b_.constant(type, instead), result);
    };
    unless(LLVMRealOGE, has_sign ? 0x1p31 : 0x1p32, has_sign ? INT32_MAX : UINT32_MAX);
    if (has_sign) unless(LLVMRealOLE, -0x1p31, INT32_MIN);
    unless(has_sign ? LLVMRealUNO : LLVMRealULE, 0, 0);
    return result;
  }

  Builder& b_;
  const Node& node_;
  const std::vector<Value>& x_;
  uint32_t lanes_;
  uint32_t bits_;  // of the first operand
};

}  // namespace

Value emit_ldexp(Builder& b, Value x, Value exponent) {
  LLVMTypeRef type = b.real(LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(x))), Builder::lanes_of(x));
  return b.cast(LLVMBitCast,
                apply_avx512(b, "scalef", b.cast(LLVMBitCast, x, type), b.cast(LLVMSIToFP, exponent, type), {}),
                LLVMTypeOf(x));
}

Value emit_primitive(Builder& builder, const Node& node, const std::vector<Value>& operands) {
  return Primitive(builder, node, operands).emit();
}

}  // namespace coxa::jit
