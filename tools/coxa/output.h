// Reports are built once, as JSON, and printed as that or as an outline for people.
#pragma once

#include <cstdio>
#include <nlohmann/json.hpp>

namespace coxa::tools {

using Report = nlohmann::ordered_json;

void print_json(const Report& report, std::FILE* to);
void print_report(const Report& report, bool json);

}  // namespace coxa::tools
