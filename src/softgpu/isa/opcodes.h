// Every opcode of each target, by name.
#pragma once

#include <cstdint>
#include <span>

#include "softgpu/isa/family.h"

namespace coxa::isa {

struct Opcode {
  Target target;
  Encoding encoding;
  uint16_t number;
  char name[36];  // in place, so that the table needs no relocation and is paged in only where it is read
};

// In order of target, encoding and number.
std::span<const Opcode> all_opcodes();

// Null if the target has no such instruction.
const Opcode* find_opcode(Target target, Encoding encoding, uint32_t number);

}  // namespace coxa::isa
