// How registers are numbered, on every target, and the fields of the MODE register.
#pragma once

#include <cstdint>

namespace coxa::isa {

constexpr uint32_t kMaxLanes = 64;

// Scalar registers have CDNA's operand numbers. The gap after EXEC takes the tail of a wide operand.
constexpr uint16_t kVcc = 106;
constexpr uint16_t kTrapTemporaries = 108;
constexpr uint16_t kM0 = 124;
constexpr uint16_t kNull = 125;
constexpr uint16_t kExec = 126;
constexpr uint16_t kAddressableScalars = 128;
constexpr uint16_t kMode = 144;
constexpr uint16_t kComputeUnit = 145;  // which unit the wave claims to run on
constexpr uint16_t kSyncTicket = 146;   // a pair: the wave's ticket while it waits at the global wave sync unit
constexpr uint16_t kScalarRegisters = 148;

// The vector file holds the ordinary registers, the accumulation registers, and spare ones in which a definition stages
// data within one instruction.
constexpr uint16_t kFirstAccumulator = 256;
constexpr uint16_t kFirstSpare = 512;
constexpr uint16_t kVectorRegisters = kFirstSpare + 32;

// The settings that code is translated for: the MODE register, with our own fields in bits that compute leaves idle.
struct Mode {
  static constexpr uint32_t kRounding = 0xf;    // 2 bits for f32, then 2 for f64 and f16
  static constexpr uint32_t kDenormals = 0xf0;  // likewise: keep inputs, keep results
  static constexpr uint32_t kClampNan = 1 << 8;
  static constexpr uint32_t kIeee = 1 << 9;
  static constexpr uint32_t kSaturateHalves = 1 << 23;
  static constexpr uint32_t kSettable = kRounding | kDenormals | kClampNan | kIeee | kSaturateHalves;
  static constexpr uint32_t kWave32 = 1 << 26;
  static constexpr uint32_t kIndexedShift = 28;  // 4 bits: M0 is added to source 0, 1, 2 or to the destination

  uint32_t bits = 0;

  bool has(uint32_t flag) const { return (bits & flag) != 0; }
  uint32_t lanes() const { return has(kWave32) ? 32 : 64; }
  uint32_t rounding(bool single) const { return bits >> (single ? 0 : 2) & 3; }
  bool flushes_inputs(bool single) const { return !has(single ? 0x10 : 0x40); }
  bool flushes_results(bool single) const { return !has(single ? 0x20 : 0x80); }
  bool indexes_any() const { return bits >> kIndexedShift != 0; }
  bool indexes(int operand) const { return has(1u << (kIndexedShift + operand)); }
  bool operator==(const Mode&) const = default;
};

}  // namespace coxa::isa
