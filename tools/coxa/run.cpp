// coxa run.
#include <cstdlib>

#include "base/log.h"
#include "common/prefix.h"
#include "coxa/commands.h"

namespace coxa::tools {

int run_program(const std::vector<std::string>& command) {
  const std::string redirect = prefix() + "/lib/libcoxa-redirect.so";
  if (redirect.find(':') != std::string::npos) {
    report("the dynamic loader cannot use a path with a colon in it: {}", in_quotes(redirect));
    return 126;
  }
  const std::string others = environment("LD_AUDIT");
  if (others.find(redirect) == std::string::npos) {
    setenv("LD_AUDIT", (others.empty() ? redirect : others + ":" + redirect).c_str(), 1);
  }
  return execute(command);
}

}  // namespace coxa::tools
