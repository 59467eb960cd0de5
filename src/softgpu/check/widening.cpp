#include "softgpu/check/widening.h"

#include "base/bits.h"

namespace coxa::check {
namespace {

using isa::Access;
using isa::Atomic;

bool can_spare_bytes(Atomic atomic) {
  using enum Atomic;
  return atomic == compare_swap || atomic == bit_and || atomic == bit_or || atomic == bit_xor || atomic == add_halves ||
         atomic == add_bfloats;
}

}  // namespace

uint64_t bytes_with_any(uint64_t bits) {
  uint64_t bytes = 0;
  for (int byte = 0; byte < 8; ++byte) bytes |= uint64_t{(bits >> 8 * byte & 0xff) != 0} << byte;
  return bytes;
}

bool may_be_widened(const Access& access, uint64_t address) {
  return access.bytes == 4 && address % 4 == 0 &&
         (access.kind == Access::Kind::load || (access.kind == Access::Kind::atomic && can_spare_bytes(access.atomic)));
}

uint64_t changed_bytes(const cpu::Wave& wave, const Access& access, uint32_t lane) {
  if (access.bytes != 4 || !can_spare_bytes(access.atomic)) return low_bits(access.bytes);
  const uint32_t data = wave.vgpr[access.data][lane];
  switch (access.atomic) {
    case Atomic::compare_swap:
      return bytes_with_any(data ^ wave.vgpr[access.second][lane]);
    case Atomic::bit_and:
      return bytes_with_any(~data);
    case Atomic::bit_or:
    case Atomic::bit_xor:
      return bytes_with_any(data);
    default:  // a zero of either sign is added to the other half
      return ((data & 0x7fff) != 0 ? 0b0011 : 0) | ((data & 0x7fff'0000) != 0 ? 0b1100 : 0);
  }
}

uint64_t replaced_bytes(const cpu::Wave& wave, const Access& access, uint32_t lane) {
  const uint32_t data = wave.vgpr[access.data][lane];
  if (access.bytes != 4 || (access.atomic != Atomic::bit_and && access.atomic != Atomic::bit_or)) return 0;
  return ~bytes_with_any(access.atomic == Atomic::bit_and ? data : ~data) & 0xf;
}

}  // namespace coxa::check
