// One source, its headers, and what compiling them gave.
#pragma once

#include <hip/hiprtc.h>

#include <mutex>

#include "base/handles.h"
#include "rtc/includes.h"
#include "rtc/toolchain.h"

namespace coxa::rtc {

// Callers hold `mutex`, so threads may share a program.
class Program : public RefCounted {
 public:
  using Handle = hiprtcProgram;
  static constexpr HandleKind kKind = HandleKind::program;

  Program(SourceFile source, std::vector<SourceFile> headers)
      : source_(std::move(source)), headers_(std::move(headers)) {}

  Status add_name_expression(std::string expression);
  // Replaces the results of any earlier compilation. The log explains a failure.
  Status compile(std::span<const char* const> options);

  Result<const char*> lowered_name(std::string_view expression) const;
  const std::string& log() const { return log_; }
  const std::string& code_object() const { return code_object_; }
  const std::string& bitcode() const { return bitcode_; }

  std::mutex mutex;

 private:
  Status build(std::span<const char* const> given);
  Status make_code_object(Toolchain& tools, const std::string& text, const Words& arguments);
  Status make_bitcode(Toolchain& tools, const std::string& text, const Words& arguments);
  bool is_compiled() const { return !code_object_.empty() || !bitcode_.empty(); }

  const SourceFile source_;
  const std::vector<SourceFile> headers_;
  std::vector<std::string> expressions_;

  std::string log_;
  std::string code_object_;
  std::string bitcode_;
  std::vector<std::string> lowered_names_;  // one for each expression
};

}  // namespace coxa::rtc
