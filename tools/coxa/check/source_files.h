// Reading the source files that debug information names. It may name anything, and the files may be gone.
#pragma once

#include <cstdint>
#include <string>

namespace coxa::tools {

// Empty if it has been removed.
const std::string& working_folder();

// Whether `path` is `folder` or lies in it. Both are absolute and normal.
bool is_within(const std::string& path, const std::string& folder);

// Relative if it is in the working folder, and otherwise unchanged.
std::string from_working_folder(const std::string& path);

// Without the space around it, and cut if it is huge. Empty unless a regular file has that line.
std::string source_line(const std::string& path, uint32_t line);

}  // namespace coxa::tools
