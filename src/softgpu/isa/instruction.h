// A decoded instruction, in one form for all targets.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "softgpu/isa/opcodes.h"
#include "softgpu/isa/registers.h"

namespace coxa::isa {

// Operands have the hardware's numbers: scalar registers, then constants, then from kFirstVector the vector file.
constexpr uint16_t kLiteral = 255;
constexpr uint16_t kFirstVector = 256;
constexpr uint16_t kNoOperand = 0xffff;

// Which part of a register an SDWA operand is.
enum class Part : uint8_t { byte0, byte1, byte2, byte3, word0, word1, whole };

struct Source {
  uint16_t code = kNull;
  bool negate = false;
  bool absolute = false;
  bool upper = false;  // OP_SEL: a 16-bit operand is the upper half
  Part part = Part::whole;
  bool sign_extend = false;
  // For the upper half of a packed result.
  bool second_negate = false;
  bool second_upper = false;
};

// How source 0 moves between lanes.
struct Dpp {
  bool groups_of_eight = false;  // DPP8: `control` holds eight 3-bit lane numbers
  uint32_t control = 0;
  uint8_t row_mask = 0xf;
  uint8_t bank_mask = 0xf;
  bool zero_if_missing = false;  // BOUND_CTRL; otherwise a lane with no source is not written
  bool fetch_inactive = false;
};

// How far a memory instruction reaches.
enum class Scope : uint8_t { compute_unit, shader_engine, device, system };

struct MemoryFields {
  uint16_t address = kNoOperand;  // vector: the address, or the offset from `base`
  uint16_t index = kNoOperand;    // vector: a buffer's record
  uint16_t base = kNoOperand;     // scalar: the base address, or a buffer's descriptor
  uint16_t scalar_offset = kNoOperand;
  uint16_t data = kNoOperand;
  uint16_t second_data = kNoOperand;
  int32_t offset = 0;
  bool glc = false;  // on an atomic, return the old value
  bool coherent = false;
  Scope scope = Scope::compute_unit;  // on the families whose instructions have one
  bool system_scope = false;          // of an atomic, on the families whose instructions say
  bool to_lds = false;
  bool gds = false;
  uint8_t format = 0;  // of a typed buffer instruction
};

struct ImageOperands {
  // clang-format off
  enum class Dimension : uint8_t { line, plane, volume, cube, lines, planes, samples, sample_planes, as_described };
  // clang-format on

  // The registers of the first addresses. Further ones follow the last of these.
  std::array<uint16_t, 5> addresses{};
  uint8_t named = 1;
  uint16_t sampler = 0;
  uint8_t channels = 0;  // DMASK
  Dimension dimension = Dimension::as_described;
  bool unnormalised = false;
  bool short_addresses = false, short_data = false;  // A16 and D16
  bool reports = false;                              // TFE or LWE: a word of status follows the results

  uint16_t address(uint32_t index) const {
    return index < named ? addresses[index] : addresses[named - 1] + index - (named - 1);
  }
};

struct Instruction {
  enum class Unused : uint8_t { zero, sign_extend, preserve };  // what SDWA does with the rest of the destination

  const Opcode* opcode = nullptr;
  uint32_t size = 0;  // in bytes
  uint64_t bits = 0;  // the first two words
  uint32_t literal = 0;
  int16_t immediate = 0;

  std::array<Source, 3> sources;
  uint16_t destination = kNull;
  uint16_t mask_destination = kVcc;  // of a comparison or a carry
  uint16_t mask_source = kVcc;       // of a select or a carry
  bool upper_destination = false;
  bool clamp = false;
  uint8_t output_scale = 0;  // OMOD

  bool sdwa = false;
  Part destination_part = Part::whole;
  Unused unused = Unused::zero;
  std::optional<Dpp> dpp;
  MemoryFields memory;
  ImageOperands image;

  std::string_view name() const { return opcode->name; }
  Encoding encoding() const { return opcode->encoding; }
  const FamilyInfo& family() const { return family_of(opcode->target); }
  uint32_t field(int first, int width) const { return bits >> first & ((uint64_t{1} << width) - 1); }
};

constexpr size_t kLongestInstruction = 4;  // words

// One instruction, or two that run as one: a VOPD pair, or a matrix product after its scales. The first has the size.
struct Decoded {
  Instruction first;
  std::optional<Instruction> second;
};

// Nothing if the words are no instruction of the target.
std::optional<Decoded> decode(Target target, std::span<const uint32_t, kLongestInstruction> words);

}  // namespace coxa::isa
