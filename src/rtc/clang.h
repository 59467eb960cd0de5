// The toolchain outside the process: the prefix's clang and lld, which are hipcc's.
#pragma once

#include "rtc/process.h"
#include "rtc/toolchain.h"

namespace coxa::rtc {

class ClangToolchain : public Toolchain {
 public:
  // The clang that built this library is the one that the prefix holds.
  static constexpr int kLlvmVersion = __clang_major__;
  static std::string path();
  // A prefix for running programs that are already built has none.
  static bool is_present();

  ClangToolchain(Scratch scratch, std::string target, hiprtcResult failure, std::string& log)
      : Toolchain(std::move(target), failure, log), scratch_(std::move(scratch)) {}

  Result<std::string> compile_to_object(const std::string& source, const Words& options) override;
  Result<std::string> compile_to_bitcode(const std::string& source, const Words& options) override;
  Result<std::string> generate_object(const std::vector<Module>& modules, const Words& options) override;
  Result<std::string> link_code_object(const std::string& object) override;

 private:
  Command clang(Words step, const Words& options, const std::string& input) const;
  Command clang_on_ir(Words step, const Words& options, const std::string& input) const;
  Result<std::string> run(const Command& command);
  Result<std::string> finish(std::string product, const std::string& said);
  Result<std::string> compile(const std::string& source, Words step, const Words& options);
  Result<std::string> convert(const Module& module, const char* stage);
  Result<Command> merge(const std::vector<Module>& modules, const Words& options);

  Scratch scratch_;
};

}  // namespace coxa::rtc
