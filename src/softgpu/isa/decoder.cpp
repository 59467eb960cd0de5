// Takes the fields of each format apart.
#include <algorithm>
#include <utility>

#include "softgpu/isa/instruction.h"

namespace coxa::isa {
namespace {

constexpr uint16_t kDpp8 = 233;
constexpr uint16_t kDpp8FetchInactive = 234;
constexpr uint16_t kSdwa = 249;
constexpr uint16_t kDpp16 = 250;

bool contains(std::string_view name, std::string_view part) { return name.find(part) != std::string_view::npos; }

// These are followed by a constant whatever their sources are.
bool has_own_literal(std::string_view name) {
  return contains(name, "ak_f") || contains(name, "mk_f") || contains(name, "_imm32_");
}

// In VOP3 these hold a scalar destination where the rest hold ABS and OP_SEL.
bool writes_carry(std::string_view name) {
  return contains(name, "_co_") || name.starts_with("v_div_scale") || name.starts_with("v_mad_u64") ||
         name.starts_with("v_mad_i64");
}

int32_t sign_extended(uint32_t value, int width) { return static_cast<int32_t>(value << (32 - width)) >> (32 - width); }

class Decoder {
 public:
  Decoder(const Opcode& opcode, const Format& format, std::span<const uint32_t, kLongestInstruction> words)
      : family_(family_of(opcode.target)), next_word_(words[std::min<size_t>(format.words, 2)]) {
    in_.opcode = &opcode;
    in_.size = 4 * format.words;
    in_.bits = words[0] | (format.words > 1 ? uint64_t{words[1]} << 32 : 0);
  }

  Instruction decode() && {
    const Encoding encoding = in_.encoding();
    if (encoding <= Encoding::sopp) scalar_alu();
    if (encoding == Encoding::smem) family_.scoped_memory ? scoped_scalar_memory() : scalar_memory();
    if (encoding >= Encoding::vop1 && encoding <= Encoding::vopc) short_vector();
    if (encoding == Encoding::vop3 || encoding == Encoding::vop3p) long_vector();
    if (encoding == Encoding::ds) shared_memory();
    if (encoding >= Encoding::flat && encoding <= Encoding::global)
      family_.scoped_memory ? scoped_flat_memory() : flat_memory();
    if (encoding == Encoding::mubuf || encoding == Encoding::mtbuf)
      family_.scoped_memory ? scoped_buffer_memory() : buffer_memory();
    if (encoding == Encoding::mtbuf) in_.memory.format = bits(family_.scoped_memory ? 55 : 19, 7);
    if (encoding >= Encoding::mimg) family_.scoped_memory ? scoped_image() : image();
    return with_literal();
  }

  Instruction dual_half(bool second) && {
    const int first = second ? 32 : 0;
    in_.sources[0].code = operand(first, 9);
    in_.sources[1].code = vector(first + 9);
    in_.destination = second ? kFirstVector + (bits(49, 7) << 1 | !bit(56)) : vector(56);
    return with_literal();
  }

 private:
  uint32_t bits(int first, int width) const { return in_.field(first, width); }
  bool bit(int at) const { return at == kAlwaysSet || (at != kNeverSet && bits(at, 1) != 0); }
  uint32_t extra(int first, int width) const { return next_word_ >> first & ((1u << width) - 1); }

  uint16_t renumbered(uint32_t code) const {
    return family_.swaps_m0_and_null && (code == kM0 || code == kNull) ? code ^ 1 : code;
  }
  uint16_t operand(int first, int width) const { return renumbered(bits(first, width)); }
  uint16_t vector(int first) const { return kFirstVector + bits(first, 8); }
  uint16_t data_register(int first, int accumulator_bit) const {
    return vector(first) + (bit(accumulator_bit) ? kFirstAccumulator : 0);
  }

  Instruction with_literal() {
    bool present = has_own_literal(in_.name()) || in_.memory.scalar_offset == kLiteral;
    for (const Source& source : in_.sources) present |= source.code == kLiteral;
    in_.literal = next_word_;
    if (present) in_.size += 4;
    return in_;
  }

