#include "rtc/comgr.h"

#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include "rtc/bitcode.h"
#include "rtc/process.h"

namespace coxa::rtc {
namespace {

using Action = ComgrLibrary::Action;

Result<ComgrLibrary> open_comgr() {
  constexpr std::array kNames = {"libamd_comgr.so.3", "libamd_comgr.so.2"};
  const auto check = [](const RocmLibrary& file) { return ComgrLibrary::adopt(file).status(); };
  return ComgrLibrary::adopt(TRY(open_rocm_library(kNames, check)));
}

Words llvm_options_among(const Words& options) {
  Words found;
  for (size_t i = 0; i < options.size(); ++i) {
    // -Xclang and its kin may stand before either word.
    const size_t before = i > 1 && options[i - 1].starts_with("-X") ? 2 : 1;
    if (options[i].starts_with("-mllvm=")) {
      found.push_back(options[i]);
    } else if (i > 0 && options[i - before] == "-mllvm" && !options[i].starts_with("-X")) {
      found.insert(found.end(), {"-mllvm", options[i]});
    }
  }
  return found;
}

}  // namespace

const Result<ComgrLibrary>& process_comgr() {
  // Never destroyed, since other static destructors may compile.
  static const auto* const comgr = new Result<ComgrLibrary>(open_comgr());
  return *comgr;
}

Result<int> llvm_version_of(const ComgrLibrary& comgr) {
  // comgr's own version does not tell: distributions build it with the LLVM that they have.
  static std::atomic<int> known = 0;
  if (known == 0) {
    const ComgrLibrary::Output output =
        TRY(comgr.run(Action::compile_alone, "gfx900", {{"empty.hip", "\n"}}, {"-nogpuinc", "-O0"}));
    known = llvm_version_of(Module{.bytes = output.product}).value_or(0);
  }
  if (known > 0) return known.load();
  return fail(HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE, "comgr cannot run its compiler; check TMPDIR");
}

Status try_llvm_options(const ComgrLibrary& comgr, const std::string& target, const Words& options) {
  static struct Accepted {
    std::mutex mutex;
    std::set<Words> lists;
  }& accepted = *new Accepted;

  const Words tried = llvm_options_among(options);
  if (tried.empty()) return {};
  const std::scoped_lock lock(accepted.mutex);
  if (accepted.lists.contains(tried)) return {};

  const Scratch scratch = TRY(Scratch::create());
  Command command = {
      .words = {in_prefix("libexec/hiprtc-try-options"), scratch.path("accepted"), comgr.file().path, target},
      .product = "accepted"};
  command.words.insert(command.words.end(), tried.begin(), tried.end());
  std::string said;
  if (TRY(run_program(command, scratch, said)).empty()) {
    return fail(HIPRTC_ERROR_INVALID_OPTION, "comgr's LLVM rejects the options {}: {}", in_quotes(join(tried, " ")),
                said.substr(0, said.find('\n')));
  }
  accepted.lists.insert(tried);
  return {};
}

Result<std::string> ComgrToolchain::run(Action action, const std::vector<ComgrLibrary::Input>& inputs,
                                        const Words& options) {
  ComgrLibrary::Output output = TRY(comgr_.run(action, target(), inputs, options));
  return conclude(std::move(output.product), output.log);
}

Result<std::string> ComgrToolchain::compile_to_object(const std::string& source, const Words& options) {
  return run(Action::compile_to_object, {{"program.hip", source}}, options);
}

Result<std::string> ComgrToolchain::compile_to_bitcode(const std::string& source, const Words& options) {
  return run(Action::compile_to_bitcode, {{"program.hip", source}}, options);
}

Result<std::string> ComgrToolchain::generate_object(const std::vector<Module>& modules, const Words& options) {
  std::vector<ComgrLibrary::Input> inputs;
  inputs.reserve(modules.size());
  for (const Module& module : modules) inputs.push_back({module.name, module.bytes});
  const std::string merged = TRY(run(Action::link_bitcode, inputs, {}));
  return run(Action::generate_object, {{"program.bc", merged}}, options);
}

Result<std::string> ComgrToolchain::link_code_object(const std::string& object) {
  return run(Action::link_objects, {{"program.o", object}}, {});
}

}  // namespace coxa::rtc
