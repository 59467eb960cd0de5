// The machine code that is compiled together: all that a wave can reach from an entry without a call or a return, or
// for an engine that has no interpreter to leave to, a whole program.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/targets.h"
#include "softgpu/isa/ir.h"
#include "softgpu/isa/memory.h"

namespace coxa::compiler {

// What every workgroup that enters at the start of a kernel has in common.
struct KernelShape {
  std::vector<uint32_t> item_ids;  // each work-item's first vector register; empty if workgroups differ in shape
  uint32_t lds_bytes = 0;
  std::vector<uint32_t> workgroup_registers;  // the scalar registers that differ from one workgroup to the next

  // The pair of registers that points to the arguments, of which the engine can supply this many bytes.
  uint32_t argument_register = 0;
  uint32_t argument_bytes = 0;
  std::map<uint32_t, uint32_t> known_arguments;  // words, by their offsets
};

struct UnitBlock {
  static constexpr uint32_t kOutside = UINT32_MAX;

  isa::Block code;
  std::vector<bool> relocated;  // the nodes that are constants only as long as the code stays where it is

  // The blocks that the exit's `next` and `taken` lead to, if they are in the unit.
  uint32_t next = kOutside;
  uint32_t taken = kOutside;

  // In a whole program, where an indirect exit is foreseen to lead, and the blocks that are there.
  std::vector<uint32_t> destinations;

  bool is_rare = false;  // a hint: no wave has come here yet, though many have come to the branch before it
};

struct Unit {
  std::vector<UnitBlock> blocks;      // the entry is first; empty if `problem` is set
  std::optional<KernelShape> kernel;  // without it, nothing is assumed about the registers at the entry
  uint32_t instructions = 0;
  const char* problem = nullptr;  // why the code cannot be compiled
  bool split_barriers = false;    // waves signal a barrier, and wait for it, in two steps
  bool is_whole = false;          // a wave leaves it only to fault, and then writes back just EXEC and the pc
  bool is_piece = false;          // of a whole program, and a wave leaves it as it does any unit

  // Each value that depends on where the code lies, once.
  std::vector<uint64_t> addresses;

  // Two units with the same fingerprint and shape differ in nothing but where they lie.
  std::string fingerprint;
};

// Blocks that only the interpreter can run stay outside the unit, and so does what lies beyond a limit on its size.
Unit discover_unit(Target target, const isa::Memory& memory, isa::Location entry);

// A kernel with all that it calls, in which calls and returns are jumps. It has no addresses and no fingerprint.
// `pointed_to` lists the functions that a call through a pointer may reach, and is asked only if there is such a call.
Unit discover_program(Target target, const isa::Memory& memory, isa::Location entry,
                      const std::function<std::vector<uint64_t>()>& pointed_to);

// A whole program as units of about this size, without copies. Where one would only raise a fault, there is none.
std::vector<Unit> cut_into_pieces(const Unit& whole, uint32_t most_instructions);

// UnitBlock::relocated, for a block that was translated no further than `end`.
std::vector<bool> find_relocated(Target target, const isa::Memory& memory, const isa::Block& block, uint64_t end);

// Whether every index of registers in the block can be checked on the way in, against kIndexedRegisters.
bool has_checkable_indices(const isa::Block& block, bool is_entry);

// Code indexes its registers with M0, to reach an array in them. A block that does is entered only with an index below
// this, the size of the largest array that LLVM keeps there.
constexpr uint32_t kIndexedRegisters = 32;

// What a read or a write of a register adds to its number, if anything.
isa::NodeId index_of(const isa::Node& node);

}  // namespace coxa::compiler
