// libhiprtc, judged by running what it compiles.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "support/output.h"

namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Strings = std::vector<const char*>;

#define OK(call) REQUIRE(static_cast<int>(call) == 0)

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
  std::string code(const Strings& options = {}) const {
    require_compiled(options);
    return read(hiprtcGetCodeSize, hiprtcGetCode);
  }
  std::string bitcode() const {
    require_compiled({"-fgpu-rdc"});
    return read(hiprtcGetBitcodeSize, hiprtcGetBitcode);
  }
  std::string lowered(const char* expression) const {
    const char* symbol = nullptr;
    OK(hiprtcGetLoweredName(handle, expression, &symbol));
    return symbol;
  }

  hiprtcProgram handle = nullptr;

 private:
  void require_compiled(const Strings& options) const {
    const hiprtcResult result = compile(options);
    INFO(log());
    OK(result);
  }
  std::string read(decltype(hiprtcGetCodeSize) get_size, decltype(hiprtcGetCode) get) const {
    size_t size = 0;
    OK(get_size(handle, &size));
    std::string bytes(size, '?');
    OK(get(handle, bytes.data()));
    return bytes;
  }
};

std::string kernel(const std::string& body) { return "extern \"C\" __global__ void run(int* out) {" + body + "}\n"; }

// Runs one thread of a kernel that takes an int*, and gives the int.
int run(const void* code, const std::string& name = "run") {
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
  Scratch() {
    fs::create_directory(path);
    setenv("TMPDIR", path.c_str(), 1);
  }
  ~Scratch() {
    unsetenv("TMPDIR");
    fs::remove_all(path);
  }
  const fs::path path = fs::temp_directory_path() / ("coxa-rtc-test-" + std::to_string(getpid()));
};

struct Link {
  Link() {
    hipJitOption options[] = {HIPRTC_JIT_ERROR_LOG_BUFFER, HIPRTC_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void* values[] = {errors, reinterpret_cast<void*>(sizeof(errors))};
    OK(hiprtcLinkCreate(2, options, values, &handle));
  }
  ~Link() { hiprtcLinkDestroy(handle); }

  hiprtcResult add(std::string bytes, hipJitInputType type = HIPRTC_JIT_INPUT_LLVM_BITCODE) const {
    return hiprtcLinkAddData(handle, type, bytes.data(), bytes.size(), nullptr, 0, nullptr, nullptr);
  }
  hiprtcResult complete() { return hiprtcLinkComplete(handle, &code, &size); }

  hiprtcLinkState handle = nullptr;
  char errors[60] = {};
  void* code = nullptr;
  size_t size = 0;
};

const std::string kCaller = "__device__ int twice(int);" + kernel("*out = twice(21);");
const std::string kCallee = "__device__ int twice(int x) { return hypotf(0, 2 * x); }";

}  // namespace

TEST_CASE("the default target is the current device") {
  const auto [device, wave] = GENERATE(std::pair(0, 64), std::pair(1, 32));
  OK(hipSetDevice(device));
  const Program program(kernel("*out = warpSize + fmaxf(threadIdx.x, -1);"));
  CHECK(run(program.code().data()) == wave);
  CHECK(program.log().empty());
}

