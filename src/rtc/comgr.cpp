#include "rtc/comgr.h"

#include <algorithm>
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

// Whether comgr is known to survive these options, whatever the source. With others, LLVM may end the process, print to
// its output or load code into it.
bool are_ordinary(const Words& options) {
  constexpr std::string_view kWithValue[] = {"-D", "-U", "-I", "-isystem", "-include"};
  constexpr std::string_view kStarts[] = {"-D", "-U", "-I", "-isystem", "-std=", "--std=", "-ffp-contract="};
  constexpr std::string_view kWhole[] = {"-O0",
                                         "-O1",
                                         "-O2",
                                         "-O3",
                                         "-Os",
                                         "-g",
                                         "-gline-tables-only",
                                         "-w",
                                         "-nogpuinc",
                                         "-nobuiltininc",
                                         "-ffast-math",
                                         "-fno-fast-math",
                                         "-fgpu-rdc",
                                         "-fgpu-flush-denormals-to-zero",
                                         "-munsafe-fp-atomics"};
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string_view option = options[i];
    const bool is_warning = option.starts_with("-W") && option.find(',') == option.npos;
    if (std::ranges::count(kWithValue, option) != 0) {
      ++i;
    } else if (!is_warning && std::ranges::count(kWhole, option) == 0 &&
               std::ranges::none_of(kStarts, [&](std::string_view start) { return option.starts_with(start); })) {
      return false;
    }
  }
  return true;
}

// The same as comgr.run(), in a process of its own.
Result<ComgrLibrary::Output> run_apart(const ComgrLibrary& comgr, Action action, const std::string& target,
                                       const std::vector<ComgrLibrary::Input>& inputs, const Words& options) {
  const Scratch scratch = TRY(Scratch::create());
  Command command = {.words = {in_prefix("libexec/hiprtc-compile"), scratch.path("product"), comgr.file().path, target,
                               std::to_string(static_cast<int>(action)), std::to_string(inputs.size())},
                     .product = "product"};
  for (const auto& [name, bytes] : inputs) {
    TRY(scratch.write(name, bytes));
    command.words.push_back(scratch.path(name));
  }
  command.words.insert(command.words.end(), options.begin(), options.end());
  ComgrLibrary::Output output;
  output.product = TRY(run_program(command, scratch, output.log));
  return output;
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

  // No pass runs, so that options which write files, such as -ir-dump-directory, write none for this empty program.
  Words trial = tried;
  trial.insert(trial.end(), {"-nogpuinc", "-nogpulib", "-Xclang", "-disable-llvm-passes"});
  const auto [product, said] = TRY(run_apart(comgr, Action::compile_alone, target, {{"empty.hip", "\n"}}, trial));
  if (product.empty()) {
    return fail(HIPRTC_ERROR_INVALID_OPTION, "comgr's LLVM rejects the options {}: {}", in_quotes(join(tried, " ")),
                said.substr(0, said.find('\n')));
  }
  accepted.lists.insert(tried);
  return {};
}

Result<std::string> ComgrToolchain::run(Action action, const std::vector<ComgrLibrary::Input>& inputs,
                                        const Words& options) {
  ComgrLibrary::Output output = TRY(are_ordinary(options) ? comgr_.run(action, target(), inputs, options)
                                                          : run_apart(comgr_, action, target(), inputs, options));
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
