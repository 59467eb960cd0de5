// comgr as a toolchain, and what it can be trusted with inside the process.
#pragma once

#include "rtc/comgr_library.h"
#include "rtc/toolchain.h"

namespace coxa::rtc {

// The process's comgr, opened at the first call. Any thread.
const Result<ComgrLibrary>& process_comgr();

// The major version of the LLVM inside it. Any thread.
Result<int> llvm_version_of(const ComgrLibrary& comgr);

// Fails if its LLVM does not know one of the -mllvm options.
Status try_llvm_options(const ComgrLibrary& comgr, const std::string& target, const Words& options);

class ComgrToolchain : public Toolchain {
 public:
  ComgrToolchain(const ComgrLibrary& comgr, std::string target, hiprtcResult failure, std::string& log)
      : Toolchain(std::move(target), failure, log), comgr_(comgr) {}

  Result<std::string> compile_to_object(const std::string& source, const Words& options) override;
  Result<std::string> compile_to_bitcode(const std::string& source, const Words& options) override;
  Result<std::string> generate_object(const std::vector<Module>& modules, const Words& options) override;
  Result<std::string> link_code_object(const std::string& object) override;

 private:
  Result<std::string> run(ComgrLibrary::Action action, const std::vector<ComgrLibrary::Input>& inputs,
                          const Words& options);

  const ComgrLibrary& comgr_;
};

}  // namespace coxa::rtc
