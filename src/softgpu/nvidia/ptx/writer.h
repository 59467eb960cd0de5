// The text of one PTX function, a block at a time. Within a block, equal computations are written once.
#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/text.h"
#include "softgpu/isa/ir.h"

namespace coxa::ptx {

using isa::Type;

// A register, or a constant in hexadecimal. Registers have only a width, so any instruction of that width takes them.
using Operand = std::string;

// Predicates that the function sets at its entry.
inline const Operand kTrue = "%true", kFalse = "%false";

// In a label, this stands for the number of the block's copy.
constexpr char kCopyMark = '#';

Operand number(uint64_t bits, Type type = Type::u32);

// A constant as an instruction on floats must have it.
Operand as_float(const Operand& operand, Type type);

// Such as "s32", and such as "b32".
const char* suffix(Type type);
const char* bits_suffix(Type type);

class Writer {
 public:
  struct Text {
    std::string hot;
    std::string cold;  // reached by branches from the hot text, to which it returns
  };

  Operand fresh(Type type);
  std::string label();

  template <class... Args>
  void line(fmt::format_string<Args...> pattern, Args&&... args) {
    out() += '\t' + coxa::format(pattern, std::forward<Args>(args)...) + ";\n";
  }
  void verbatim(std::string_view text) { out() += text; }
  void place(const std::string& label) { out() += label + ":\n"; }

  // What goes before an instruction that runs only if `condition` holds.
  static std::string when(const Operand& condition) { return condition == kTrue ? "" : "@" + condition + " "; }

  // A result that depends on nothing but the operands.
  Operand compute(Type type, std::string_view instruction, const std::vector<Operand>& operands);

  // Likewise for what takes several instructions, or has several results: `make` runs unless `key` is known.
  template <class Make>
  Operand once(const std::string& key, Make make) {
    if (const auto found = computed_.find(key); found != computed_.end()) return found->second;
    Operand result = make();
    keys_.push_back(key);
    return computed_[key] = std::move(result);
  }

  Operand both(const Operand& a, const Operand& b);
  Operand either(const Operand& a, const Operand& b);
  Operand negation(const Operand& a);
  Operand select(Type type, const Operand& condition, const Operand& a, const Operand& b);
  Operand pack(const Operand& low, const Operand& high);
  Operand half(const Operand& wide, bool upper);
  Operand in_register(Type type, const Operand& operand);

  // Writes code that not every path runs, so that nothing later uses what it computes.
  template <class Write>
  void aside(bool is_cold, Write write) {
    const size_t known = keys_.size();
    const bool was_cold = std::exchange(is_cold_, is_cold);
    write();
    is_cold_ = was_cold;
    for (; keys_.size() > known; keys_.pop_back()) computed_.erase(keys_.back());
  }

  // Ends a block.
  Text take();
  std::string declarations() const;

 private:
  std::string& out() { return is_cold_ ? text_.cold : text_.hot; }

  Text text_;
  bool is_cold_ = false;
  std::array<uint32_t, 3> registers_{};  // predicates, words and pairs
  uint32_t labels_ = 0;
  std::unordered_map<std::string, Operand> computed_;
  std::vector<std::string> keys_;
};

}  // namespace coxa::ptx