  void scalar_alu() {
    const Encoding encoding = in_.encoding();
    in_.immediate = static_cast<int16_t>(bits(0, 16));
    if (encoding != Encoding::sopc && encoding != Encoding::sopp) in_.destination = operand(16, 7);
    if (encoding <= Encoding::sopc) in_.sources[0].code = operand(0, 8);
    if (encoding == Encoding::sop2 || encoding == Encoding::sopc) in_.sources[1].code = operand(8, 8);
    if (encoding == Encoding::sopk) in_.sources[0].code = in_.destination;
  }

  void short_vector() {
    in_.sources[0].code = operand(0, 9);
    if (in_.encoding() != Encoding::vop1) in_.sources[1].code = vector(9);
    if (in_.encoding() != Encoding::vopc) in_.destination = vector(17);
    if (in_.name() == "v_readfirstlane_b32") in_.destination = operand(17, 7);
    if (family_.sdwa && in_.sources[0].code == kSdwa) return sdwa();
    if (!dpp() || in_.dpp->groups_of_eight) return;
    for (int i = 0; i < 2; ++i) {
      in_.sources[i].negate = extra(20 + 2 * i, 1);
      in_.sources[i].absolute = extra(21 + 2 * i, 1);
    }
  }

  void sdwa() {
    const auto part = [&](int first) { return static_cast<Part>(extra(first, 3) > 6 ? 6 : extra(first, 3)); };
    in_.sdwa = true;
    in_.size += 4;
    for (int i = 0; i < (in_.encoding() == Encoding::vop1 ? 1 : 2); ++i) {
      const int first = 16 + 8 * i;
      const uint32_t number = i == 0 ? extra(0, 8) : bits(9, 8);
      in_.sources[i] = {.code = static_cast<uint16_t>(extra(first + 7, 1) ? number : kFirstVector + number),
                        .negate = extra(first + 4, 1) != 0,
                        .absolute = extra(first + 5, 1) != 0,
                        .part = part(first),
                        .sign_extend = extra(first + 3, 1) != 0};
    }
    if (in_.encoding() == Encoding::vopc) {
      if (extra(15, 1)) in_.mask_destination = extra(8, 7);
      return;
    }
    in_.destination_part = part(8);
    in_.unused = static_cast<Instruction::Unused>(extra(11, 2));
    in_.clamp = extra(13, 1);
    in_.output_scale = extra(14, 2);
  }

  bool dpp() {
    const uint16_t code = in_.sources[0].code;
    const bool within_rows = family_.dpp == DppControls::within_rows;
    if (code == kDpp16) {
      in_.dpp = {.control = extra(8, 9),
                 .row_mask = static_cast<uint8_t>(extra(28, 4)),
                 .bank_mask = static_cast<uint8_t>(extra(24, 4)),
                 .zero_if_missing = extra(19, 1) != 0,
                 .fetch_inactive = within_rows && extra(18, 1)};
    } else if (within_rows && (code == kDpp8 || code == kDpp8FetchInactive)) {
      in_.dpp = {
          .groups_of_eight = true, .control = extra(8, 24), .zero_if_missing = true, .fetch_inactive = code != kDpp8};
    } else {
      return false;
    }
    in_.sources[0].code = kFirstVector + extra(0, 8);
    in_.size += 4;
    return true;
  }

  void long_vector() {
    const std::string_view name = in_.name();
    const bool packed = in_.encoding() == Encoding::vop3p;
    const bool carries = writes_carry(name);
    for (int i = 0; i < 3; ++i) {
      Source& source = in_.sources[i];
      source.code = operand(32 + 9 * i, 9);
      source.negate = bit(61 + i);
      if (carries) continue;
      source.upper = bit(11 + i);
      (packed ? source.second_negate : source.absolute) = bit(8 + i);
      source.second_upper = packed && bit(i == 2 ? 14 : 59 + i);
    }
    const bool scalar_result = name.starts_with("v_cmp") || name.starts_with("v_read") || name.starts_with("v_s_");
    in_.destination = scalar_result ? operand(0, 7) : vector(0);
    in_.mask_destination = carries ? operand(8, 7) : operand(0, 7);
    in_.mask_source = in_.sources[2].code;
    in_.upper_destination = !packed && !carries && bit(14);
    in_.clamp = bit(15);
    in_.output_scale = packed ? 0 : bits(59, 2);
    if (family_.dpp == DppControls::within_rows) dpp();
  }

