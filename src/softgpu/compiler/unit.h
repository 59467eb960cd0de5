// The machine code that is compiled together: all that a wave can reach from an entry without a call or a return.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/targets.h"
#include "softgpu/isa/ir.h"
#include "softgpu/isa/memory.h"

namespace coxa::compiler {

// What every workgroup that enters at the start of a kernel has in common.
struct KernelShape {
  std::vector<uint32_t> item_ids;  // each work-item's first vector register
  uint32_t lds_bytes = 0;
};

struct UnitBlock {
  static constexpr uint32_t kOutside = UINT32_MAX;

  isa::Block code;
  std::vector<bool> relocated;  // the nodes that are constants only as long as the code stays where it is

  // The blocks that the exit's `next` and `taken` lead to, if they are in the unit.
  uint32_t next = kOutside;
  uint32_t taken = kOutside;
};

struct Unit {
  std::vector<UnitBlock> blocks;      // the entry is first; empty if `problem` is set
  std::optional<KernelShape> kernel;  // without it, nothing is assumed about the registers at the entry
  uint32_t instructions = 0;
  const char* problem = nullptr;  // why the code cannot be compiled
};

// Blocks that only the interpreter can run stay outside the unit, and so does what lies beyond a limit on its size.
Unit discover_unit(Target target, const isa::Memory& memory, isa::Location entry);

}  // namespace coxa::compiler
