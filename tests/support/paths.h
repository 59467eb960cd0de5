// Finding what was built with a test, wherever the build tree has been moved to.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <string>

inline std::string beside_program(const std::string& relative) {
  std::string path(PATH_MAX, '\0');
  path.resize(std::max<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0));
  return path.substr(0, path.rfind('/') + 1) + relative;
}
