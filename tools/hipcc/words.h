// Command lines as text: splitting them into words, and quoting words, as a shell does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coxa::tools {

using Words = std::vector<std::string>;

// Honours quotes and backslashes, and expands nothing.
Words split_words(std::string_view text);

// Text that split_words, or a shell, turns back into the same words.
std::string quote_words(const Words& words);

// Replaces each @FILE with the words in FILE. One that cannot be read stays, for clang to complain about.
Words expand_response_files(const Words& words);

}  // namespace coxa::tools
