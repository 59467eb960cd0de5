// Reports are built once, as JSON, and printed as that or as an outline for people.
#pragma once

#include <nlohmann/json.hpp>

namespace coxa::tools {

using Report = nlohmann::ordered_json;

void print_report(const Report& report, bool json);

}  // namespace coxa::tools
