#include "softgpu/nvidia/ptx/writer.h"

#include <utility>

namespace coxa::ptx {
namespace {

constexpr std::string_view kLetters = "qvw";

bool is_number(const Operand& operand) { return operand.starts_with("0x"); }

}  // namespace

Operand number(uint64_t bits, Type type) {
  if (type == Type::b1) return bits != 0 ? kTrue : kFalse;
  return format("{:#x}", is_wide(type) ? bits : static_cast<uint32_t>(bits));
}

Operand as_float(const Operand& operand, Type type) {
  if (!is_number(operand)) return operand;
  return is_wide(type) ? format("0d{:0>16}", operand.substr(2)) : format("0f{:0>8}", operand.substr(2));
}

const char* suffix(Type type) {
  constexpr const char* kNames[] = {"", "pred", "u32", "s32", "f32", "u64", "s64", "f64"};
  return kNames[static_cast<int>(type)];
}

const char* bits_suffix(Type type) { return type == Type::b1 ? "pred" : is_wide(type) ? "b64" : "b32"; }

Operand Writer::fresh(Type type) {
  const size_t kind = type == Type::b1 ? 0 : 1 + is_wide(type);
  return format("%{}{}", kLetters[kind], registers_[kind]++);
}

std::string Writer::label() { return format("L{}_{}", labels_++, kCopyMark); }

Operand Writer::compute(Type type, std::string_view instruction, const std::vector<Operand>& operands) {
  const std::string list = join(operands, ", ");
  return once(format("{} {}", instruction, list), [&] {
    Operand result = fresh(type);
    line("{} {}, {}", instruction, result, list);
    return result;
  });
}

Operand Writer::both(const Operand& a, const Operand& b) {
  if (a == kTrue || b == kFalse || a == b) return b;
  return b == kTrue || a == kFalse ? a : compute(Type::b1, "and.pred", {a, b});
}

Operand Writer::either(const Operand& a, const Operand& b) {
  if (a == kFalse || b == kTrue || a == b) return b;
  return b == kFalse || a == kTrue ? a : compute(Type::b1, "or.pred", {a, b});
}

Operand Writer::negation(const Operand& a) {
  return a == kTrue ? kFalse : a == kFalse ? kTrue : compute(Type::b1, "not.pred", {a});
}

Operand Writer::select(Type type, const Operand& condition, const Operand& a, const Operand& b) {
  if (condition == kTrue || a == b) return a;
  if (condition == kFalse) return b;
  if (type != Type::b1) return compute(type, format("selp.{}", bits_suffix(type)), {a, b, condition});
  const Operand first = both(condition, a);
  return either(first, b == kFalse ? b : both(negation(condition), b));
}

Operand Writer::in_register(Type type, const Operand& operand) {
  return is_number(operand) ? compute(type, format("mov.{}", bits_suffix(type)), {operand}) : operand;
}

Operand Writer::pack(const Operand& low, const Operand& high) {
  return compute(Type::u64, "mov.b64",
                 {format("{{{}, {}}}", in_register(Type::u32, low), in_register(Type::u32, high))});
}

Operand Writer::half(const Operand& wide, bool upper) {
  if (is_number(wide)) return number(std::stoull(wide, nullptr, 0) >> 32 * upper);
  if (!upper) return compute(Type::u32, "cvt.u32.u64", {wide});
  return once("high " + wide, [&] {
    Operand high = fresh(Type::u32);
    line("mov.b64 {{{}, {}}}, {}", fresh(Type::u32), high, wide);
    return high;
  });
}

Writer::Text Writer::take() {
  computed_.clear();
  keys_.clear();
  return std::exchange(text_, {});
}

std::string Writer::declarations() const {
  return format("\t.reg .pred %q<{}>;\n\t.reg .b32 %v<{}>;\n\t.reg .b64 %w<{}>;\n", registers_[0] + 1,
                registers_[1] + 1, registers_[2] + 1);
}

}  // namespace coxa::ptx
