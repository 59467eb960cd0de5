// The phrases that the text and SARIF both use for a finding. They hold users' text as it is.
#pragma once

#include <string>

#include "coxa/check/finding.h"

namespace coxa::tools {

// "race", or for a leak "400 bytes of device memory in 1 allocation never freed".
std::string headline(const Finding& finding);

// "write of 4 bytes by thread (1, 0, 0) of block (0, 0, 0)". All but the first start with how they join it.
std::string access_phrase(const Finding& finding, size_t index);

// "0 bytes past the end of 400 bytes of device memory", or "near no allocation".
std::string position_in_memory(const Finding& finding);

// "its value decides a branch".
std::string use_phrase(const Finding::Use& use);

}  // namespace coxa::tools
