// Primitives and routines. A node may look through its arguments to theirs: the driver drops what is then unused.
#include <bit>

#include "softgpu/isa/primitives.h"
#include "softgpu/nvidia/ptx/emitter.h"
#include "softgpu/nvidia/ptx/library.h"

namespace coxa::ptx {
namespace {

const char* rounding_of(const Node& node) {
  constexpr const char* kSuffixes[] = {"rn", "rp", "rm", "rz"};
  return kSuffixes[node.immediate >> compiler::kRoundingShift & 3];
}

template <class Visit>
uint64_t by_width(Type type, Visit visit) {
  return is_wide(type) ? visit(isa::Ieee<double>()) : visit(isa::Ieee<float>());
}

class Floats {
 public:
  Floats(Emitter& e, uint32_t part, Type type) : e_(e), g_(e.g), part_(part), type_(type) {}

  Operand write(Id id) {
    const Node& node = g_[id];
    switch (node.op) {
      case Op::add:
      case Op::sub:
      case Op::mul:
      case Op::fma:
        return arithmetic(id, false);
      case Op::divide:
        return divide(id);
      case Op::sqrt:
        return is_flushed(g_.arg(id, 0)) && is_nearest(id)
                   ? compute("sqrt.approx.ftz", {unflushed(g_.arg(id, 0))})
                   : compute(format("sqrt.{}", rounding_of(node)), operands(id));
      case Op::min:
      case Op::max:
        return extreme(id);
      case Op::flush_denormal:
        return flush(g_.arg(id, 0));
      case Op::trunc:
      case Op::floor:
      case Op::ceil:
      case Op::round_even: {
        constexpr const char* kModes[] = {"rzi", "rmi", "rpi", "rni"};
        return compute(
            format("cvt.{}.{}", kModes[static_cast<int>(node.op) - static_cast<int>(Op::trunc)], suffix(type_)),
            operands(id));
      }
      case Op::convert:
        return convert(id);
      case Op::to_half:
        return narrow(id);
      default: {
        constexpr const char* kTests[] = {"eq", "neu", "lt", "le"};
        return test(kTests[static_cast<int>(node.op) - static_cast<int>(Op::equal)], operands(id));
      }
    }
  }

  // Changes of sign are free as the card's modifiers.
  Operand real(Id id) {
    const Node& node = g_[id];
    if (node.is(Op::from_half)) return from_half(e_.out, e_.argument(id, 0, part_, Type::u32));
    const bool is_logic = node.kind == Kind::primitive && node.args.size() == 2 && is_wide(node.type) == is_wide(type_);
    const std::optional<uint64_t> mask = is_logic ? g_.known(node.args[1]) : std::nullopt;
    if (node.op == Op::bit_xor && mask == sign_bit(type_)) return compute("neg", {real(g_.arg(id, 0))});
    if (node.op == Op::bit_and && mask == sign_bit(type_) - 1) return compute("abs", {real(g_.arg(id, 0))});
    if (node.op == Op::bit_or && mask == sign_bit(type_))
      return compute("neg", {compute("abs", {real(g_.arg(id, 0))})});
    return as_float(bits(id), type_);
  }

 private:
  Operand bits(Id id) { return e_.get(id, part_, type_); }
  Operand compute(std::string_view instruction, const std::vector<Operand>& operands) {
    return e_.out.compute(type_, format("{}.{}", instruction, suffix(type_)), operands);
  }
  Operand logic(std::string_view instruction, const Operand& a, uint64_t b) {
    return e_.out.compute(type_, format("{}.{}", instruction, bits_suffix(type_)), {a, number(b, type_)});
  }
  Operand test(std::string_view comparison, const std::vector<Operand>& operands) {
    return e_.out.compute(Type::b1, format("setp.{}.{}", comparison, suffix(type_)), operands);
  }
  std::vector<Operand> operands(Id id, bool flushes = false) {
    std::vector<Operand> all;
    for (size_t index = 0; index < g_[id].args.size(); ++index)
      all.push_back(flushes ? unflushed(g_.arg(id, index)) : real(g_.arg(id, index)));
    return all;
  }

  bool is_nearest(Id id) const { return g_[id].immediate >> compiler::kRoundingShift == 0; }

