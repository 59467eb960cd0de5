// planted bug|twin CASE...: runs the named cases. With no arguments it lists them.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "cases.h"

namespace {

std::map<std::string, void (*)(bool)>& cases() {
  static std::map<std::string, void (*)(bool)> all;
  return all;
}

}  // namespace

Case::Case(const char* name, void (*run)(bool)) { cases()[name] = run; }

void expect(bool condition, int line) {
  if (condition) return;
  std::fprintf(stderr, "line %d failed: %s\n", line, hipGetErrorName(hipPeekAtLastError()));
  std::exit(9);
}

int main(int argc, char** argv) {
  if (argc == 1)
    for (const auto& [name, run] : cases()) std::puts(name.c_str());
  for (int i = 2; i < argc; ++i) {
    cases().at(argv[i])(argv[1] == std::string("bug"));
    must(hipDeviceSynchronize());
  }
}
