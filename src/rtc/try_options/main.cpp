// hiprtc-try-options FILE COMGR TARGET OPTION...: writes FILE if the process survives giving the options to the
// library COMGR.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "rtc/comgr_library.h"

namespace coxa::rtc {
namespace {

Status try_options(const char* library, const char* target, std::vector<std::string> options) {
  void* const handle = dlopen(library, RTLD_NOW);
  if (!handle) return fail(ENOEXEC, "{}", dlerror());
  const ComgrLibrary comgr = TRY(ComgrLibrary::adopt({handle, library, RocmLibrary::Origin::loaded}));
  // No pass runs, so that options which write files, such as -ir-dump-directory, write none for this empty program.
  options.insert(options.end(), {"-nogpuinc", "-nogpulib", "-Xclang", "-disable-llvm-passes"});
  const ComgrLibrary::Output output =
      TRY(comgr.run(ComgrLibrary::Action::compile_alone, target, {{"empty.hip", "\n"}}, options));
  return output.product.empty() ? Status(EINVAL, output.log) : Status();
}

}  // namespace
}  // namespace coxa::rtc

int main(int argc, char** argv) {
  const coxa::Status status = argc < 4 ? coxa::Status(EINVAL, "only libhiprtc has a use for this program")
                                       : coxa::rtc::try_options(argv[2], argv[3], {argv + 4, argv + argc});
  if (status.ok()) std::ofstream(argv[1]) << "accepted";
  std::fputs(std::string(status.message()).c_str(), stderr);
  std::_Exit(status.ok() ? 0 : 1);  // tearing LLVM down would only take time
}
