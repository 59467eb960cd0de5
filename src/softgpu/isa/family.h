// What sets one family's machine code apart from another's, other than the meanings of single instructions.
#pragma once

#include <cstdint>
#include <span>

#include "base/targets.h"
#include "softgpu/isa/encoding.h"
#include "softgpu/isa/registers.h"

namespace coxa::isa {

// In place of a bit's position, for a flag that a family does not encode.
constexpr uint8_t kNeverSet = 0xfe;
constexpr uint8_t kAlwaysSet = 0xff;

// Where the flags of memory instructions lie in their first two words.
struct MemoryFlags {
  struct Scalar {
    uint8_t glc, has_immediate, has_register;
  } scalar;
  struct Shared {
    uint8_t gds, accumulator;
  } shared;
  struct Flat {
    uint8_t glc, coherent;
    uint8_t streaming;  // cancels `coherent`
    uint8_t system_scope, to_lds, accumulator;
    uint8_t scratch_by_lane;  // with architected scratch
  } flat;
  struct Buffer {
    uint8_t has_offset, has_index, coherent, system_scope, to_lds, accumulator;
  } buffer;
  struct Image {
    uint8_t sampler, dimension;  // the first bits of these fields
    uint8_t glc, unnormalised, short_addresses, short_data, fails, warns, names_addresses, accumulator;
  } image;
};

// How a buffer's descriptor gives its bounds.
enum class BufferBounds : uint8_t {
  by_stride,   // on the index if there is a stride, and otherwise on the offset
  selectable,  // as its OOB_SELECT says; it also chooses the size of swizzled elements
};

// The DPP controls beyond those that every family has.
enum class DppControls : uint8_t {
  across_rows,  // shifts and broadcasts over the whole wave
  within_rows,  // row_xmask, DPP8 and FETCH_INACTIVE, in VOP3 too
};

struct FamilyInfo {
  std::span<const Format> formats;
  bool scoped_memory;  // a memory instruction has a scope and a hint in place of `flags`, and a vector one three words
  MemoryFlags flags;
  BufferBounds buffers;
  DppControls dpp;
  bool sdwa;
  bool true16;               // each half of a vector register is an operand, and a write keeps the other
  bool swaps_m0_and_null;    // their operand numbers
  bool architected_scratch;  // the hardware, not the kernel's prologue, sets up private memory
  bool architected_ids;      // a wave finds its workgroup's id, and its own, in the trap handler's registers
  bool split_barriers;       // a wave signals its workgroup's barrier with one instruction, and waits with another
  bool ieee_mode_bits;       // MODE has IEEE and DX10_CLAMP; otherwise instructions say how they treat NaNs
  bool marks_releases;     // an instruction of its own puts earlier stores first, and not just a wait for all accesses
  uint32_t register_unit;  // in which a kernel's descriptor counts vector registers; doubled for waves of 32
  uint32_t end_program;    // s_endpgm

