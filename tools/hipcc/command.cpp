#include "hipcc/command.h"

#include <unistd.h>

#include <algorithm>
#include <initializer_list>

#include "base/idle_options.h"
#include "base/settings.h"
#include "common/agents.h"
#include "common/prefix.h"

namespace coxa::tools {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

// Options whose value is the next word, which must not be taken for an input or an option.
bool takes_value(std::string_view option) {
  return option.starts_with("-X") ||
         is_one_of(option, {"-o",       "-I",      "-D",         "-U",        "-L",           "-l",
                            "-B",       "-T",      "-u",         "-z",        "-e",           "-MF",
                            "-MT",      "-MQ",     "-MJ",        "-include",  "-include-pch", "-imacros",
                            "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot",    "-mllvm",
                            "-target",  "-rpath",  "--param",    "--config",  "--std",        "--output"});
}

bool stops_before_linking(std::string_view option) {
  return is_one_of(option,
                   {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--cuda-device-only", "--offload-device-only"});
}

// The language that hipcc must name for a file, or "none" where clang's own guess is right.
std::string language_of(std::string_view file) {
  const std::string_view extension = file.substr(std::min(file.rfind('.'), file.size()));
  if (is_one_of(extension, {".hip", ".cu", ".cuh"})) return "hip";
  if (is_one_of(extension, {".cpp", ".cc", ".cxx", ".C"}))
    return environment("HIP_COMPILE_CXX_AS_HIP") == "0" ? "c++" : "hip";
  return extension == ".c" ? "c" : "none";
}

// Clang's spelling of an option that only AMD's hipcc knows.
std::string translate(const std::string& option) {
  constexpr std::string_view kOldTarget = "--amdgpu-target=";
  if (option.starts_with(kOldTarget)) return "--offload-arch=" + option.substr(kOldTarget.size());
  if (option == "--genco") return "--cuda-device-only";
  if (option == "-use_fast_math" || option == "--use_fast_math") return "-DHIP_FAST_MATH";
  return option;
}

// The GPUs that are present. Code built where there is none is for the software GPU.
Result<std::string> native_targets_option() {
  Words targets = TRY(gpu_targets());
  if (targets.empty()) targets = Settings().software_gpus;
  return "--offload-arch=" + join(targets, ",");
}

Result<std::string> default_targets_option() {
  const std::string chosen = environment("HCC_AMDGPU_TARGET");
  if (chosen.empty()) return native_targets_option();
  return "--offload-arch=" + chosen;
}

// The user's arguments as clang takes them, and what they ask for.
class Request {
 public:
  explicit Request(Driver driver) : driver_(driver) {}

  Status read(const Words& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string& word = arguments[i];
      const bool has_next = i + 1 < arguments.size();
      if (word == "-x" && has_next) {
        named_language_ = arguments[++i];
      } else if (word.starts_with("-x") && word.size() > 2) {
        named_language_ = word.substr(2);
      } else if (const int idle = idle_option_words(word, has_next ? arguments[i + 1] : "")) {
        i += idle - 1;
      } else if (takes_value(word) && has_next) {
        without_runtime_ |= word == "-target" && arguments[i + 1].starts_with("amdgcn");
        append(words, {word, arguments[++i]});
      } else if (word.starts_with("--offload-arch=")) {
        // AMD's hipcc goes through a shell, so build scripts pass several of these as one word.
        for (const std::string& option : split_words(word)) TRY(add_option(option));
      } else if (word.starts_with('-') && word != "-") {
        TRY(add_option(translate(word)));
      } else if (!word.empty()) {
        add_input(word);
      }
    }
    return {};
  }

  bool links() const { return has_input_ && !stops_early_; }
  bool links_runtime() const { return links() && !without_runtime_; }
  bool links_openmp() const { return links() && openmp_; }
  bool compiles() const { return has_source_; }
  bool lacks_targets() const { return !has_targets_ && (has_hip_source_ || (links() && relocatable_device_code_)); }
  bool leaves_device_code_to_others() const { return host_only_ && has_hip_source_ && !relocatable_device_code_; }
  bool chooses_gcc() const { return chooses_gcc_; }
  bool targets_spirv() const { return targets_spirv_; }
  bool lacks_optimisation_level() const { return !has_optimisation_level_; }

  Words words;

 private:
  Status add_option(std::string option) {
    if (option == "--offload-arch=native") option = TRY(native_targets_option());
    has_targets_ |= option.starts_with("--offload-arch=") || option.starts_with("--cuda-gpu-arch=");
    targets_spirv_ |= option.starts_with("--offload-arch=") && option.find("amdgcnspirv") != std::string::npos;
    has_optimisation_level_ |= option.starts_with("-O");
    chooses_gcc_ |= option.starts_with("--gcc-toolchain=");
    relocatable_device_code_ |= option == "-fgpu-rdc";
    openmp_ |= is_one_of(option, {"-fopenmp", "-fopenmp=libomp"});
    host_only_ |= is_one_of(option, {"--cuda-host-only", "--offload-host-only"});
    without_runtime_ |=
        is_one_of(option, {"-no-hip-rt", "-r", "-static", "-static-pie", "-nostdlib", "--emit-static-lib"}) ||
        option.starts_with("--target=amdgcn");
    stops_early_ |= stops_before_linking(option);
    words.push_back(std::move(option));
    return {};
  }

  void add_input(const std::string& file) {
    const bool guess = named_language_ == "none" && driver_ == Driver::hipcc;
    const std::string language = guess ? language_of(file) : named_language_;
    if (language != current_language_) append(words, {"-x", language});
    current_language_ = language;
    words.push_back(file);
    has_input_ = true;
    has_source_ |= language != "none";
    has_hip_source_ |= language == "hip" || (language == "none" && file.ends_with(".hip"));
  }

  Driver driver_;
  std::string named_language_ = "none";    // by the user's latest -x
  std::string current_language_ = "none";  // by the latest -x in `words`
  bool has_input_ = false, has_source_ = false, has_hip_source_ = false, chooses_gcc_ = false;
  bool has_targets_ = false, targets_spirv_ = false, has_optimisation_level_ = false, openmp_ = false;
  bool relocatable_device_code_ = false, stops_early_ = false, without_runtime_ = false, host_only_ = false;
};

// The prefix's clang has a sysroot of its own, which hides the machine's headers and libraries. Programs get the
// machine's C library, where it has the headers, with the prefix's C++ library.
Words system_flags() {
  if (clang_folder() != own_clang_folder() || access("/usr/include/stdio.h", R_OK) != 0) return {};
  return {"--sysroot=/"};
}

Words library_flags(const std::string& folder) { return {"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder}; }

// Tells the headers the wave size of those targets that have a choice. One that is given for some targets alone, or
// straight to the back end, leaves it untold.
Words wave_size_flags(const Words& words) {
  bool wide = false;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].find("wavefrontsize") == std::string::npos) continue;
    const bool is_value = i > 0 && takes_value(words[i - 1]);
    if (is_value || !is_one_of(words[i], {"-mwavefrontsize64", "-mno-wavefrontsize64"})) return {};
    wide = words[i] == "-mwavefrontsize64";
  }
  return {wide ? "-D__COXA_CHOSEN_WAVE_SIZE=64" : "-D__COXA_CHOSEN_WAVE_SIZE=32"};
}

// One set of flags serves every kind of run, so clang must not warn of those that it has no use for.
void append_quietly(Words& command, const Words& flags) {
  command.emplace_back("--start-no-unused-arguments");
  append(command, flags);
  command.emplace_back("--end-no-unused-arguments");
}

}  // namespace

