// Users' text, made safe and short enough for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coxa::tools {

constexpr size_t kScreenColumns = 120, kScreenLines = 24;
// Stands for what was left out.
constexpr std::string_view kEllipsis = "...";

bool is_utf8(std::string_view text);

// Valid UTF-8 on one line. A tab becomes a space; any other control character, or a stray byte, becomes an escape.
std::string printable(std::string_view text);

// These take printable text. A character that may be wide counts as two columns.
size_t columns(std::string_view text);
std::string cut_end(std::string_view text, size_t room);
std::string cut_middle(std::string_view text, size_t room);
// Breaks at spaces.
std::vector<std::string> wrap(std::string_view text, size_t room);

// As in "1 byte" and "2 bytes".
std::string counted(size_t count, std::string_view noun);

}  // namespace coxa::tools
