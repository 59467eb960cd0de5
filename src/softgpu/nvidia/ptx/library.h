// The PTX of device/library.cu, from which a module takes what it needs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "softgpu/isa/routines.h"

namespace coxa::ptx::library {

// The definitions of these functions.
std::string text_of(const std::vector<std::string>& functions);

// A routine's body as statements. It takes its arguments from 64-bit operands, and puts its result in a 64-bit
// register. `rounding` is a suffix such as "rn".
std::string inline_routine(isa::Routine routine, const std::vector<std::string>& arguments, const std::string& result,
                           std::string_view rounding);

}  // namespace coxa::ptx::library
