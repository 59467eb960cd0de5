// A small text file, however an editor saved it.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace coxa::tools {

// In UTF-8, from that, UTF-16 or Latin-1, with LF, CRLF or CR between them. It may be a pipe.
Result<std::vector<std::string>> read_lines(const std::string& path);

}  // namespace coxa::tools
