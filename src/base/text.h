// Formatting and small string helpers.
#pragma once

#include <fmt/base.h>

#include <string>
#include <string_view>
#include <vector>

namespace coxa {

std::string vformat(fmt::string_view pattern, fmt::format_args args);

template <class... Args>
std::string format(fmt::format_string<Args...> pattern, Args&&... args) {
  return coxa::vformat(pattern.get(), fmt::make_format_args(args...));
}

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// Users' text for a message: in double quotes, with control characters escaped.
std::string in_quotes(std::string_view text);

// A C++ symbol as its author wrote it; any other name is returned unchanged.
std::string demangle(const std::string& symbol);

}  // namespace coxa
