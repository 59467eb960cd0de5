// Turns hipcc's command line into clang's.
#pragma once

#include "base/result.h"
#include "hipcc/words.h"

namespace coxa::tools {

// The name that the program was run under. As clang or clang++ it only points clang at the prefix; as hipcc it also
// takes C++ sources for HIP, optimises by default, links the runtime and knows AMD's options.
enum class Driver { hipcc, clang, clangxx };

Result<Words> clang_command(Driver driver, const Words& arguments);

// What hipcc adds to a compilation and to a link.
Words compile_flags();
Words link_flags();

}  // namespace coxa::tools