  // Whether it is a float that is evidently no denormal, so that an instruction with .ftz may take it.
  bool is_flushed(Id id) const {
    const std::optional<uint64_t> known = g_.known(id);
    if (known) return type_ == Type::f32 && ((*known & isa::Ieee<float>::kExponent) != 0 || *known << 33 == 0);
    return type_ == Type::f32 && g_[id].is(Op::flush_denormal);
  }
  Operand unflushed(Id id) { return real(g_[id].is(Op::flush_denormal) ? g_.arg(id, 0) : id); }

  Operand arithmetic(Id id, bool flushes) {
    const Op op = g_[id].op;
    const char* name = op == Op::add ? "add" : op == Op::sub ? "sub" : op == Op::mul ? "mul" : "fma";
    return compute(format("{}.{}{}", name, rounding_of(g_[id]), flushes ? ".ftz" : ""), operands(id, flushes));
  }

  bool is_reciprocal(Id id) const {
    const uint64_t one = by_width(type_, [](auto ieee) { return isa::to_bits(ieee.power_of_two(0)); });
    return g_[id].is(Op::divide) && g_[id].immediate == 0 && g_.known(g_.arg(id, 0)) == one;
  }

  Operand divide(Id id) {
    const Id divisor = g_.arg(id, 1);
    if (is_reciprocal(id) && g_[divisor].is(Op::sqrt)) {
      const Id square = g_.arg(divisor, 0);
      return is_flushed(square) ? compute("rsqrt.approx.ftz", {unflushed(square)})
                                : compute("rsqrt.approx", {real(square)});
    }
    if (is_reciprocal(id)) return compute("rcp.rn", {real(divisor)});
    return compute(format("div.{}", rounding_of(g_[id])), operands(id));
  }

  Operand flush(Id id) {
    const Node& node = g_[id];
    if (type_ == Type::f32) {
      if (is_reciprocal(id) && is_flushed(g_.arg(id, 1))) return compute("rcp.approx.ftz", {unflushed(g_.arg(id, 1))});
      const bool is_arithmetic =
          node.on == type_ && (node.is(Op::add) || node.is(Op::sub) || node.is(Op::mul) || node.is(Op::fma));
      if (is_arithmetic && std::ranges::all_of(node.args, [&](Id arg) { return is_flushed(arg); }))
        return arithmetic(id, true);
    }
    const Operand exponent = logic("and", bits(id), by_width(type_, [](auto ieee) { return ieee.kExponent; }));
    const Operand is_normal = e_.out.compute(Type::b1, format("setp.ne.{}", bits_suffix(type_)), {exponent, "0"});
    return e_.out.select(type_, is_normal, bits(id), logic("and", bits(id), sign_bit(type_)));
  }

  bool may_signal(Id id, int depth) const {
    const Node& node = g_[id];
    if (node.kind == Kind::constant)
      return by_width(
          type_, [&]<class T>(isa::Ieee<T> ieee) { return ieee.is_signalling(isa::from_bits<T>(node.immediate)); });
    if (node.kind != Kind::primitive || depth == 0) return true;
    if (node.op == Op::select) return may_signal(g_.arg(id, 1), depth - 1) || may_signal(g_.arg(id, 2), depth - 1);
    return node.op == Op::flush_denormal ? may_signal(g_.arg(id, 0), depth - 1) : node.type != type_;
  }

  // The card lets every NaN lose, but a signalling one must win.
  Operand extreme(Id id) {
    Operand result = compute(g_[id].op == Op::min ? "min" : "max", operands(id));
    const uint64_t quiet = by_width(type_, [](auto ieee) { return ieee.kQuiet; });
    for (const Id operand : {g_.arg(id, 1), g_.arg(id, 0)}) {
      constexpr int kDepth = 3;
      if (!may_signal(operand, kDepth) || (g_.arg(id, 0) == g_.arg(id, 1) && type_ == Type::f32)) continue;
      const Operand is_loud =
          e_.out.compute(Type::b1, format("setp.eq.{}", bits_suffix(type_)), {logic("and", bits(operand), quiet), "0"});
      const Operand signals = e_.out.both(test("nan", {real(operand), real(operand)}), is_loud);
      result = e_.out.select(type_, signals, logic("or", bits(operand), quiet), result);
    }
    return result;
  }

