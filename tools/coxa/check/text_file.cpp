#include "coxa/check/text_file.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "coxa/terminal.h"

namespace coxa::tools {
namespace {

Result<std::string> read_bytes(const std::string& path) {
  constexpr size_t kLargest = 64 << 20;
  std::ifstream file(path);
  std::string bytes;
  for (char block[1 << 16]; file && bytes.size() <= kLargest;)
    bytes.append(block, file.read(block, sizeof block).gcount());
  if (file.eof()) return bytes;
  const int error = file ? EFBIG : errno;
  return fail(error, "cannot read {}: {}", in_quotes(path), std::strerror(error));
}

// A path converts, and unlike iconv it needs no module that a small container may lack.
std::string to_utf8(const std::u16string& text) { return std::filesystem::path(text); }

// Without its mark, UTF-16 shows by the zero in its first character.
Result<std::string> from_any_utf(const std::string& path, const std::string& bytes) try {
  if (bytes.size() < 2) return bytes;
  const bool is_big = bytes.starts_with("\xfe\xff") || bytes[0] == 0;
  if (!is_big && !bytes.starts_with("\xff\xfe") && bytes[1] != 0) return bytes;
  std::u16string units;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2)
    units.push_back(static_cast<uint8_t>(bytes[at + !is_big]) << 8 | static_cast<uint8_t>(bytes[at + is_big]));
  if (units.find(u'\0') == units.npos) return to_utf8(units);
  return fail(EILSEQ, "cannot read {}: it is not text in UTF-8 or UTF-16", in_quotes(path));
} catch (const std::filesystem::filesystem_error&) {
  return fail(EILSEQ, "cannot read {}: it starts as UTF-16 does, but is damaged", in_quotes(path));
}

std::string from_latin1(std::string_view bytes) {
  std::u16string units;
  for (const char byte : bytes) units += static_cast<uint8_t>(byte);
  return to_utf8(units);
}

}  // namespace

Result<std::vector<std::string>> read_lines(const std::string& path) {
  const std::string text = TRY(from_any_utf(path, TRY(read_bytes(path))));
  std::vector<std::string> lines;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    lines.push_back(is_utf8(line) ? std::string(line) : from_latin1(line));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : !rest.empty());
  }
  return lines;
}

}  // namespace coxa::tools
