#include "coxa/check/suppressions.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <set>

#include "coxa/check/text_file.h"
#include "coxa/names.h"
#include "coxa/terminal.h"

namespace coxa::tools {
namespace {

constexpr const char* kDigits = "0123456789";

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (size_t at = 0; (at = text.find(old, at)) != text.npos; at += with.size()) text.replace(at, old.size(), with);
  return text;
}

std::string trimmed(const std::string& text) {
  constexpr const char* kSpace = " \t\v\f\r\n";
  const size_t start = text.find_first_not_of(kSpace);
  return start == text.npos ? "" : text.substr(start, text.find_last_not_of(kSpace) + 1 - start);
}

// Without what editors and web pages add unseen: byte order marks, spaces of other kinds, and DOS's end of file.
std::string plain(std::string text) {
  for (const char* space : {"\t", "\u00a0", "\u2007", "\u2009", "\u202f", "\u3000"}) text = replaced(text, space, " ");
  for (const char* nothing : {"\ufeff", "\u200b", "\x1a"}) text = replaced(text, nothing, "");
  return trimmed(text);
}

// Where the colon is in FILE:LINE, or npos.
size_t line_colon(const std::string& pattern) {
  const size_t colon = pattern.find_last_not_of(kDigits);
  return colon != pattern.npos && colon + 1 != pattern.size() && pattern[colon] == ':' ? colon : pattern.npos;
}

// A comment starts at a # after a space, unless that begins a piece of a path, as in `run #2/*` or `copy #2.hip`.
std::string without_comment(const std::string& pattern) {
  for (size_t start = 0; (start = (' ' + pattern).find(" #", start)) != pattern.npos; ++start) {
    const std::string word = pattern.substr(start, pattern.find(' ', start) - start);
    const bool is_path = word.find_first_of("*/") != word.npos || word.find('.') < word.size() - 1;
    if (!is_path || word.find("://") != word.npos) return trimmed(pattern.substr(0, start));
  }
  return pattern;
}

// Takes off quotes, turns the backslashes of a Windows path, and closes up FILE : LINE.
std::string as_meant(std::string pattern) {
  if (pattern.size() > 1 && (pattern[0] == '"' || pattern[0] == '\'') && pattern.back() == pattern[0])
    pattern = trimmed(pattern.substr(1, pattern.size() - 2));
  for (size_t at = 0; at + 1 < pattern.size(); ++at) {
    if (pattern[at] != '\\') continue;
    if (std::isalnum(static_cast<unsigned char>(pattern[at + 1]))) pattern[at] = '/';
    ++at;
  }
  if (const size_t colon = pattern.rfind(':'); colon != pattern.npos) {
    const std::string closed = trimmed(pattern.substr(0, colon)) + ':' + trimmed(pattern.substr(colon + 1));
    if (line_colon(closed) != closed.npos) pattern = closed;
  }
  return pattern.starts_with("./") && !pattern.starts_with("./*") ? pattern.substr(2) : pattern;
}

std::string flaw_of(const std::string& pattern) {
  if (pattern.empty()) return "it has no pattern";
  if (printable(pattern) != pattern) return "it has a control character";
  if (pattern.starts_with('^') || pattern.ends_with('$'))
    return "patterns are shell wildcards, not regular expressions";
  if (const size_t colon = line_colon(pattern); colon != pattern.npos) {
    if (pattern[colon + 1] == '0') return "no line's number starts with 0";
    if (line_colon(pattern.substr(0, colon)) != pattern.npos) return "a place has a line, but no column";
  }
  if (const size_t dash = pattern.find_last_not_of(kDigits);
      dash != pattern.npos && pattern[dash] == '-' && line_colon(pattern.substr(0, dash)) != pattern.npos)
    return "a place has one line, not a range";
  return {};
}

std::string kind_name(const std::string& written) {
  std::string name = plain(written);
  for (char& c : name) c = c == '_' || c == ' ' ? '-' : std::tolower(static_cast<unsigned char>(c));
  return name == "uninitialised" ? "uninitialized" : name;
}

Result<Suppression> parse(const std::string& origin, const std::string& text, bool has_comments) {
  const size_t colon = text.find(':');
  const std::string kind = kind_name(text.substr(0, colon));
  if (colon == text.npos || colon + 1 == text.size() || (kind != "*" && !find_kind(kind))) {
    std::string kinds;
    for (const Kind& each : kKinds) kinds.append(each.name) += ", ";
    return fail(EINVAL, "{}: \"{}\" is no suppression: use KIND:PATTERN, where KIND is {}or *", printable(origin),
                cut_end(printable(plain(text)), kScreenColumns), kinds);
  }
  const std::string written = text.substr(colon + 1);
  const std::string bare = has_comments ? without_comment(plain(written)) : plain(written), meant = as_meant(bare);
  // A report may print a long name with its middle left out.
  std::set<std::string> readings = {written, bare, meant};
  if (meant.find_first_not_of('.') != meant.npos && meant.find_first_of("*?") == meant.npos)
    readings.insert(replaced(meant, kEllipsis, "*"));
  readings.erase("");
  return Suppression{
      origin, format("{}:{}", kind, bare), find_kind(kind), {readings.begin(), readings.end()}, flaw_of(meant)};
}

// A pattern may leave out a file's folder, and a function's type and parameters. It may also be a name as printed, in
// which * and [ stand for themselves.
bool matches(const std::string& pattern, const std::string& name) {
  return pattern == name ||
         std::ranges::any_of(std::array{pattern, "*/" + pattern, pattern + "(*", "* " + pattern + "(*"},
                             [&](const std::string& form) { return fnmatch(form.c_str(), name.c_str(), 0) == 0; });
}

std::set<std::string> names_in(const Finding& finding) {
  std::set<std::string> names;
  const auto add_frames = [&](const Stack& stack) {
    for (const Frame& frame : stack) {
      const Frame as_logged = {.file = frame.file, .line = frame.line};
      names.insert({frame.function, short_name(frame.function), frame.file, as_logged.place(), frame.place()});
    }
  };
  for (const Access& access : finding.accesses) {
    names.insert({access.kernel, short_name(access.kernel)});
    add_frames(access.stack());
  }
  if (finding.is_leak()) add_frames(finding.memory->allocated_at);
  return names;
}

}  // namespace

