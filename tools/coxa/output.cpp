#include "coxa/output.h"

#include <algorithm>
#include <cctype>
#include <cstdio>

#include "base/text.h"

namespace coxa::tools {
namespace {

// Names come from files, so they may hold anything.
std::string as_text(const Report& value) {
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (!value.is_string()) return value.empty() ? "none" : value.dump();
  const auto& text = value.get_ref<const std::string&>();
  if (text.empty()) return "none";
  return std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c); }) ? in_quotes(text) : text;
}

// The first line starts with `lead`, and the others with as many spaces. Every array holds objects.
void print_outline(const Report& object, std::string lead) {
  const std::string indent(lead.size(), ' ');
  for (const auto& [key, value] : object.items()) {
    std::string label = key;
    std::ranges::replace(label, '_', ' ');
    const bool is_list = value.is_array() && !value.empty();
    std::printf("%s%s:%s\n", lead.c_str(), label.c_str(), is_list ? "" : (" " + as_text(value)).c_str());
    lead = indent;
    if (!is_list) continue;
    for (const Report& element : value) print_outline(element, indent + "  - ");
  }
}

}  // namespace

std::string json_string(std::string_view text) {
  return Report(text).dump(-1, ' ', false, Report::error_handler_t::replace);
}

void print_json(const Report& report, std::FILE* to) {
  std::fprintf(to, "%s\n", report.dump(2, ' ', false, Report::error_handler_t::replace).c_str());
}

void print_report(const Report& report, bool json) {
  if (json) {
    print_json(report, stdout);
  } else {
    print_outline(report, "");
  }
}

}  // namespace coxa::tools
