#include "hipcc/words.h"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <sstream>

#include "base/text.h"

namespace coxa::tools {
namespace {

std::string quote_word(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("-_=+/.,:@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? R"('\'')" : std::string(1, c);
  return text + "'";
}

// `open` holds the files that are being read, so that one that names itself is not read for ever.
void expand(const Words& words, Words& open, Words& expanded) {
  for (const std::string& word : words) {
    std::ifstream file;
    if (word.starts_with('@') && std::ranges::find(open, word) == open.end()) file.open(word.substr(1));
    if (!file.is_open()) {
      expanded.push_back(word);
      continue;
    }
    std::ostringstream text;
    text << file.rdbuf();
    open.push_back(word);
    expand(split_words(text.str()), open, expanded);
    open.pop_back();
  }
}

}  // namespace

Words split_words(std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (!quote && std::isspace(static_cast<unsigned char>(c))) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote ? c == quote : c == '\'' || c == '"') {
      quote = quote ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::string quote_words(const Words& words) {
  Words each(words.size());
  std::ranges::transform(words, each.begin(), quote_word);
  return join(each, " ");
}

Words expand_response_files(const Words& words) {
  Words open, expanded;
  expand(words, open, expanded);
  return expanded;
}

}  // namespace coxa::tools