  constexpr uint32_t settable_modes() const {
    return Mode::kSettable & ~(ieee_mode_bits ? 0 : Mode::kClampNan | Mode::kIeee);
  }
};

// clang-format off
inline constexpr FamilyInfo kCdna3 =
    {.formats = kGfx9Formats, .scoped_memory = false,
     .flags = {.scalar = {.glc = 16, .has_immediate = 17, .has_register = 14},
               .shared = {.gds = 16, .accumulator = 25},
               .flat = {.glc = 16, .coherent = 25, .streaming = kNeverSet, .system_scope = 25,
                        .to_lds = kNeverSet, .accumulator = 55, .scratch_by_lane = 13},
               .buffer = {.has_offset = 12, .has_index = 13, .coherent = 15, .system_scope = 15,
                          .to_lds = 16, .accumulator = 55}},
     .buffers = BufferBounds::by_stride, .dpp = DppControls::across_rows, .sdwa = true, .true16 = false,
     .swaps_m0_and_null = false, .architected_scratch = true, .architected_ids = false, .split_barriers = false,
     .ieee_mode_bits = true, .marks_releases = true, .register_unit = 8, .end_program = 0xbf81'0000};

// In the order of Family, which has those that run code first.
inline constexpr FamilyInfo kFamilies[] = {
    {.formats = kGfx9Formats, .scoped_memory = false,
     .flags = {.scalar = {.glc = 16, .has_immediate = 17, .has_register = 14},
               .shared = {.gds = 16, .accumulator = 25},
               .flat = {.glc = 16, .coherent = 25, .streaming = kNeverSet, .system_scope = kNeverSet,
                        .to_lds = 13, .accumulator = 55, .scratch_by_lane = kNeverSet},
               .buffer = {.has_offset = 12, .has_index = 13, .coherent = 15, .system_scope = kNeverSet,
                          .to_lds = 16, .accumulator = 55},
               .image = {.sampler = 53, .dimension = kNeverSet, .glc = 13, .unnormalised = 12, .short_addresses = 15,
                         .short_data = 63, .fails = kNeverSet, .warns = 17, .names_addresses = kNeverSet,
                         .accumulator = 16}},
     .buffers = BufferBounds::by_stride, .dpp = DppControls::across_rows, .sdwa = true, .true16 = false,
     .swaps_m0_and_null = false, .architected_scratch = false, .architected_ids = false, .split_barriers = false,
     .ieee_mode_bits = true, .marks_releases = false, .register_unit = 8, .end_program = 0xbf81'0000},

    kCdna3,

    // A volatile store is marked with DLC alone, and a nontemporal one with SLC too.
    {.formats = kGfx11Formats, .scoped_memory = false,
     .flags = {.scalar = {.glc = 14, .has_immediate = kAlwaysSet, .has_register = kAlwaysSet},
               .shared = {.gds = 17, .accumulator = kNeverSet},
               .flat = {.glc = 14, .coherent = 13, .streaming = 15, .system_scope = kNeverSet,
                        .to_lds = kNeverSet, .accumulator = kNeverSet, .scratch_by_lane = 55},
               .buffer = {.has_offset = 54, .has_index = 55, .coherent = kNeverSet, .system_scope = kNeverSet,
                          .to_lds = kNeverSet, .accumulator = kNeverSet},
               .image = {.sampler = 58, .dimension = 2, .glc = 14, .unnormalised = 7, .short_addresses = 16,
                         .short_data = 17, .fails = 53, .warns = 54, .names_addresses = 0, .accumulator = kNeverSet}},
     .buffers = BufferBounds::selectable, .dpp = DppControls::within_rows, .sdwa = false, .true16 = true,
     .swaps_m0_and_null = true, .architected_scratch = true, .architected_ids = false, .split_barriers = false,
     .ieee_mode_bits = true, .marks_releases = true, .register_unit = 4, .end_program = 0xbfb0'0000},

    kCdna3,  // CDNA 4 only adds instructions

    {.formats = kGfx12Formats, .scoped_memory = true,
     .flags = {.shared = {.gds = kNeverSet, .accumulator = kNeverSet}},
     .buffers = BufferBounds::selectable, .dpp = DppControls::within_rows, .sdwa = false, .true16 = true,
     .swaps_m0_and_null = true, .architected_scratch = true, .architected_ids = true, .split_barriers = true,
     .ieee_mode_bits = false, .marks_releases = true, .register_unit = 4, .end_program = 0xbfb0'0000},
};
// clang-format on

static_assert(std::ranges::all_of(kRunnableTargets,
                                  [](Target target) {
                                    return static_cast<size_t>(info(target).family) < std::size(kFamilies);
                                  }),
              "a target that runs code needs its family's row");

constexpr const FamilyInfo& family_of(Target target) { return kFamilies[static_cast<int>(info(target).family)]; }

constexpr const Format* format_of(Target target, uint32_t word) {
  for (const Format& format : family_of(target).formats)
    if ((word & format.mask) == format.match) return &format;
  return nullptr;
}

}  // namespace coxa::isa
