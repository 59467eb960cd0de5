#include "coxa/names.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <vector>

#include "base/text.h"

namespace coxa::tools {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// In the outline of a name, these stand for characters that look like its structure and are not.
constexpr char kKept = '_', kDropped = '\1';

// Each comes before those that it starts with.
constexpr std::string_view kOperatorsLikeBrackets[] = {"->*", "<=>", "<<=", ">>=", "->", "<<", ">>",
                                                       "<=",  ">=",  "()",  "[]",  "<",  ">"};
constexpr std::string_view kQualifiers[] = {" const", " volatile", " restrict", " &&", " &"};

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '$' || c & 0x80; }

// The length of what follows the word `operator` as part of a function's name, if it could pass for structure.
size_t operator_length(std::string_view rest) {
  for (const std::string_view symbol : kOperatorsLikeBrackets) {
    if (rest.starts_with(symbol)) return symbol.size();
  }
  if (rest.starts_with("\"\" ")) return 3;
  return rest.starts_with(' ') ? std::min(rest.find_first_of("(<"), rest.size()) : 0;  // new, or a conversion
}

// The name with every bracket a real one, and a space outside brackets only after the return type.
std::string outline_of(std::string_view name) {
  std::string outline(name);
  const auto mark = [&](size_t at, size_t length, char as) { outline.replace(at, length, length, as); };
  constexpr std::string_view kOperator = "operator", kAnonymous = "(anonymous namespace)::";
  for (size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = name.substr(at);
    if (rest.starts_with(kOperator) && (at == 0 || !is_in_word(name[at - 1]))) {
      const size_t length = kOperator.size() + operator_length(rest.substr(kOperator.size()));
      mark(at, length, kKept);
      at += length - 1;
    } else if (rest.starts_with(kAnonymous)) {
      mark(at, kAnonymous.size(), kDropped);
    } else if (rest.starts_with("->")) {
      mark(at, 2, kKept);
    } else if (rest.starts_with(" <") || rest.starts_with(" [")) {
      mark(at, 1, kDropped);
    } else if (at != 0 && (outline[at - 1] == ')' || outline[at - 1] == kDropped)) {
      for (const std::string_view word : kQualifiers) {
        if (rest.starts_with(word) && (rest.size() == word.size() || !is_in_word(rest[word.size()])))
          mark(at, word.size(), kDropped);
      }
    }
  }
  return outline;
}

// Where the bracket that closes at `end` opens. Inside other brackets, < and > may be comparisons, and are ignored.
size_t opening(std::string_view outline, size_t end) {
  size_t depth = 0, angles = 0;
  for (size_t at = end + 1; at-- > 0;) {
    const char c = outline[at];
    if (c == ')' || c == ']' || c == '}') ++depth;
    if ((c == '(' || c == '[' || c == '{') && depth-- == 0) break;
    if (depth == 0) angles += (c == '>') - (c == '<');
    if (depth == 0 && angles == 0) return at;
  }
  return kNowhere;
}

// Reads from the end, so as never to meet the return type, which may hold any expression.
std::optional<std::string> without_brackets(std::string_view name) {
  const std::string outline = outline_of(name);
  std::string reversed;
  for (size_t at = name.size(); at-- > 0;) {
    if (outline[at] == ' ') break;
    if (std::string_view(")]}>").find(outline[at]) == kNowhere) {
      if (outline[at] != kDropped) reversed += name[at];
      continue;
    }
    at = opening(outline, at);
    if (at == kNowhere) return std::nullopt;
    const std::string_view word = name.substr(at).starts_with("{lambda") ? "lambda" : "unnamed";
    if (name[at] == '{') reversed.append(word.rbegin(), word.rend());
  }
  return std::string(reversed.rbegin(), reversed.rend());
}

// The C++ library's demangler refuses the longest symbols. They still start with their scopes, each after its length.
std::string leading_scopes(std::string_view symbol) {
  std::vector<std::string> scopes;
  symbol.remove_prefix(std::min(symbol.find_first_not_of("_ZNKL"), symbol.size()));
  while (true) {
    size_t length = 0;
    symbol.remove_prefix(std::from_chars(symbol.begin(), symbol.end(), length).ptr - symbol.begin());
    if (length == 0 || length > symbol.size()) return join(scopes, "::");
    if (!symbol.starts_with("_GLOBAL__N")) scopes.emplace_back(symbol.substr(0, length));
    symbol.remove_prefix(length + symbol.substr(length).starts_with('L'));
  }
}

}  // namespace

std::string short_name(std::string_view name) {
  const std::string bare = name.starts_with("_Z") ? leading_scopes(name) : without_brackets(name).value_or("");
  if (bare.empty()) return std::string(name);
  // Clang calls a lambda in a function that is not inline $_0, $_1 and so on.
  std::string shortened;
  for (std::string_view rest = bare; !rest.empty();) {
    const std::string_view scope = rest.substr(0, rest.find("::"));
    rest.remove_prefix(std::min(scope.size() + 2, rest.size()));
    if (scope == "operator()" && (shortened == "lambda" || shortened.ends_with("::lambda"))) continue;
    shortened.append(shortened.empty() ? "" : "::").append(scope.starts_with("$_") ? "lambda" : scope);
  }
  return shortened;
}

}  // namespace coxa::tools