  // A conversion keeps a NaN's sign and payload, which the card's arithmetic has lost already.
  Operand narrow(Id id) {
    const Id source = g_.arg(id, 0);
    const Operand value = real(source);
    Operand half = to_half(e_.out, value, rounding_of(g_[id]));
    if (g_[source].kind == Kind::primitive && g_[source].on == Type::f32 && !g_[source].is(Op::flush_denormal))
      return half;
    const Operand sign = logic("and", e_.out.compute(type_, "shr.u32", {bits(source), "16"}), 0x8000);
    const Operand rest = logic("or", e_.out.compute(type_, "bfe.u32", {bits(source), "13", "10"}), 0x7e00);
    return e_.out.select(Type::u32, test("nan", {value, value}), e_.out.compute(type_, "or.b32", {sign, rest}), half);
  }

  Operand convert(Id id) {
    const Node& node = g_[id];
    const Operand value = as_float(bits(g_.arg(id, 0)), type_);
    const std::string types = format("{}.{}", suffix(node.type), suffix(type_));
    if (node.type == Type::f64) return e_.out.compute(node.type, "cvt." + types, {value});
    if (node.type == Type::f32)
      return e_.out.compute(node.type, format("cvt.{}.{}", rounding_of(node), types), {value});
    const Operand whole = e_.out.compute(node.type, "cvt.rzi." + types, {value});
    return type_ == Type::f32 ? whole : e_.out.select(node.type, test("nan", {value, value}), number(0), whole);
  }

  Emitter& e_;
  const compiler::Graph& g_;
  const uint32_t part_;
  const Type type_;
};

class Integers {
 public:
  Integers(Emitter& e, Id id, uint32_t part) : e_(e), g_(e.g), node_(e.g[id]), id_(id), part_(part) {}

  Operand write() {
    switch (node_.op) {
      case Op::add:
        return typed("add");
      case Op::sub:
        return typed("sub");
      case Op::mul:
        return multiply();
      case Op::mul_high:
        return typed("mul.hi");
      case Op::min:
        return typed("min");
      case Op::max:
        return typed("max");
      case Op::bit_and:
        return node_.on == Type::b1 ? e_.out.both(operand(0), operand(1)) : untyped("and");
      case Op::bit_or:
        return node_.on == Type::b1 ? e_.out.either(operand(0), operand(1)) : untyped("or");
      case Op::bit_xor:
        return node_.on == Type::b1 && operand(1) == kTrue ? e_.out.negation(operand(0)) : untyped("xor");
      case Op::shift_left:
      case Op::shift_right:
        return shift();
      case Op::popcount:
        return untyped("popc");
      case Op::leading_zeros:
        return untyped("clz");
      case Op::trailing_zeros:
        return e_.out.compute(Type::u32, "clz.b32", {untyped("brev")});
      case Op::reverse_bits:
        return untyped("brev");
      case Op::select:
        return select();
      case Op::convert:
        return typed(format("cvt.{}.{}", rounding_of(node_), suffix(node_.type)));
      case Op::from_half:
        return widen();
      case Op::low:
      case Op::high:
        return e_.out.half(operand(0), node_.op == Op::high);
      case Op::pack:
        return e_.out.pack(operand(0), operand(1));
      default: {
        constexpr const char* kTests[] = {"setp.eq", "setp.ne", "setp.lt", "setp.le"};
        return typed(kTests[static_cast<int>(node_.op) - static_cast<int>(Op::equal)]);
      }
    }
  }

 private:
  Operand operand(size_t index) { return e_.argument(id_, index, part_, node_.on); }
  Operand apply(const std::string& instruction, Type type) {
    std::vector<Operand> all;
    for (size_t index = 0; index < node_.args.size(); ++index) all.push_back(e_.argument(id_, index, part_, type));
    return e_.out.compute(node_.type, instruction, all);
  }
  Operand typed(std::string_view name) {
    const Type type = node_.on == Type::b1 ? Type::u32 : node_.on;
    return apply(format("{}.{}", name, suffix(type)), type);
  }
  Operand untyped(std::string_view name) { return apply(format("{}.{}", name, bits_suffix(node_.on)), node_.on); }

  // With a NaN's sign and payload. Arithmetic takes the bare conversion.
  Operand widen() {
    const Operand half = operand(0), value = from_half(e_.out, half);
    const Operand sign =
        e_.out.compute(Type::u32, "and.b32", {e_.out.compute(Type::u32, "shl.b32", {half, "16"}), "0x80000000"});
    const Operand rest = e_.out.compute(Type::u32, "bfi.b32", {half, sign, "13", "10"});
    return e_.out.select(Type::u32, e_.out.compute(Type::b1, "setp.nan.f32", {value, value}),
                         e_.out.compute(Type::u32, "or.b32", {rest, "0x7fc00000"}), value);
  }

