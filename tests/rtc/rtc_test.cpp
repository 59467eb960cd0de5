// libhiprtc, judged by running what it compiles. Every case runs on comgr 2, on a comgr 3 and on the prefix's clang.
#include <dlfcn.h>

#include <cmath>
#include <csignal>
#include <sstream>
#include <thread>

#include "programs.h"
#include "support/machine.h"
#include "support/output.h"

TEST_CASE("the default target is the current device") {
  const auto [device, wave] = GENERATE(std::pair(0, 64), std::pair(1, 32));
  OK(hipSetDevice(device));
  const Program program(kernel("*out = warpSize + fmaxf(threadIdx.x, -1);"));
  CHECK(run(program.code().data()) == wave);
  OK(program.compile());
  CHECK(program.log().empty());
}

TEST_CASE("the whole kernel language is built in") {
  needs_machine("atomics");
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

TEST_CASE("the OCP types, clusters and HIP's own traits are built in") {
  const Program program(R"(
    using namespace __hip_internal;
    static_assert(is_same<make_index_sequence<2>, index_sequence<0, 1>>::value && HIP_TARGET_API_VERSION == 700);
    static_assert(is_void<remove_cvref<const void>::type>::value && numeric_limits<short>::max() == 32767);
  )" + kernel(R"(
    *out = __hipext_ocp_fp4x2_e2m1(1, 13, 1).get_scaled_floatx2(1)[1] + int(__hip_fp8_e8m0(33)) +
           cooperative_groups::this_cluster().num_blocks();)"));
  CHECK(run(program.code().data()) == 12 + 64 + 1);
}

TEST_CASE("fp8 conversions and packed atomics compile where they are single instructions") {
  for (const char* target : {"gfx90a", "gfx942"}) {
    CAPTURE(target);
    const std::string option = std::string("--offload-arch=") + target;
    const Program program(kernel(R"(
      unsafeAtomicAdd((__half2*)out, __half2(__hip_fp8x2_e4m3_fnuz(float2(*out, 1))));
      unsafeAtomicAdd((__hip_bfloat162*)out, __float2bfloat162_rn(__hip_fp8_e5m2(*out)));)"));
    CHECK_FALSE(program.code({option.c_str()}).empty());
  }
}

// The headers that define these are hipcc's, and may count on builtins that comgr's older clang treats differently.
TEST_CASE("the math functions give the host's values") {
  std::istringstream names(
      "acos asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor j0 j1 lgamma log log10 "
      "log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc y0 y1");
  void* const host = dlopen("libm.so.6", RTLD_NOW);
  std::string body = "volatile float x = 0.375f; *out = 0;";
  for (std::string name; names >> name;) {
    const double expected = reinterpret_cast<double (*)(double)>(dlsym(host, name.c_str()))(0.375);
    for (const std::string& call : {name + "f(x)", name + "(double(x))"})
      body += "if (!(fabs(" + call + " - (" + std::to_string(expected) + ")) < 1e-5)) *out = __LINE__;\n";
  }
  INFO(body);
  CHECK(run(Program(kernel(body)).code().data()) == 0);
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
      {{"--offload-arch=gfx942:nonsense+"}, HIPRTC_ERROR_INVALID_OPTION},
      {{"--offload-arch=gfx942,nonsense"}, HIPRTC_ERROR_INVALID_OPTION},
      {{"-mllvm", "-nonsense"}, HIPRTC_ERROR_INVALID_OPTION},
      {{"-mllvm=-inline-threshold=nonsense"}, HIPRTC_ERROR_INVALID_OPTION},
      {{"-Xclang", "-mllvm", "-Xclang", "-nonsense"}, HIPRTC_ERROR_INVALID_OPTION},
      {{"--nonsense"}, HIPRTC_ERROR_COMPILATION},
  }));
  const Program program(kernel(""));
  CHECK(program.compile(options) == result);
  CHECK_THAT(program.log(), ContainsSubstring("nonsense"));
}

TEST_CASE("an option that ends LLVM, or gives no object, gives a log or right code, and the process goes on") {
  const Strings options = GENERATE(values<Strings>({{"-S"},
                                                    {"-E"},
                                                    {"-fsyntax-only"},
                                                    {"-emit-llvm"},
                                                    {"-x", "c"},
                                                    {"-mllvm", "-regalloc=basic"},
                                                    {"-mllvm", "-stop-after=nonsense"},
                                                    {"-Xclang", "-load", "-Xclang", "missing.so"}}));
  CAPTURE(options);
  const Program program(kernel("*out = 5;"));
  CHECK((program.compile(options) == HIPRTC_SUCCESS ? run(program.product().data()) == 5 : !program.log().empty()));
  CHECK(run(program.code().data()) == 5);
}

TEST_CASE("options that only AMD's compilers knew are passed over") {
  CHECK(run(Program(kernel("*out = 4 + blockDim.x;"))
                .code({"-nocudalib", "-flegacy-pass-manager", "-parallel-jobs", "4", "-famd-opt"})
                .data()) == 5);
}

TEST_CASE("an -mllvm option reaches LLVM, and the process is never forked") {
  static int forks = 0;
  pthread_atfork([] { ++forks; }, nullptr, nullptr);
  const Program program(kernel("*out = 5;"));
  CHECK(run(program.code({"-mllvm", "-amdgpu-kernarg-preload-count=0", "-mllvm", "-inline-threshold=1"}).data()) == 5);
  CHECK(program.code({"-mllvm", "-amdgpu-kernarg-preload-count=2"}).size() > program.code().size());
  CHECK(forks == 0);
}

TEST_CASE("trying the -mllvm options adds nothing to the files that they write") {
  const Scratch scratch;
  const std::string dumps = scratch.path / "dumps", option = "-ir-dump-directory=" + dumps;
  Program(kernel("*out = 5;")).code({"-mllvm", "-print-after=constmerge", "-mllvm", option.c_str()});
  CHECK(std::distance(fs::directory_iterator(dumps), {}) == 1);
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

TEST_CASE("compiling leaves the thread's signal stack alone") {
  stack_t before = {}, after = {};
  REQUIRE(sigaltstack(nullptr, &before) == 0);
  OK(Program(kernel("*out = 1;")).compile());
  REQUIRE(sigaltstack(nullptr, &after) == 0);
  CHECK(after.ss_sp == before.ss_sp);
  CHECK(after.ss_flags == before.ss_flags);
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
  CHECK(run(link.linked().data()) == 42);
}

TEST_CASE("LLVM's text form links") {
  Link link;
  OK(link.add(Program(kCaller).bitcode()));
  OK(link.add(R"(target triple = "amdgcn-amd-amdhsa"
    define i32 @_Z5twicei(i32 %x) { %y = add i32 %x, %x  ret i32 %y })"));
  CHECK(run(link.linked().data()) == 42);
}

TEST_CASE("a message is cut to fit the linker's buffer") {
  char errors[8] = "???????";
  hipJitOption options[] = {HIPRTC_JIT_ERROR_LOG_BUFFER, HIPRTC_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {errors, reinterpret_cast<void*>(6)};
  Link link;
  OK(hiprtcLinkDestroy(link.handle));
  OK(hiprtcLinkCreate(2, options, values, &link.handle));
  CHECK(link.complete() == HIPRTC_ERROR_LINKING);
  CHECK(std::string(errors, 7) == std::string("there\0?", 7));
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
  setenv("COXA_MACHINE", "atomics", 1);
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