TEST_CASE("the whole kernel language is built in") {
  const Program program(kernel(R"(
    int* counted = new int(cooperative_groups::this_thread_block().size());
    assert(counted);
    *out = *counted + float(half(2.0f)) + float(__hip_bfloat16(4)) + hip_bfloat16(8) + float(__hip_fp8_e4m3(16)) +
           hipCabsf(make_hipComplex(0, 32)) + HIP_ONE_F * 64 + hipAddressModeMirror * 64;
    delete counted;)"));
  CHECK(run(program
                .code({"-Wall", "-Wconversion", "-Wno-float-conversion", "-Wno-implicit-int-float-conversion",
                       "-Wno-sign-conversion", "-Werror"})
                .data()) == 255);
}

TEST_CASE("the sized integer names are the program's to define or include") {
  const std::string start =
      GENERATE("typedef unsigned long long uint64_t;", "#include <stdint.h>\n#include <hip/hip_runtime.h>\n");
  CHECK(run(Program(start + kernel("*out = sizeof(uint64_t);")).code().data()) == 8);
}

TEST_CASE("an undefined symbol that nothing refers to does not stop a load") {
  const std::string code = Program(kernel(R"(asm(".globl left_over"); *out = 1;)")).code();
  REQUIRE(code.find("left_over") != std::string::npos);
  CHECK(run(code.data()) == 1);
}

TEST_CASE("headers come from the caller and from disk, and none is left behind") {
  const Scratch scratch;
  std::ofstream(scratch.path / "disk.h") << "constexpr int kDisk = sizeof(half);";
  const Program program(
      "#include \"a/b.h\"\n#include <../../../up.h>\n#include <disk.h>\n" + kernel("*out = B + UP + kDisk + D;"),
      {"a/b.h", "../../../up.h"}, {"#define B 10", "\xef\xbb\xbf#define UP 100"});
  CHECK(run(program.code({"-I", scratch.path.c_str(), "-DD=1000"}).data()) == 1112);
  CHECK(std::distance(fs::directory_iterator(scratch.path), {}) == 1);
}

TEST_CASE("name expressions give kernels' and variables' symbols") {
  const Program program(R"(
    template <int n, class T> __global__ void store(T* out) { *out = n; }
    namespace space { __constant__ float scale; }
    static __device__ int table[4];)");
  for (const char* name : {"store<2 + 3, int>", "&store<5,int>", "&space::scale", "table"}) {
    OK(hiprtcAddNameExpression(program.handle, name));
  }
  const char* symbol = nullptr;
  CHECK(hiprtcGetLoweredName(program.handle, "table", &symbol) == HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION);

  CHECK(!(GENERATE(true, false) ? program.code() : program.bitcode()).empty());
  CHECK(program.lowered("store<2 + 3, int>") == "_Z5storeILi5EiEvPT0_");
  CHECK(program.lowered("&store<5,int>") == "_Z5storeILi5EiEvPT0_");
  CHECK(program.lowered("&space::scale") == "_ZN5space5scaleE");
  CHECK(program.lowered("table") == "_ZL5table");
  CHECK(hiprtcGetLoweredName(program.handle, "other", &symbol) == HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID);
  CHECK(hiprtcAddNameExpression(program.handle, "late") == HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION);
}

TEST_CASE("a built-in type may appear in a name expression alone") {
  const Program program("template <class T> __global__ void twice(T* value) { *value += *value; }");
  OK(hiprtcAddNameExpression(program.handle, "twice<__half>"));
  CHECK(!program.code().empty());
  CHECK(program.lowered("twice<__half>") == "_Z5twiceI6__halfEvPT_");
}

TEST_CASE("the log names the caller's file and line, and the program can be compiled again") {
  const Program program("#include \"h.h\"\n" + kernel("*out = VALUE;"), {"h.h"}, {"\n#warning look"});
  CHECK(program.compile() == HIPRTC_ERROR_COMPILATION);
  CHECK_THAT(program.log(), ContainsSubstring("my \"file\".cu:2:") && ContainsSubstring("\nh.h:2:2: warning: look"));
  CHECK(program.log().back() == '\0');
  CHECK(run(program.code({"-DVALUE=3", "-w"}).data()) == 3);
}

TEST_CASE("a bad option is an error that the log names") {
  const auto [options, result] = GENERATE(table<Strings, hiprtcResult>({
      {{"--gpu-architecture=nonsense"}, HIPRTC_ERROR_INVALID_OPTION},
      {{"-mllvm", "-nonsense"}, HIPRTC_ERROR_INVALID_OPTION},
      {{"--nonsense"}, HIPRTC_ERROR_COMPILATION},
  }));
  const Program program(kernel(""));
  CHECK(program.compile(options) == result);
  CHECK_THAT(program.log(), ContainsSubstring("nonsense"));
}

TEST_CASE("null arguments and dead handles are refused") {
  hiprtcProgram handle = nullptr;
  size_t size = 0;
  CHECK(hiprtcCreateProgram(&handle, nullptr, nullptr, 0, nullptr, nullptr) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(hiprtcCreateProgram(&handle, "", nullptr, 1, nullptr, nullptr) == HIPRTC_ERROR_INVALID_INPUT);
  OK(hiprtcCreateProgram(&handle, "", nullptr, 0, nullptr, nullptr));
  CHECK(hiprtcCompileProgram(handle, 1, Strings{nullptr}.data()) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(hiprtcGetBitcodeSize(handle, &size) == HIPRTC_ERROR_INVALID_PROGRAM);
  hiprtcProgram stale = handle;
  OK(hiprtcDestroyProgram(&handle));
  CHECK(hiprtcGetCodeSize(stale, &size) == HIPRTC_ERROR_INVALID_PROGRAM);
  CHECK(hiprtcDestroyProgram(&stale) == HIPRTC_ERROR_INVALID_PROGRAM);
  CHECK(hiprtcLinkDestroy(reinterpret_cast<hiprtcLinkState>(&size)) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(hiprtcGetErrorString(HIPRTC_ERROR_LINKING) == std::string("HIPRTC_ERROR_LINKING"));
}

TEST_CASE("programs linked against HIP 5 and 6 find HIPRTC in the runtime") {
  const auto log_size = reinterpret_cast<decltype(&hiprtcGetProgramLogSize)>(
      dlvsym(dlopen("libamdhip64.so.7", RTLD_NOW | RTLD_NOLOAD), "hiprtcGetProgramLogSize", "hip_4.2"));
  REQUIRE(log_size);
  const Program program("wrong");
  CHECK(program.compile() == HIPRTC_ERROR_COMPILATION);
  size_t size = 0;
  OK(log_size(program.handle, &size));
  CHECK(size == program.log().size());
}

TEST_CASE("threads compile at the same time") {
  const Program first(kernel("*out = 1;")), second(kernel("*out = 2;"));
  hiprtcResult other_result = HIPRTC_ERROR_INTERNAL_ERROR;
  std::thread other([&] { other_result = second.compile(); });
  const hiprtcResult result = first.compile();
  other.join();
  OK(result);
  OK(other_result);
}

TEST_CASE("linking reports a missing symbol, and succeeds once it is added") {
  Link link;
  OK(link.add(Program(kCaller).bitcode()));
  CHECK(link.complete() == HIPRTC_ERROR_LINKING);
  CHECK_THAT(link.errors, ContainsSubstring("twice(int)"));
  OK(link.add(Program(kCallee).bitcode()));
  OK(link.complete());
  CHECK(run(link.code) == 42);
}

TEST_CASE("LLVM's text form links") {
  Link link;
  OK(link.add(Program(kCaller).bitcode()));
  OK(link.add(R"(target triple = "amdgcn-amd-amdhsa"
    define i32 @_Z5twicei(i32 %x) { %y = add i32 %x, %x  ret i32 %y })"));
  OK(link.complete());
  CHECK(run(link.code) == 42);
}

TEST_CASE("hipcc's bundled bitcode links") {
  const Scratch scratch;
  fs::current_path(scratch.path);
  std::ofstream("callee.hip") << "#define hypotf(zero, x) (x)\n#define __device__ __attribute__((device))\n" << kCallee;
  OK(std::system("'" HIPCC "' -nogpuinc -fgpu-rdc --offload-arch=gfx90a,gfx942 --offload-device-only -emit-llvm -c "
                 "--gpu-bundle-output callee.hip -o callee.bc"));
  Link link;
  OK(link.add(Program(kCaller).bitcode()));
  OK(hiprtcLinkAddFile(link.handle, HIPRTC_JIT_INPUT_LLVM_BUNDLED_BITCODE, "callee.bc", 0, nullptr, nullptr));
  OK(link.complete());
  CHECK(run(link.code) == 42);

  OK(hipSetDevice(1));
  CHECK(link.complete() == HIPRTC_ERROR_LINKING);
  CHECK_THAT(link.errors, ContainsSubstring("holds no bitcode for gfx1100"));
}

TEST_CASE("the linker refuses what is not bitcode") {
  Link link;
  CHECK(link.complete() == HIPRTC_ERROR_LINKING);
  CHECK(link.add("plain text") == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(link.add("BC\xc0\xde", HIPRTC_JIT_INPUT_PTX) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(hiprtcLinkAddFile(link.handle, HIPRTC_JIT_INPUT_LLVM_BITCODE, "/", 0, nullptr, nullptr) ==
        HIPRTC_ERROR_PROGRAM_CREATION_FAILURE);
  OK(link.add(
      GENERATE(as<std::string>(), "BC\xc0\xde cut", "__CLANG_OFFLOAD_BUNDLE__ cut", "CCOB cut", "!<arch>\n cut")));
  CHECK(link.complete() == HIPRTC_ERROR_LINKING);
}

TEST_CASE("buffered printf prints when the kernel ends, and reports a full buffer") {
  OK(hipDeviceSetLimit(hipLimitPrintfFifoSize, 4096));
  const std::string code = Program(kernel(R"(
    printf("%s %hd %.1f\n", threadIdx.x ? "other" : "first", short(-2), 0.5f);
    for (*out = 0; printf("%c", '.') == 0;) ++*out;)"))
                               .code({"-mprintf-kind=buffered"});
  for (int launch = 0; launch < 2; ++launch) {
    int dots = 0;
    const std::string text = output_of(stdout, [&] { dots = run(code.data()); });
    CHECK(dots > 100);
    CHECK(text == "first -2 0.5\n" + std::string(dots, '.'));
  }
}