  Operand select() {
    const Operand a = e_.argument(id_, 1, part_, node_.type), b = e_.argument(id_, 2, part_, node_.type);
    return e_.out.select(node_.type, e_.argument(id_, 0, part_, Type::b1), a, b);
  }

  // The word of which a 64-bit value is the extension by `type`.
  std::optional<Operand> narrow(Id id, Type type) {
    const Node& node = g_[id];
    if (node.kind == Kind::extend && node.on == type) return e_.argument(id, 0, part_, Type::u32);
    return node.most <= (type == Type::i32 ? INT32_MAX : UINT32_MAX) ? std::optional(e_.get(id, part_, Type::u32))
                                                                     : std::nullopt;
  }

  Operand multiply() {
    for (const Type type : {Type::u32, Type::i32}) {
      if (!is_wide(node_.on)) break;
      const std::optional<Operand> a = narrow(g_.arg(id_, 0), type), b = narrow(g_.arg(id_, 1), type);
      if (a && b) return e_.out.compute(Type::u64, format("mul.wide.{}", suffix(type)), {*a, *b});
    }
    return typed("mul.lo");
  }

  Operand shift() {
    const uint32_t width = bit_width(node_.on);
    const Id value = g_.arg(id_, 0);
    const std::optional<uint64_t> known = g_.known(node_.args[1]);
    if (node_.op == Op::shift_left && g_[value].kind == Kind::extend && known && *known < 31)
      return e_.out.compute(Type::u64, format("mul.wide.{}", suffix(g_[value].on)),
                            {e_.argument(value, 0, part_, Type::u32), number(1 << *known)});
    Operand count = known ? number(*known % width) : e_.argument(id_, 1, part_, Type::u32);
    if (!known && g_[g_.arg(id_, 1)].most >= width)
      count = e_.out.compute(Type::u32, "and.b32", {count, number(width - 1)});
    const std::string instruction =
        node_.op == Op::shift_left ? format("shl.{}", bits_suffix(node_.on)) : format("shr.{}", suffix(node_.on));
    return e_.out.compute(node_.type, instruction, {operand(0), count});
  }

  Emitter& e_;
  const compiler::Graph& g_;
  const Node& node_;
  const Id id_;
  const uint32_t part_;
};

}  // namespace

Operand from_half(Writer& out, const Operand& bits) {
  return out.once("from half " + bits, [&] {
    Operand result = out.fresh(Type::f32);
    out.verbatim(format("\t{{ .reg .b16 %h; cvt.u16.u32 %h, {}; cvt.f32.f16 {}, %h; }}\n", bits, result));
    return result;
  });
}

Operand to_half(Writer& out, const Operand& value, const char* rounding) {
  Operand result = out.fresh(Type::u32);
  out.verbatim(format("\t{{ .reg .b16 %h; cvt.{}.f16.f32 %h, {}; cvt.u32.u16 {}, %h; }}\n", rounding, value, result));
  return result;
}

Operand write_primitive(Emitter& e, Id id, uint32_t part) {
  const Node& node = e.g[id];
  return is_float(node.on) ? Floats(e, part, node.on).write(id) : Integers(e, id, part).write();
}

Operand run_routine(Emitter& e, isa::Routine routine, const std::vector<Operand>& wide_arguments,
                    const char* rounding) {
  const std::string key = format("routine {} {} {}", static_cast<int>(routine), rounding, join(wide_arguments, " "));
  const Operand result = e.out.once(key, [&] {
    Operand wide = e.out.fresh(Type::u64);
    e.out.verbatim(library::inline_routine(routine, wide_arguments, wide, rounding));
    return wide;
  });
  return is_wide(result_of(routine)) ? result : e.out.half(result, false);
}

Operand write_routine(Emitter& e, Id id, uint32_t part) {
  std::vector<Operand> arguments;
  for (size_t index = 0; index < e.g[id].args.size(); ++index)
    arguments.push_back(e.argument(id, index, part, Type::u64));
  const auto routine = static_cast<isa::Routine>(e.g[id].immediate & 0xff);
  const bool is_approximate = routine >= isa::Routine::exp2 && routine <= isa::Routine::cos;
  return run_routine(e, routine, arguments, is_approximate ? "rn" : rounding_of(e.g[id]));
}

}  // namespace coxa::ptx