  void scalar_memory() {
    MemoryFields& memory = in_.memory;
    const MemoryFlags::Scalar& flags = family_.flags.scalar;
    memory.base = 2 * bits(0, 6);
    memory.data = in_.destination = operand(6, 7);
    memory.glc = memory.coherent = bit(flags.glc);
    const bool has_immediate = bit(flags.has_immediate);
    if (has_immediate) memory.offset = sign_extended(bits(32, 21), 21);
    if (bit(flags.has_register)) {
      memory.scalar_offset = operand(57, 7);
    } else if (!has_immediate) {
      memory.scalar_offset = bits(32, 7);
    }
  }

  void shared_memory() {
    const MemoryFlags::Shared& flags = family_.flags.shared;
    in_.memory = {.address = vector(32),
                  .data = data_register(40, flags.accumulator),
                  .second_data = data_register(48, flags.accumulator),
                  .offset = static_cast<int32_t>(bits(0, 16)),
                  .gds = bit(flags.gds)};
    in_.destination = data_register(56, flags.accumulator);
  }

  void flat_memory() {
    MemoryFields& memory = in_.memory;
    const MemoryFlags::Flat& flags = family_.flags.flat;
    const bool flat = in_.encoding() == Encoding::flat;
    const bool scratch = in_.encoding() == Encoding::scratch;
    const uint16_t base = operand(48, 7);
    if (!flat && base != 0x7f && base != kNull) memory.base = base;

    // Where the hardware sets up scratch, a bit says whether a vector offset is added; elsewhere it is one or the
    // other.
    const bool scratch_is_vector = family_.architected_scratch ? bit(flags.scratch_by_lane) : memory.base == kNoOperand;
    if (!scratch || scratch_is_vector) memory.address = vector(32);

    memory.offset = flat ? static_cast<int32_t>(bits(0, 12)) : sign_extended(bits(0, 13), 13);
    memory.data = data_register(40, flags.accumulator);
    memory.glc = bit(flags.glc);
    memory.coherent = memory.glc || (bit(flags.coherent) && !bit(flags.streaming));
    memory.system_scope = bit(flags.system_scope);
    memory.to_lds = contains(in_.name(), "_lds_") || bit(flags.to_lds);
    in_.destination = data_register(56, flags.accumulator);
  }

  void buffer_memory() {
    MemoryFields& memory = in_.memory;
    const MemoryFlags::Buffer& flags = family_.flags.buffer;
    const bool indexed = bit(flags.has_index);
    if (indexed) memory.index = vector(32);
    if (bit(flags.has_offset)) memory.address = vector(32) + indexed;
    memory.base = 4 * bits(48, 5);
    memory.scalar_offset = operand(56, 8);
    memory.offset = static_cast<int32_t>(bits(0, 12));
    memory.data = in_.destination = data_register(40, flags.accumulator);
    memory.glc = bit(14);
    memory.coherent = memory.glc || bit(flags.coherent);
    memory.system_scope = bit(flags.system_scope);
    memory.to_lds = contains(in_.name(), "_lds_") || bit(flags.to_lds);
  }

  // Each byte of the third word names another address.
  void name_addresses(uint32_t first) {
    for (uint32_t byte = 0; byte < 4; ++byte) in_.image.addresses[first + byte] = kFirstVector + extra(8 * byte, 8);
    in_.image.named = first + 4;
  }

  void image() {
    const MemoryFlags::Image& flags = family_.flags.image;
    in_.image = {.addresses = {vector(32)},
                 .sampler = static_cast<uint16_t>(4 * bits(flags.sampler, 5)),
                 .channels = static_cast<uint8_t>(bits(8, 4)),
                 .unnormalised = bit(flags.unnormalised),
                 .short_addresses = bit(flags.short_addresses),
                 .short_data = bit(flags.short_data),
                 .reports = bit(flags.fails) || bit(flags.warns)};
    if (flags.dimension != kNeverSet)
      in_.image.dimension = static_cast<ImageOperands::Dimension>(bits(flags.dimension, 3));
    in_.memory.base = 4 * bits(48, 5);
    in_.memory.data = in_.destination = data_register(40, flags.accumulator);
    in_.memory.glc = in_.memory.coherent = bit(flags.glc);
    if (!bit(flags.names_addresses)) return;
    name_addresses(1);
    in_.size += 4;
  }

