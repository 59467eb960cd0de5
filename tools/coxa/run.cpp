// coxa run.
#include <cstdlib>
#include <filesystem>

#include "base/log.h"
#include "common/prefix.h"
#include "coxa/commands.h"
#include "redirect/static_tls.h"

namespace coxa::tools {
namespace {

void add_first(const char* list, const std::string& entry) {
  const std::string others = environment(list);
  if (others == entry || others.starts_with(entry + ":")) return;
  setenv(list, (others.empty() ? entry : entry + ":" + others).c_str(), 1);
}

// A ROCm that is there keeps its place, since programs find its other libraries and their data through it.
void name_prefix_in(const char* variable) {
  const std::string chosen = environment(variable);
  std::error_code missing;
  if (!std::filesystem::is_directory((chosen.empty() ? "/opt/rocm" : chosen) + "/lib", missing))
    setenv(variable, prefix().c_str(), 1);
}

}  // namespace

int run_program(const std::vector<std::string>& command) {
  const std::string redirect = prefix() + "/lib/libcoxa-redirect.so";
  if (redirect.find(':') != std::string::npos) {
    report("the dynamic loader cannot use a path with a colon in it: {}", in_quotes(redirect));
    return 126;
  }
  const std::string others = environment("LD_AUDIT");
  if (others.find(redirect) == std::string::npos) {
    setenv("LD_AUDIT", (others.empty() ? redirect : others + ":" + redirect).c_str(), 1);
    add_first("GLIBC_TUNABLES", format("{}{}", kStaticTlsTunable, kUsualStaticTls));
  }
  if (environment("PATH").empty()) setenv("PATH", "/bin:/usr/bin", 1);
  add_first("PATH", prefix() + "/bin");
  name_prefix_in("ROCM_PATH");
  name_prefix_in("HIP_PATH");
  return execute(command);
}

}  // namespace coxa::tools
