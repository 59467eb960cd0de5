// What a definition sees of the instruction that it is translating: its operands, with every modifier applied.
#pragma once

#include <optional>
#include <string>

#include "softgpu/isa/builder.h"
#include "softgpu/isa/instruction.h"

namespace coxa::isa {

// How an operand lies in its register. Narrow ones are widened to u32, i32 or f32 when read and narrowed when written,
// so one formula serves every size.
enum class Element : uint8_t { u16, i16, f16, bf16, u24, i24, u32, i32, f32, u64, i64, f64 };

Type widened_type(Element element);

// The bits of a 16- or 24-bit element as a value, and back again; neither minds the mode.
Value widen(Value bits, Element element);
Value narrow(Value value, Element element);

// `value`, an i64, held to the range of an integer element.
Value saturate(Value value, Element element);

class Context {
 public:
  Context(Builder& builder, const Instruction& instruction, uint64_t pc);

  Builder& m;
  const Instruction& in;

  // The scalar register, constant or vector register with this number, as it is.
  Value operand(uint16_t code, Element element = Element::u32);

  Value source(int index, Element element) { return source(index, in.sources[index], element); }
  Value source(int index, const Source& source, Element element) {
    return interpret(source_bits(index, source, element), element);
  }
  Value literal(Element element) { return source(0, {.code = kLiteral}, element); }

  // A source as it is before it is widened or flushed.
  Value source_bits(int index, Element element) { return source_bits(index, in.sources[index], element); }

  // The bits of a source, for instructions that give its modifiers a meaning of their own.
  Value plain_source(int index) { return source(index, {.code = in.sources[index].code}, Element::u32); }

  // For minimums and maximums: from now on a source signals if, and only if, it is a signalling NaN in IEEE mode.
  void mind_signalling_nans() { minds_signalling_ = true; }

  // The destination, read as the third source.
  Value accumulator(Element element);

  // What a packed source gives to the lower or upper half of the result.
  Value packed_source(int index, Element element, bool second) {
    return packed_source(index, in.sources[index], element, second);
  }
  Value packed_source(int index, const Source& given, Element element, bool second);

  // The bits that `value` leaves in a register, after scaling, clamping and flushing.
  Value finish(Value value, Element element);

  void result(Value value, Element element) { write(finish(value, element), element); }
  void write(Value bits, Element element = Element::u32);

  Value mask_source() { return m.lane_bit(operand(in.mask_source, mask_element())); }
  Value mask_of(Value condition);
  void mask_result(Value condition) { m.set_scalar(in.mask_destination, mask_of(condition)); }
  Element mask_element() const { return m.mask_type() == Type::u64 ? Element::u64 : Element::u32; }

  // The number within the vector file of a vector operand; rejects the instruction if `code` is none.
  uint16_t vector_number(uint16_t code);

  // Control flow. Any of these makes the instruction the last of its block.
  uint64_t pc() const { return pc_; }
  uint64_t next_pc() const { return pc_ + in.size; }
  Exit& end_block(Exit::Kind kind);
  void reject(std::string_view why);
  const std::optional<Exit>& exit() const { return exit_; }

 private:
  Value inline_constant(uint16_t code, Element element);
  Value fetch(int index, uint16_t code, Element element);
  Value register_index(int operand);
  Value source_bits(int index, Source source, Element element);
  Value interpret(Value bits, Element element) const;
  Value merge_part(Value bits, Value old);
  bool names_halves() const;
  bool keeps_other_half() const;

  uint64_t pc_;
  bool minds_signalling_ = false;
  Value dpp_lane_;     // where each lane takes source 0 from
  Value dpp_found_;    // whether that lane exists and may be read
  Value dpp_enabled_;  // whether the lane is written
  std::optional<Exit> exit_;
};

}  // namespace coxa::isa
