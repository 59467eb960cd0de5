#include "rtc/clang.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "rtc/bitcode.h"

namespace coxa::rtc {
namespace {

// How clang's messages start when it refuses a target or an -mllvm option.
constexpr std::array<std::string_view, 3> kRefusals = {
    "clang: error: unsupported HIP gpu architecture", "clang: error: invalid target ID", "clang (LLVM option parsing)"};

// LLVM refuses to merge modules that ask for different code object versions, which is what clang 19 and hipcc do.
// Versions 5 and 6 differ only in the ELF header, so both kinds can be given the later one.
constexpr std::string_view kVersionConflict = "linking module flags 'amdhsa_code_object_version'";
constexpr std::string_view kVersion5 = "!\"amdhsa_code_object_version\", i32 500}";
constexpr std::string_view kVersion6 = "!\"amdhsa_code_object_version\", i32 600}";

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

}  // namespace

std::string ClangToolchain::path() { return in_prefix("llvm/bin/clang"); }
bool ClangToolchain::is_present() { return access(path().c_str(), X_OK) == 0; }

// It runs in the caller's working directory, which the caller's options may refer to.
Command ClangToolchain::clang(Words step, const Words& options, const std::string& input) const {
  // LLVM would name a temporary output by replacing every '%' in its path, the folder's too.
  Command command = {.words = {path(), "-fno-crash-diagnostics", "-fno-temp-file"}, .product = "product"};
  append(step, options);
  append(command.words, step);
  append(command.words, {scratch_.path(input), "-o", scratch_.path(command.product)});
  return command;
}

Command ClangToolchain::clang_on_ir(Words step, const Words& options, const std::string& input) const {
  append(step, {"--target=amdgcn-amd-amdhsa", "-mcpu=" + target(), "-nogpulib", "-x", "ir"});
  return clang(std::move(step), options, input);
}

Result<std::string> ClangToolchain::finish(std::string product, const std::string& said) {
  Result<std::string> result = conclude(std::move(product), said);
  const auto is_said = [&](std::string_view start) { return ('\n' + said).find(format("\n{}", start)) != said.npos; };
  if (!result.ok() && std::ranges::any_of(kRefusals, is_said)) return Status(HIPRTC_ERROR_INVALID_OPTION);
  return result;
}

Result<std::string> ClangToolchain::run(const Command& command) {
  std::string said;
  std::string product = TRY(run_program(command, scratch_, said));
  return finish(std::move(product), said);
}

Result<std::string> ClangToolchain::compile(const std::string& source, Words step, const Words& options) {
  TRY(scratch_.write("program.hip", source));
  append(step, {"-c", "--offload-arch=" + target(), "--offload-device-only", "--no-gpu-bundle-output",
                "--rocm-device-lib-path=" + in_prefix("amdgcn/bitcode"), "-x", "hip"});
  return run(clang(std::move(step), options, "program.hip"));
}

Result<std::string> ClangToolchain::compile_to_object(const std::string& source, const Words& options) {
  return compile(source, {"-fhip-emit-relocatable"}, options);
}

Result<std::string> ClangToolchain::compile_to_bitcode(const std::string& source, const Words& options) {
  return compile(source, {"-emit-llvm"}, options);
}

// The module unchanged, as text if `stage` is -S and as bitcode if it is -c.
Result<std::string> ClangToolchain::convert(const Module& module, const char* stage) {
  TRY(scratch_.write(module.name, module.bytes));
  return run(clang_on_ir({stage, "-emit-llvm", "-Xclang", "-disable-llvm-passes"}, {}, module.name));
}

// Writes the modules out, and gives the command that makes one object of them.
Result<Command> ClangToolchain::merge(const std::vector<Module>& modules, const Words& options) {
  Words step = {"-c"};
  TRY(scratch_.write(modules[0].name, modules[0].bytes));
  for (const Module& module : std::span(modules).subspan(1)) {
    TRY(scratch_.write(module.name, is_bitcode(module.bytes) ? module.bytes : TRY(convert(module, "-c"))));
    append(step, {"-Xclang", "-mlink-bitcode-file", "-Xclang", scratch_.path(module.name)});
  }
  return clang_on_ir(std::move(step), options, modules[0].name);
}

Result<std::string> ClangToolchain::generate_object(const std::vector<Module>& modules, const Words& options) {
  std::string said;
  std::string object = TRY(run_program(TRY(merge(modules, options)), scratch_, said));
  if (said.find(kVersionConflict) == said.npos) return finish(std::move(object), said);

  std::vector<Module> agreeing = modules;
  for (Module& module : agreeing) {
    std::string text = TRY(convert(module, "-S"));
    if (const size_t flag = text.rfind(kVersion5); flag != text.npos)
      module.bytes = std::move(text.replace(flag, kVersion5.size(), kVersion6));
  }
  return run(TRY(merge(agreeing, options)));
}

Result<std::string> ClangToolchain::link_code_object(const std::string& object) {
  TRY(scratch_.write("program.o", object));
  return run({.words = {in_prefix("llvm/bin/ld.lld"), "--no-undefined", "-shared", "--threads=1", "program.o", "-o",
                        "product"},
              .product = "product",
              .runs_in_scratch = true});
}

}  // namespace coxa::rtc
