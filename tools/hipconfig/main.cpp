// hipconfig: tells build systems where HIP is and which version it has.
#include <algorithm>
#include <cstdio>

#include "base/log.h"
#include "common/prefix.h"

namespace coxa::tools {
namespace {

struct Fact {
  std::string_view letter, option, meaning;
  std::string value;
};

std::vector<Fact> facts() {
  const std::string root = prefix();
  return {
      {"-v", "--version", "HIP version", hip_version()},
      {"-p", "--path", "HIP_PATH", root},
      {"-R", "--rocmpath", "ROCM_PATH", root},
      {"-l", "--hipclangpath", "HIP_CLANG_PATH", root + "/llvm/bin"},
      {"-P", "--platform", "HIP_PLATFORM", "amd"},
      {"-c", "--compiler", "HIP_COMPILER", "clang"},
      // Build scripts take any other answer to mean a platform that is not AMD's.
      {"-r", "--runtime", "HIP_RUNTIME", "rocclr"},
      {"-C", "--cpp_config", "CPP_CONFIG", format(" -D__HIP_PLATFORM_AMD__= -I{}/include", root)},
  };
}

void print(const std::string& text) { std::fputs(text.c_str(), stdout); }

void print_all() {
  for (const Fact& fact : facts()) print(format("{:<15}: {}\n", fact.meaning, fact.value));
}

void print_usage() {
  print("Usage: hipconfig [OPTION...]\n\n");
  for (const Fact& fact : facts()) print(format("  {}, {:<15} print {}\n", fact.letter, fact.option, fact.meaning));
  print("  -f, --full          print all of them (the default)\n  -n, --newline       end with a newline\n");
}

int run(const std::vector<std::string_view>& options) {
  const std::vector<Fact> known = facts();
  bool newline = false;
  if (options.empty()) print_all();
  for (const std::string_view option : options) {
    const auto fact =
        std::ranges::find_if(known, [&](const Fact& f) { return option == f.letter || option == f.option; });
    if (fact != known.end()) {
      print(fact->value);
    } else if (option == "-f" || option == "--full" || option == "--check") {
      print_all();
    } else if (option == "-n" || option == "--newline") {
      newline = true;
    } else if (option == "-h" || option == "--help") {
      print_usage();
    } else {
      report("hipconfig has no option {}. --help lists them.", in_quotes(option));
      return 2;
    }
  }
  if (newline) print("\n");
  return 0;
}

}  // namespace
}  // namespace coxa::tools

int main(int argc, char** argv) { return coxa::tools::run({argv + 1, argv + argc}); }
