// Runs a program whose processes all append lines to one log, and follows that log.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace coxa::tools {

using LineReader = std::function<void(std::string_view line)>;

// The program finds the log's path in the environment's `variable`. The log is read after each `period`, and at the
// end. Returns the program's status as a shell gives it.
// A signal that would end this process goes to the program, so that the caller can still sum up.
Result<int> run_and_follow(const std::vector<std::string>& command, const char* variable,
                           std::chrono::milliseconds period, const LineReader& reader);

}  // namespace coxa::tools