Status Suppressions::add(const std::string& text) {
  all_.push_back(TRY(parse("--suppress", text, false)));
  return {};
}

Status Suppressions::add_file(const std::string& path) {
  const std::vector<std::string> lines = TRY(read_lines(path));
  for (size_t index = 0; index < lines.size(); ++index) {
    if (const std::string line = plain(lines[index]); line.empty() || line.starts_with('#')) continue;
    all_.push_back(TRY(parse(format("{}:{}", path, index + 1), trimmed(lines[index]), true)));
  }
  return {};
}

bool Suppressions::hides(const Finding& finding) {
  if (all_.empty()) return false;
  const std::set<std::string> names = names_in(finding);
  // A launch counts only if the report leads with it and the pattern names its line. A file's name alone, or `main`,
  // would hide every kernel that is launched there.
  const auto names_it = [&](const std::string& pattern) {
    return std::ranges::any_of(names, [&](const std::string& name) { return matches(pattern, name); }) ||
           (line_colon(pattern) != pattern.npos && std::ranges::any_of(finding.accesses, [&](const Access& access) {
              return access.own_line() && matches(pattern, access.own_line()->place());
            }));
  };
  bool is_hidden = false;
  for (Suppression& suppression : all_) {
    if ((suppression.kind && suppression.kind != finding.kind) || std::ranges::none_of(suppression.readings, names_it))
      continue;
    is_hidden = suppression.has_matched = true;
  }
  return is_hidden;
}

}  // namespace coxa::tools
