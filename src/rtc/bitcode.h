// What the linker's inputs hold: LLVM's bitcode, bare or in bundles, host objects and archives.
#pragma once

#include <optional>

#include "rtc/toolchain.h"

namespace coxa::rtc {

bool is_bitcode(std::string_view bytes);

// The major version of the LLVM that wrote this bitcode, which no older one can read. Text does not say.
std::optional<int> llvm_version_of(const Module& module);

// The content decides, because callers often give hipcc's bundles as plain bitcode.
bool may_hold_modules(std::string_view bytes);

// The input's modules for a target, named after `name`. It is a failure if it has none.
Result<std::vector<Module>> modules_in(std::string_view bytes, const std::string& name, const std::string& target);

}  // namespace coxa::rtc
