// A kernel that is too large to compile whole is cut into functions. They keep the wave's registers in local memory,
// and each returns the pc, by which a loop in the kernel finds the next.
#pragma once

#include "softgpu/nvidia/ptx/emitter.h"

namespace coxa::ptx {

// The bytes that hold registers 0 to `end`.
uint32_t register_bytes(uint32_t end, LaneMap lanes);

Operand read_register(Emitter& e, Id id, uint32_t part);
void write_register(Emitter& e, Id id);

// Runs the pieces from `pc` on. It ends where there is none, and returns that pc and the words of EXEC.
std::array<Operand, 3> run_pieces(Emitter& e, const Operand& pc);

}  // namespace coxa::ptx
