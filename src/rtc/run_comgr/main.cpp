// hiprtc-compile PRODUCT COMGR TARGET ACTION COUNT INPUT... OPTION...: runs one action of the library COMGR on COUNT
// input files, in a process that LLVM is free to end. It prints the log, and writes PRODUCT if the action succeeds.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "rtc/comgr_library.h"

namespace coxa::rtc {
namespace {

enum { kProduct = 1, kLibrary, kTarget, kAction, kCount, kInputs };

Status run(std::span<char*> words) {
  const size_t count = words.size() < kInputs ? 0 : std::atoi(words[kCount]);
  if (count == 0 || count > words.size() - kInputs) return {EINVAL, "only libhiprtc has a use for this program"};
  void* const handle = dlopen(words[kLibrary], RTLD_NOW);
  if (!handle) return fail(ENOEXEC, "{}", dlerror());
  const ComgrLibrary comgr = TRY(ComgrLibrary::adopt({handle, words[kLibrary], RocmLibrary::Origin::loaded}));

  std::deque<std::string> contents;
  std::vector<ComgrLibrary::Input> inputs;
  for (const std::filesystem::path path : words.subspan(kInputs, count)) {
    std::ifstream file(path);
    inputs.push_back(
        {path.filename(), contents.emplace_back(std::istreambuf_iterator(file), std::istreambuf_iterator<char>())});
  }
  const std::span options = words.subspan(kInputs + count);
  const ComgrLibrary::Output output = TRY(comgr.run(static_cast<ComgrLibrary::Action>(std::atoi(words[kAction])),
                                                    words[kTarget], inputs, {options.begin(), options.end()}));
  if (output.product.empty()) return {EINVAL, output.log};
  std::fputs(output.log.c_str(), stderr);
  std::ofstream(words[kProduct]) << output.product;
  return {};
}

}  // namespace
}  // namespace coxa::rtc

int main(int argc, char** argv) {
  const coxa::Status status = coxa::rtc::run({argv, argv + argc});
  std::fputs(std::string(status.message()).c_str(), stderr);
  std::_Exit(status.ok() ? 0 : 1);  // tearing LLVM down would only take time
}
