#include "rtc/linker.h"

#include <sys/stat.h>

#include <fstream>
#include <iterator>

#include "base/bits.h"
#include "rtc/bitcode.h"
#include "rtc/choice.h"

namespace coxa::rtc {
namespace {

Status check_type(hipJitInputType type) {
  if (type == hipJitInputSpirv)
    return fail(HIPRTC_ERROR_INVALID_INPUT, "SPIR-V cannot be linked; compile with -fgpu-rdc for a gfx target").loud();
  if (type < hipJitInputLLVMBitcode || type > hipJitInputLLVMArchivesOfBundledBitcode)
    return fail(HIPRTC_ERROR_INVALID_INPUT, "input type {} is not a kind of LLVM bitcode", static_cast<int>(type));
  return {};
}

}  // namespace

void Linker::LogBuffer::set(std::string_view message) const {
  if (text && capacity > 0) text[message.copy(text, capacity - 1)] = '\0';
}

Status Linker::set_options(unsigned count, const hipJitOption* options, void* const* values) {
  if (count > 0 && (!options || !values)) return fail(HIPRTC_ERROR_INVALID_INPUT, "an array of options is null");
  const char* const* extra = nullptr;
  size_t extra_count = 0;
  for (unsigned i = 0; i < count; ++i) {
    // A number is passed in the pointer itself, whose upper half callers need not clear.
    const auto number = static_cast<unsigned>(address_of(values[i]));
    switch (options[i]) {
      case hipJitOptionInfoLogBuffer:
        info_log_.text = static_cast<char*>(values[i]);
        break;
      case hipJitOptionInfoLogBufferSizeBytes:
        info_log_.capacity = number;
        break;
      case hipJitOptionErrorLogBuffer:
        error_log_.text = static_cast<char*>(values[i]);
        break;
      case hipJitOptionErrorLogBufferSizeBytes:
        error_log_.capacity = number;
        break;
      case hipJitOptionOptimizationLevel:
        options_.push_back(format("-O{}", std::min(number, 3u)));
        break;
      case hipJitOptionIRtoISAOptExt:
        extra = static_cast<const char* const*>(values[i]);
        break;
      case hipJitOptionIRtoISAOptCountExt:
        extra_count = number;
        break;
      default:  // the rest steer NVIDIA's assembler, and mean nothing here
        if (static_cast<unsigned>(options[i]) >= hipJitOptionNumOptions)
          return fail(HIPRTC_ERROR_INVALID_OPTION, "there is no link option {}", static_cast<int>(options[i]));
    }
  }
  for (size_t i = 0; i < extra_count; ++i) {
    if (!extra || !extra[i]) return fail(HIPRTC_ERROR_INVALID_INPUT, "a code generator option is null");
    options_.emplace_back(extra[i]);
  }
  return {};
}

Status Linker::add_data(hipJitInputType type, std::string bytes) {
  TRY(check_type(type));
  if (!may_hold_modules(bytes))
    return fail(HIPRTC_ERROR_INVALID_INPUT, "the input is not LLVM bitcode, a bundle of it or an archive of bundles");
  inputs_.push_back(std::move(bytes));
  return {};
}

Status Linker::add_file(hipJitInputType type, const char* path) {
  TRY(check_type(type));
  struct stat about;
  std::ifstream file;
  if (stat(path, &about) == 0 && S_ISREG(about.st_mode)) file.open(path, std::ios::binary);
  if (!file.is_open()) return fail(HIPRTC_ERROR_PROGRAM_CREATION_FAILURE, "cannot read the file {}", in_quotes(path));
  return add_data(type, std::string(std::istreambuf_iterator<char>(file), {}));
}

Status Linker::link(std::string& log) {
  if (inputs_.empty()) return fail(HIPRTC_ERROR_LINKING, "there is nothing to link");
  std::vector<const char*> given;
  for (const std::string& option : options_) given.push_back(option.c_str());
  const Options options = TRY(Options::parse(given));

  std::vector<Module> modules;
  for (size_t i = 0; i < inputs_.size(); ++i)
    std::ranges::move(TRY(modules_in(inputs_[i], format("input{}", i), options.target)), std::back_inserter(modules));
  return run_job({options, modules, HIPRTC_ERROR_LINKING}, log, [&](Toolchain& tools) -> Status {
    code_object_ = TRY(tools.link_code_object(TRY(tools.generate_object(modules, options.clang))));
    return {};
  });
}

Result<std::span<char>> Linker::complete() {
  std::string log;
  const Status status = link(log);
  log += status.message();
  info_log_.set(status.ok() ? log : "");
  error_log_.set(status.ok() ? "" : log);
  if (status.ok()) return std::span(code_object_);
  // Without a buffer, standard error is the only way to learn which symbol was missing.
  Status failure(status.code(), std::move(log));
  return error_log_.text ? failure : std::move(failure).loud();
}

}  // namespace coxa::rtc
