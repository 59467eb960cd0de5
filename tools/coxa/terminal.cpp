#include "coxa/terminal.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/text.h"

namespace coxa::tools {
namespace {

struct Character {
  uint32_t code = 0;
  size_t bytes = 0;  // zero if it is not UTF-8
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  uint32_t code = lead & 0x7f >> bytes;
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  constexpr uint32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kLeast[bytes] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return {};
  return {code, bytes};
}

// With those that break lines or change the direction of text.
bool is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// All of a character's columns go to its first byte. Wide characters take three bytes or more.
size_t columns_of(char byte) {
  const int ones = std::countl_one(static_cast<uint8_t>(byte));
  return ones == 1 ? 0 : ones > 2 ? 2 : 1;
}

std::string_view head(std::string_view text, size_t room) {
  size_t end = 0;
  for (; end < text.size() && columns_of(text[end]) <= room; ++end) room -= columns_of(text[end]);
  return text.substr(0, end);
}

std::string_view tail(std::string_view text, size_t room) {
  size_t start = text.size();
  for (; start > 0 && columns_of(text[start - 1]) <= room; --start) room -= columns_of(text[start - 1]);
  while (start < text.size() && columns_of(text[start]) == 0) ++start;
  return text.substr(start);
}

size_t beside_ellipsis(size_t room) { return room - std::min(room, kEllipsis.size()); }

}  // namespace

bool is_utf8(std::string_view text) {
  for (size_t bytes = 0; !text.empty(); text.remove_prefix(bytes)) {
    bytes = first_character(text).bytes;
    if (bytes == 0) return false;
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    const std::string_view character = text.substr(0, std::max<size_t>(bytes, 1));
    if (code == '\t') {
      safe += ' ';
    } else if (bytes == 0 || is_control(code)) {
      for (const char byte : character) safe += format("\\x{:02x}", static_cast<uint8_t>(byte));
    } else {
      safe += character;
    }
    text.remove_prefix(character.size());
  }
  return safe;
}

size_t columns(std::string_view text) {
  size_t total = 0;
  for (const char byte : text) total += columns_of(byte);
  return total;
}

std::string cut_end(std::string_view text, size_t room) {
  return columns(text) <= room ? std::string(text) : format("{}{}", head(text, beside_ellipsis(room)), kEllipsis);
}

std::string cut_middle(std::string_view text, size_t room) {
  if (columns(text) <= room) return std::string(text);
  // The end of a path or of a name says most.
  const size_t kept = beside_ellipsis(room);
  return format("{}{}{}", head(text, kept / 3), kEllipsis, tail(text, kept - kept / 3));
}

std::vector<std::string> wrap(std::string_view text, size_t room) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view line = head(text, room);
    if (line.size() < text.size() && text[line.size()] != ' ') line = line.substr(0, line.rfind(' '));
    lines.emplace_back(line);
    text.remove_prefix(std::min(text.find_first_not_of(' ', line.size()), text.size()));
  }
  return lines;
}

std::string counted(size_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace coxa::tools