Words compile_flags() {
  const std::string root = prefix();
  Words flags = system_flags();
  append(flags, {"--rocm-path=" + root, "--hip-path=" + root, "--rocm-device-lib-path=" + root + "/amdgcn/bitcode",
                 "-isystem", root + "/include"});
  return flags;
}

Words link_flags() { return library_flags(prefix() + "/lib"); }

Result<Words> clang_command(Driver driver, const Words& arguments) {
  Request request(driver);
  TRY(request.read(expand_response_files(arguments)));
  const bool is_hipcc = driver == Driver::hipcc;
  if (is_hipcc && request.compiles()) TRY(request.read(split_words(environment("HIPCC_COMPILE_FLAGS_APPEND"))));
  if (is_hipcc && request.links()) TRY(request.read(split_words("-x none " + environment("HIPCC_LINK_FLAGS_APPEND"))));

  // Ours come first where the last of a kind wins, and last where the first does.
  Words defaults = compile_flags();
  defaults.emplace_back("-fuse-ld=lld");
  append(defaults, wave_size_flags(request.words));
  if (request.lacks_targets()) defaults.push_back(TRY(default_targets_option()));
  // The prefix has no llvm-spirv, and LLVM's own back end cannot call a hidden function that is only declared.
  if (request.targets_spirv() && clang_folder() == own_clang_folder())
    append(defaults, {"-use-spirv-backend", "-Xarch_amdgcnspirv", "-fvisibility=default"});
  if (is_hipcc && request.lacks_optimisation_level()) defaults.emplace_back("-O3");
  if (is_hipcc && request.links()) defaults.emplace_back("--hip-link");
  // Clang would add the compilation's identifier to the name __hip_fatbin.
  if (request.leaves_device_code_to_others())
    append(defaults, {"-fuse-cuid=none", "-include", "hip/device/external_bundle.h"});

  Words command = {clang_folder() + (driver == Driver::clang ? "/clang" : "/clang++")};
  // The configuration names the prefix's GCC, in a way that would win.
  if (request.chooses_gcc() && clang_folder() == own_clang_folder()) command.emplace_back("--no-default-config");
  append_quietly(command, defaults);
  append(command, request.words);
  if (request.links()) append_quietly(command, link_flags());
  if (request.links_openmp()) append_quietly(command, library_flags(prefix() + "/llvm/lib"));
  // Makefiles written for HIP 6 count on HIPRTC coming with the runtime, and build systems' probes for a GPU name
  // neither.
  if (request.links_runtime())
    append_quietly(command, {"-Wl,--push-state,--as-needed,-lhiprtc,-lamdhip64,--pop-state"});
  return command;
}

}  // namespace coxa::tools
