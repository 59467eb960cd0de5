// Compiling, linking and running through HIPRTC's interface, as its tests do.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <fstream>
#include <vector>

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Strings = std::vector<const char*>;

#define OK(call) REQUIRE(static_cast<int>(call) == 0)

// The value of one of the lines that --coxa-show-toolchain adds to a log.
inline std::string shown(const std::string& log, const std::string& key) {
  const size_t line = log.find(key + ": ");
  if (line == std::string::npos) return "";
  const size_t start = line + key.size() + 2;
  return log.substr(start, log.find('\n', start) - start);
}

inline const std::string kClang = fs::weakly_canonical(PREFIX) / "llvm/bin/clang";

// The compiler that this run of the tests expects ordinary work to go to.
inline std::string usual_compiler() { return std::getenv("STAND_IN_COMGR_VERSION") ? kClang : "comgr"; }

class Program {
 public:
  explicit Program(const std::string& source, const Strings& names = {}, const Strings& headers = {}) {
    OK(hiprtcCreateProgram(&handle, source.c_str(), "my \"file\".cu", names.size(), headers.data(), names.data()));
  }
  Program(const Program&) = delete;
  ~Program() { hiprtcDestroyProgram(&handle); }

  hiprtcResult compile(const Strings& options = {}) const {
    return hiprtcCompileProgram(handle, options.size(), options.data());
  }
  std::string log() const { return read(hiprtcGetProgramLogSize, hiprtcGetProgramLog); }
  std::string code(const Strings& options = {}, const std::string& compiler = usual_compiler()) const {
    require_compiled(options, compiler);
    return product();
  }
  std::string product() const { return read(hiprtcGetCodeSize, hiprtcGetCode); }
  std::string bitcode(Strings options = {}, const std::string& compiler = usual_compiler()) const {
    options.push_back("-fgpu-rdc");
    require_compiled(options, compiler);
    return read(hiprtcGetBitcodeSize, hiprtcGetBitcode);
  }
  std::string lowered(const char* expression) const {
    const char* symbol = nullptr;
    OK(hiprtcGetLoweredName(handle, expression, &symbol));
    return symbol;
  }

  hiprtcProgram handle = nullptr;

 private:
  void require_compiled(Strings options, const std::string& compiler) const {
    options.push_back("--coxa-show-toolchain");
    const hiprtcResult result = compile(options);
    INFO(log());
    OK(result);
    REQUIRE(shown(log(), "compiler") == compiler);
  }
  std::string read(decltype(hiprtcGetCodeSize) get_size, decltype(hiprtcGetCode) get) const {
    size_t size = 0;
    OK(get_size(handle, &size));
    std::string bytes(size, '?');
    OK(get(handle, bytes.data()));
    return bytes;
  }
};

inline std::string kernel(const std::string& body) {
  return "extern \"C\" __global__ void run(int* out) {" + body + "}\n";
}

// Runs one thread of a kernel that takes an int*, and gives the int.
inline int run(const void* code, const std::string& name = "run") {
  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  int* out = nullptr;
  void* arguments[] = {&out};
  OK(hipModuleLoadData(&module, code));
  OK(hipModuleGetFunction(&function, module, name.c_str()));
  OK(hipHostMalloc(&out, sizeof(int)));
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(hipDeviceSynchronize());
  const int result = *out;
  OK(hipHostFree(out));
  OK(hipModuleUnload(module));
  return result;
}

// An empty folder that is also TMPDIR.
struct Scratch {
  explicit Scratch(const std::string& name = "")
      : path(fs::temp_directory_path() / ("coxa-rtc-test-" + std::to_string(getpid()) + name)) {
    fs::create_directory(path);
    setenv("TMPDIR", path.c_str(), 1);
  }
  ~Scratch() {
    unsetenv("TMPDIR");
    fs::remove_all(path);
  }
  const fs::path path;
};

struct Link {
  explicit Link(Strings extra = {}) {
    extra.push_back("--coxa-show-toolchain");
    hipJitOption options[] = {HIPRTC_JIT_ERROR_LOG_BUFFER,  HIPRTC_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                              HIPRTC_JIT_INFO_LOG_BUFFER,   HIPRTC_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                              HIPRTC_JIT_IR_TO_ISA_OPT_EXT, HIPRTC_JIT_IR_TO_ISA_OPT_COUNT_EXT};
    void* values[] = {errors,       reinterpret_cast<void*>(sizeof(errors)),
                      notes,        reinterpret_cast<void*>(sizeof(notes)),
                      extra.data(), reinterpret_cast<void*>(extra.size())};
    OK(hiprtcLinkCreate(std::size(options), options, values, &handle));
  }
  ~Link() { hiprtcLinkDestroy(handle); }

  hiprtcResult add(std::string bytes, hipJitInputType type = HIPRTC_JIT_INPUT_LLVM_BITCODE) const {
    return hiprtcLinkAddData(handle, type, bytes.data(), bytes.size(), nullptr, 0, nullptr, nullptr);
  }
  hiprtcResult complete() { return hiprtcLinkComplete(handle, &code, &size); }
  std::string linked(const std::string& compiler = usual_compiler()) {
    const hiprtcResult result = complete();
    INFO(errors);
    OK(result);
    REQUIRE(shown(notes, "compiler") == compiler);
    return {static_cast<const char*>(code), size};
  }

  hiprtcLinkState handle = nullptr;
  char errors[2000] = {}, notes[2000] = {};
  void* code = nullptr;
  size_t size = 0;
};

// Runs a shell command in a folder, with the prefix's tools first on the path.
inline void shell(const fs::path& folder, const std::string& command) {
  INFO(command);
  OK(std::system(
      ("cd '" + folder.native() + "' && PATH='" PREFIX "/bin:" PREFIX "/llvm/bin':$PATH && " + command).c_str()));
}

inline std::string contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline const std::string kCaller = "__device__ int twice(int);" + kernel("*out = twice(21);");
inline const std::string kCallee = "__device__ int twice(int x) { return hypotf(0, 2 * x); }";
