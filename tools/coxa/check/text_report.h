// A finding as people read it.
#pragma once

#include <string>

#include "coxa/check/finding.h"

namespace coxa::tools {

// It fits one screen after "coxa: ", with short names and the user's own frames. Each line ends in a newline.
std::string describe_briefly(const Finding& finding);

// With every frame and whole names.
std::string describe_in_full(const Finding& finding);

}  // namespace coxa::tools
