// The meaning of each instruction, found by its name and family. A definition serves every encoding that has it.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>

#include "softgpu/isa/context.h"

namespace coxa::isa {

using Definition = std::function<void(Context&)>;

// Null if the instruction has no semantics.
const Definition* find_definition(const Opcode& opcode);

// A function of one to three values.
class Formula {
 public:
  using Arguments = std::array<Value, 3>;

  template <class Function>
    requires(!std::is_same_v<Function, Formula>)
  Formula(Function function) {
    if constexpr (std::is_invocable_v<Function, Value>) {
      unary_ = function;
    } else if constexpr (std::is_invocable_v<Function, Value, Value>) {
      binary_ = function;
    } else {
      ternary_ = function;
    }
  }

  int arity() const { return unary_ ? 1 : binary_ ? 2 : 3; }
  Value operator()(const Arguments& a) const {
    return unary_ ? unary_(a[0]) : binary_ ? binary_(a[0], a[1]) : ternary_(a[0], a[1], a[2]);
  }

 private:
  Value (*unary_)(Value) = nullptr;
  Value (*binary_)(Value, Value) = nullptr;
  Value (*ternary_)(Value, Value, Value) = nullptr;
};

// The elements of a result and of its sources; the last one given stands for the rest.
struct Signature {
  Signature(Element all) : Signature(all, all) {}
  Signature(Element result, Element a) : Signature(result, a, a) {}
  Signature(Element result, Element a, Element b) : Signature(result, a, b, b) {}
  Signature(Element result, Element a, Element b, Element c) : result(result), sources{a, b, c} {}

  Element result;
  std::array<Element, 3> sources;
};

// `formula` of the instruction's sources.
Value evaluate(Context& c, const Signature& signature, const Formula& formula);

// `formula` of integers. If the instruction clamps, it is worked out in 64 bits and held to the range of `result`.
Value evaluate_saturating(const Context& c, Element result, const Formula& formula, Formula::Arguments arguments);

// A set of families, as bits.
using Families = uint32_t;

constexpr Families only(Family family) { return Families{1} << static_cast<int>(family); }
constexpr Families kGfx9 = only(Family::cdna2) | only(Family::cdna3) | only(Family::cdna4);
constexpr Families kGfx11 = only(Family::rdna3);
constexpr Families kGfx12 = only(Family::rdna4);
constexpr Families kRdna = kGfx11 | kGfx12;

// Those whose rows in the table of targets hold `value`.
template <class T>
constexpr Families families_with(T TargetInfo::* column, T value) {
  Families families = 0;
  for (const TargetInfo& target : kTargets)
    if (target.*column == value) families |= only(target.family);
  return families;
}

// Adds definitions for some families. `names` are separated by spaces: one instruction as the targets spell it, or
// several that do the same. Of two definitions of a name for one family, the first holds.
class DefinitionTable {
 public:
  struct Entry {
    Families families;  // none of which is in another entry of the same name
    Definition definition;
  };
  using Entries = std::unordered_multimap<std::string, Entry>;

  DefinitionTable(Entries& entries, Families families) : entries_(entries), families_(families) {}

  // For instructions whose meaning holds in fewer families.
  DefinitionTable within(Families families) const { return {entries_, families_ & families}; }

  void define(std::string_view names, const Definition& definition);

  // The destination becomes `formula` of the sources.
  void compute(std::string_view names, Signature signature, Formula formula);

  // Likewise, for integer instructions that saturate when their clamp bit is set.
  void saturating(std::string_view names, Signature signature, Formula formula);

  // For waits, hints and cache controls that mean nothing where every access is done at once.
  void ignore(std::string_view names);

 private:
  Entries& entries_;
  Families families_;
};

// "u16", "f32" and so on, as mnemonics spell it.
const char* suffix(Element element);

// Formulas that several files share.
namespace formula {
Value identity(Value a);
Value add(Value a, Value b);
Value sub(Value a, Value b);
Value sub_reversed(Value a, Value b);
Value mul(Value a, Value b);
Value mul_add(Value a, Value b, Value c);
Value fma_half(Value a, Value b, Value c);
Value shift_left_reversed(Value count, Value a);
Value shift_right_reversed(Value count, Value a);
Value shift_half_left(Value count, Value a);
Value shift_half_right(Value count, Value a);
Value minimum(Value a, Value b);  // IEEE 754-2019's, in which a NaN wins
Value maximum(Value a, Value b);
Value next_random(Value seed);
Value bit_mask(Value width, Value first);
Value bit_field(Value a, Value first, Value width);
}  // namespace formula

// One function for each file in definitions/.
void define_scalar(DefinitionTable& table);
void define_control(DefinitionTable& table);
void define_integer(DefinitionTable& table);
void define_float(DefinitionTable& table);
void define_convert(DefinitionTable& table);
void define_small_floats(DefinitionTable& table);
void define_compare(DefinitionTable& table);
void define_packed(DefinitionTable& table);
void define_moves(DefinitionTable& table);
void define_memory(DefinitionTable& table);
void define_transposing(DefinitionTable& table);
void define_images(DefinitionTable& table);
void define_matrix(DefinitionTable& table);
void define_global_sync(DefinitionTable& table);

}  // namespace coxa::isa
