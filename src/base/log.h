// Messages to the user, on standard error.
#pragma once

#include <string_view>

#include "base/text.h"

namespace coxa {

// Writes "coxa: TEXT" and a newline in one system call, so that threads' lines never mix.
void write_log_line(std::string_view text);

template <class... Args>
void report(fmt::format_string<Args...> pattern, Args&&... args) {
  write_log_line(coxa::vformat(pattern.get(), fmt::make_format_args(args...)));
}

}  // namespace coxa
