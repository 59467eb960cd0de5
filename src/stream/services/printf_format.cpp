#include "stream/services/printf_format.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cwchar>

#include "base/bits.h"

namespace coxa {
namespace {

// A width or precision taken from a kernel's garbage must not exhaust the host's memory.
constexpr int64_t kMaxWidth = kMiB;

struct Conversion {
  std::string flags;
  int width = 0;
  int precision = -1;
  std::string_view length;
  char kind = '\0';
};

std::string_view take_while(std::string_view& text, std::string_view allowed) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(allowed));
  text.remove_prefix(taken.size());
  return taken;
}

int take_count(std::string_view& text, PrintfArguments& arguments) {
  int64_t count = 0;
  if (text.starts_with('*')) {
    text.remove_prefix(1);
    count = static_cast<int32_t>(arguments.number());
  } else {
    for (const char digit : take_while(text, "0123456789")) count = std::min(count * 10 + (digit - '0'), kMaxWidth);
  }
  return std::clamp(count, -kMaxWidth, kMaxWidth);
}

// Reads what follows a percent sign.
Conversion take_conversion(std::string_view& text, PrintfArguments& arguments) {
  Conversion conversion;
  conversion.flags = take_while(text, "-+ #0'");
  conversion.width = take_count(text, arguments);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    conversion.precision = take_count(text, arguments);
  }
  conversion.length = take_while(text, "hljztLq");
  if (!text.empty()) {
    conversion.kind = text.front();
    text.remove_prefix(1);
  }
  return conversion;
}

// The pattern given to the C library is rebuilt here, so its types always match.
template <class Value>
void append(std::string& out, const Conversion& conversion, const char* length, Value value) {
  const std::string pattern = '%' + conversion.flags + "*.*" + length + conversion.kind;
  const auto print = [&](char* to, size_t capacity) {
    return std::snprintf(to, capacity, pattern.c_str(), conversion.width, conversion.precision, value);
  };
  const size_t start = out.size(), size = std::max(print(nullptr, 0), 0);
  out.resize(start + size);
  print(out.data() + start, size + 1);
}

int unused_integer_bits(std::string_view length) {
  return length == "hh" ? 56 : length == "h" ? 48 : length.empty() ? 32 : 0;
}

// False if there is no such conversion.
bool convert(std::string& out, const Conversion& conversion, PrintfArguments& arguments) {
  const auto is_one_of = [&](std::string_view kinds) { return kinds.find(conversion.kind) != std::string_view::npos; };
  const int unused = unused_integer_bits(conversion.length);
  if (is_one_of("di")) {
    append(out, conversion, "l", static_cast<int64_t>(arguments.number() << unused) >> unused);
  } else if (is_one_of("ouxX")) {
    append(out, conversion, "l", arguments.number() << unused >> unused);
  } else if (is_one_of("aAeEfFgG")) {
    append(out, conversion, "", std::bit_cast<double>(arguments.number()));
  } else if (is_one_of("c")) {
    append(out, conversion, conversion.length == "l" ? "l" : "", static_cast<std::wint_t>(arguments.number()));
  } else if (is_one_of("s")) {
    append(out, conversion, "", std::string(arguments.string()).c_str());
  } else if (is_one_of("p")) {
    append(out, conversion, "", pointer_to(arguments.number()));
  } else if (is_one_of("n")) {
    arguments.number();
  } else if (is_one_of("%")) {
    out += '%';
  } else {
    return false;
  }
  return true;
}

}  // namespace

uint64_t PrintfArguments::number() {
  uint64_t value = 0;
  rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&value), sizeof(value)));
  return value;
}

std::string_view PrintfArguments::string() {
  const std::string_view text = rest_.substr(0, rest_.find('\0'));
  rest_.remove_prefix(std::min<size_t>(align_up(text.size() + 1, sizeof(uint64_t)), rest_.size()));
  return text;
}

std::string format_printf(std::string_view pattern, PrintfArguments arguments) {
  std::string out;
  for (size_t percent = 0; (percent = pattern.find('%')) != std::string_view::npos;) {
    out += pattern.substr(0, percent);
    const std::string_view from_percent = pattern.substr(percent);
    pattern = from_percent.substr(1);
    if (!convert(out, take_conversion(pattern, arguments), arguments))
      out += from_percent.substr(0, from_percent.size() - pattern.size());
  }
  return out += pattern;
}

void print_for_kernel(std::string_view text, bool to_standard_error) {
  std::FILE* stream = to_standard_error ? stderr : stdout;
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace coxa
