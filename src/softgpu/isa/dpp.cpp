// The DPP controls. A row is 16 lanes, and a bank is 4 lanes of each row.
#include "softgpu/isa/dpp.h"

namespace coxa::isa {
namespace {

constexpr int kNoSource = -1;
constexpr int kReserved = -2;

int within_row(uint32_t control, int lane, DppControls controls) {
  const int column = lane % 16;
  const int n = static_cast<int>(control % 16);
  const auto at = [&](int other) { return other >= 0 && other < 16 ? lane - column + other : kNoSource; };
  if (control == 0x140) return at(15 - column);
  if (control == 0x141) return at(column ^ 7);
  switch (control - n) {
    case 0x100:  // row_shl
      return at(column + n);
    case 0x110:  // row_shr
      return at(column - n);
    case 0x120:  // row_ror
      return at((column - n) & 15);
    case 0x150:  // row_share, or row_newbcast
      return at(n);
    case 0x160:  // row_xmask
      return controls == DppControls::within_rows ? at(column ^ n) : kReserved;
    default:
      return kReserved;
  }
}

int across_rows(uint32_t control, int lane) {
  switch (control) {
    case 0x130:  // wave_shl
      return lane < 63 ? lane + 1 : kNoSource;
    case 0x134:  // wave_rol
      return (lane + 1) & 63;
    case 0x138:  // wave_shr
      return lane > 0 ? lane - 1 : kNoSource;
    case 0x13c:  // wave_ror
      return (lane - 1) & 63;
    case 0x142:  // row_bcast:15
      return lane >= 16 ? (lane & ~15) - 1 : kNoSource;
    case 0x143:  // row_bcast:31
      return lane >= 32 ? 31 : kNoSource;
    default:
      return kReserved;
  }
}

int source_lane(const Dpp& dpp, int lane, DppControls controls) {
  if (dpp.groups_of_eight) return (lane & ~7) | static_cast<int>(dpp.control >> 3 * (lane % 8) & 7);
  if (dpp.control < 0x100) return (lane & ~3) | static_cast<int>(dpp.control >> 2 * (lane % 4) & 3);
  const int source = within_row(dpp.control, lane, controls);
  return source == kReserved && controls == DppControls::across_rows ? across_rows(dpp.control, lane) : source;
}

}  // namespace

std::optional<DppPattern> dpp_pattern(const Dpp& dpp, DppControls controls) {
  DppPattern pattern;
  for (int lane = 0; lane < static_cast<int>(kMaxLanes); ++lane) {
    const int source = source_lane(dpp, lane, controls);
    if (source == kReserved) return std::nullopt;
    pattern.source[lane] = source == kNoSource ? lane : source;
    pattern.has_source |= uint64_t{source != kNoSource} << lane;
    pattern.enabled |= static_cast<uint64_t>(dpp.row_mask >> lane / 16 & dpp.bank_mask >> lane / 4 % 4 & 1) << lane;
  }
  return pattern;
}

}  // namespace coxa::isa
