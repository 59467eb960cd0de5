// rocm_agent_enumerator: prints each GPU's target on a line of its own, for build systems.
#include <cstdio>

#include "base/log.h"
#include "common/agents.h"

namespace {

constexpr char kUsage[] = R"(Usage: rocm_agent_enumerator [-t GPU|CPU|ALL]

Prints the target of each GPU that COXA_GPU selects. The CPU is gfx000.
)";

}  // namespace

int main(int argc, char** argv) {
  const std::string option = argc > 1 ? argv[1] : "";
  if (option == "-h" || option == "--help") {
    std::fputs(kUsage, stdout);
    return 0;
  }
  const std::string type = argc == 1 ? "GPU" : argc == 3 && option == "-t" ? argv[2] : "";
  if (type != "GPU" && type != "CPU" && type != "ALL") {
    std::fputs(kUsage, stderr);
    return 2;
  }
  const auto targets = coxa::tools::gpu_targets();
  if (!targets.ok()) {
    coxa::report("{}", targets.status().message());
    return 1;
  }
  if (type != "GPU") std::puts("gfx000");
  if (type != "CPU") {
    for (const std::string& target : *targets) std::puts(target.c_str());
  }
}
