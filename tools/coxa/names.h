// C++ names, cut down to what a reader needs.
#pragma once

#include <string>
#include <string_view>

namespace coxa::tools {

// A function's or variable's demangled name with its scopes, but no return type, template arguments or parameters:
// `ns::f<int>(int)::{lambda(int)#1}::operator()(int) const` is `ns::f::lambda`. One that cannot be read is unchanged.
std::string short_name(std::string_view name);

}  // namespace coxa::tools
