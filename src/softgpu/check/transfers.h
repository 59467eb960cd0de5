// Checks the operations that run no kernel: copies by an engine, and frees.
#pragma once

#include "softgpu/check/program.h"

namespace coxa::check {

void check_copy(Program& program, const User& copy, uint64_t to, uint64_t from, uint64_t size);
void check_free(Program& program, const User& free, const Allocation& allocation, uint32_t host_stack);

}  // namespace coxa::check
