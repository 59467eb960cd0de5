// Reports are built once, as JSON, and printed as that or as an outline for people.
#pragma once

#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace coxa::tools {

using Report = nlohmann::ordered_json;

// The text as JSON writes it, in quotes. Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

void print_json(const Report& report, std::FILE* to);
void print_report(const Report& report, bool json);

}  // namespace coxa::tools
