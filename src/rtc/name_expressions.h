// Finds the symbols that name expressions stand for. Each expression initialises a pointer in the program, and the
// object file's relocation for that pointer names the symbol.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coxa::rtc {

// The source to append to the program's.
std::string declare_name_pointers(const std::vector<std::string>& expressions);

// The symbol for each of `count` expressions, from an object that the compiler has just written. One that named no
// kernel or variable gives an empty string.
std::vector<std::string> read_name_pointers(std::string_view object, size_t count);

}  // namespace coxa::rtc
