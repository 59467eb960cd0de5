// What tells one build of a library from another.
#pragma once

#include <string>

namespace coxa::jit {

// The notes of the loaded file that holds `address`, among which is the linker's digest of it.
std::string build_id_of(const void* address);

}  // namespace coxa::jit
