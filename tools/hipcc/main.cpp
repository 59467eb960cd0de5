// hipcc: runs clang with what it needs to compile and link HIP against this prefix.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/log.h"
#include "common/prefix.h"
#include "hipcc/command.h"

namespace coxa::tools {
namespace {

constexpr char kUsage[] = R"(Usage: hipcc [OPTION...] FILE...

Compiles .hip, .cu, .cpp, .cc and .cxx files as HIP and .c files as C, and links the HIP runtime.
It takes all of clang's options, and optimises with -O3 unless given another level.

  --offload-arch=TARGETS  the GPUs to compile for; by default those that rocm_agent_enumerator lists
  --genco                 write a code object, for hipModuleLoad or hipLibraryLoadFromFile
  -fgpu-rdc               let device code refer to other files' (give it when linking too)
  --cxxflags, --ldflags   print the flags that hipcc adds
  --short-version         print HIP's version

  HIPCC_COMPILE_FLAGS_APPEND, HIPCC_LINK_FLAGS_APPEND  further options
  HCC_AMDGPU_TARGET         the default for --offload-arch
  HIP_COMPILE_CXX_AS_HIP=0  compile .cpp, .cc and .cxx files as plain C++
  HIP_CLANG_PATH            the folder of another clang
  HIPCC_VERBOSE=1           print clang's command line)";

Driver driver_named(std::string_view program) {
  if (program.ends_with("clang++")) return Driver::clangxx;
  return program.ends_with("clang") ? Driver::clang : Driver::hipcc;
}

// The text that an option asks for in place of a compilation; empty for any other.
std::string answer(const std::string& option) {
  if (option == "--help" || option == "-h") return kUsage;
  if (option == "--short-version") return hip_version();
  if (option == "--cxxflags") return quote_words(compile_flags());
  if (option == "--ldflags") return quote_words(link_flags()) + " -lamdhip64";
  return "";
}

int run(Driver driver, const Words& arguments) {
  if (driver == Driver::hipcc) {
    if (const std::string text = arguments.size() == 1 ? answer(arguments[0]) : ""; !text.empty()) {
      std::puts(text.c_str());
      return 0;
    }
    if (std::ranges::count(arguments, "--version")) std::printf("HIP version: %s\n", hip_version().c_str());
  }
  const Result<Words> command = clang_command(driver, arguments);
  if (!command.ok()) {
    report("{}", command.status().message());
    return 1;
  }
  const bool verbose = std::atoi(environment("HIPCC_VERBOSE").c_str()) & 1;
  if (verbose && driver == Driver::hipcc) std::printf("hipcc-cmd: %s\n", quote_words(*command).c_str());
  return execute(*command);
}

}  // namespace
}  // namespace coxa::tools

int main(int argc, char** argv) {
  return coxa::tools::run(coxa::tools::driver_named(argv[0]), {argv + 1, argv + argc});
}
