// Findings in SARIF 2.1.0, as code scanning on GitHub takes it.
#pragma once

#include <string>
#include <vector>

#include "coxa/check/findings.h"
#include "coxa/output.h"

namespace coxa::tools {

// One result for each group. One that has no source line is placed in the program.
Report as_sarif(const Findings& findings, const std::string& program);

}  // namespace coxa::tools