  void scoped_image() {
    const bool samples = in_.encoding() == Encoding::vsample;
    in_.image = {.sampler = static_cast<uint16_t>(samples ? bits(55, 7) : 0),
                 .channels = static_cast<uint8_t>(bits(22, 4)),
                 .dimension = static_cast<ImageOperands::Dimension>(bits(0, 3)),
                 .unnormalised = samples && bit(13),
                 .short_addresses = bit(6),
                 .short_data = bit(5),
                 .reports = samples ? bit(3) || bit(40) : bit(55)};
    name_addresses(0);
    if (!samples) in_.image.addresses[in_.image.named++] = vector(56);
    in_.memory.base = bits(41, 7);
    in_.memory.data = in_.destination = vector(32);
    scope_and_hint(50);
  }

  // The lowest bit of an atomic's hint asks for the old value.
  void scope_and_hint(int first) {
    MemoryFields& memory = in_.memory;
    memory.scope = static_cast<Scope>(bits(first, 2));
    memory.glc = bit(first + 2) && contains(in_.name(), "_atomic_");
    memory.coherent = memory.glc || memory.scope != Scope::compute_unit;
    memory.system_scope = memory.scope == Scope::system;
  }

  void scoped_scalar_memory() {
    in_.memory = {.base = static_cast<uint16_t>(2 * bits(0, 6)),
                  .scalar_offset = operand(57, 7),
                  .data = operand(6, 7),
                  .offset = sign_extended(bits(32, 24), 24)};
    in_.destination = in_.memory.data;
    scope_and_hint(21);
  }

  void scoped_flat_memory() {
    MemoryFields& memory = in_.memory;
    if (const uint16_t base = operand(0, 7); in_.encoding() != Encoding::flat && base != kNull) memory.base = base;
    if (in_.encoding() != Encoding::scratch || bit(49)) memory.address = kFirstVector + extra(0, 8);
    memory.offset = sign_extended(extra(8, 24), 24);
    memory.data = vector(55);
    in_.destination = vector(32);
    scope_and_hint(50);
  }

  void scoped_buffer_memory() {
    MemoryFields& memory = in_.memory;
    const bool indexed = bit(63);
    if (indexed) memory.index = kFirstVector + extra(0, 8);
    if (bit(62)) memory.address = kFirstVector + extra(0, 8) + indexed;
    memory.base = bits(41, 7);
    memory.scalar_offset = operand(0, 7);
    memory.offset = static_cast<int32_t>(extra(8, 24));
    memory.data = in_.destination = vector(32);
    scope_and_hint(50);
  }

  const FamilyInfo& family_;
  uint32_t next_word_;  // after the first two, or after the only one
  Instruction in_;
};

// The product takes the scales only if it comes straight after them.
Decoded with_product(Instruction scales, std::span<const uint32_t, kLongestInstruction> words) {
  const Target target = scales.opcode->target;
  const Format* format = format_of(target, words[2]);
  const Opcode* opcode = format ? find_opcode(target, format->encoding, format->opcode(words[2])) : nullptr;
  scales.destination = kNoOperand;
  if (!opcode || !contains(opcode->name, "_f8f6f4")) return {scales};
  scales.size = 16;
  return {scales, Decoder(*opcode, *format, std::array{words[2], words[3], 0u, 0u}).decode()};
}

}  // namespace

std::optional<Decoded> decode(Target target, std::span<const uint32_t, kLongestInstruction> words) {
  const Format* format = format_of(target, words[0]);
  const Opcode* opcode = format ? find_opcode(target, format->encoding, format->opcode(words[0])) : nullptr;
  if (!opcode) return std::nullopt;
  if (format->encoding != Encoding::vopd) {
    const Instruction single = Decoder(*opcode, *format, words).decode();
    return single.name() == "v_mfma_ld_scale_b32" ? with_product(single, words) : Decoded{single};
  }

  const Opcode* first = find_opcode(target, Encoding::vopd, words[0] >> 22 & 0xf);
  if (!first) return std::nullopt;
  Decoded pair = {Decoder(*first, *format, words).dual_half(false), Decoder(*opcode, *format, words).dual_half(true)};
  if (pair.second->size > pair.first.size) pair.first.size = pair.second->size;
  return pair;
}

}  // namespace coxa::isa
