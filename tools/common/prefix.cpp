#include "common/prefix.h"

#include <hip/hip_version.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/log.h"

namespace coxa::tools {

std::string prefix() {
  char program[PATH_MAX] = {};
  std::string path = realpath("/proc/self/exe", program) ? program : "";
  for (int level = 0; level < 2 && !path.empty(); ++level) path.resize(path.rfind('/'));
  return path;
}

std::string hip_version() {
  return format("{}.{}.{}-{}", HIP_VERSION_MAJOR, HIP_VERSION_MINOR, HIP_VERSION_PATCH, HIP_VERSION_GITHASH);
}

std::string own_clang_folder() { return prefix() + "/libexec/coxa/bin"; }

std::string clang_folder() {
  // Build systems set the variable from `hipconfig --hipclangpath`, where clang is hipcc under another name.
  const std::string chosen = environment("HIP_CLANG_PATH");
  char program[PATH_MAX] = {};
  const bool is_hipcc = realpath((chosen + "/clang").c_str(), program) && std::string_view(program).ends_with("/hipcc");
  return chosen.empty() || is_hipcc ? own_clang_folder() : chosen;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

int execute(const std::vector<std::string>& command) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  std::fflush(stdout);
  execvp(argv[0], argv.data());
  const int error = errno;
  report("cannot run {}: {}", in_quotes(command[0]), std::strerror(error));
  return error == ENOENT ? 127 : 126;
}

}  // namespace coxa::tools
