// Which of comgr and clang gets a job, and what happens when either is old, damaged or missing.
#include <dlfcn.h>
#include <sys/wait.h>

#include <csignal>
#include <sstream>
#include <thread>

#include "programs.h"
#include "support/process.h"

namespace {

// A copy of the prefix that has no comgr.
class Prefix {
 public:
  explicit Prefix(bool has_clang) {
    fs::create_directory(lib);
    for (const fs::directory_entry& file : fs::directory_iterator(PREFIX "/lib")) {
      const std::string name = file.path().filename();
      if (!name.starts_with("libamd_comgr") && !name.starts_with("libhiprtc")) fs::create_symlink(file, lib / name);
    }
    fs::copy_file(PREFIX "/lib/libhiprtc.so.7", lib / "libhiprtc.so.7");
    link("libexec");
    if (!has_clang) return;
    link("llvm");
    link("amdgcn");
  }

  // All that the client prints.
  std::string compile(const std::string& options = "", const std::string& environment = "") const {
    shell(root,
          environment + " '" CLIENT "' \"$PWD/lib/libhiprtc.so.7\" --coxa-show-toolchain " + options + " >said 2>&1");
    return contents(root / "said");
  }

  const Scratch scratch;
  const fs::path root = fs::canonical(scratch.path), lib = root / "lib", clang = root / "llvm/bin/clang";

 private:
  void link(const char* name) const { fs::create_symlink(fs::path(PREFIX) / name, root / name); }
};

constexpr const char* kBundledComgr = PREFIX "/lib/libamd_comgr.so.2";
const std::string kSuccess = "HIPRTC_SUCCESS";

// It needs no header, which makes it quick to compile.
const std::string kBareKernel = R"(extern "C" __attribute__((global)) void run(int* out) { *out = 7; })";

}  // namespace

TEST_CASE("every target that hipcc compiles for gets a code object that names it") {
  const Scratch scratch;
  shell(scratch.path, "clang --target=amdgcn-amd-amdhsa --print-supported-cpus >targets 2>&1");
  std::istringstream words(contents(scratch.path / "targets"));
  int compiled = 0;
  for (std::string target; words >> target;) {
    if (!target.starts_with("gfx")) continue;
    INFO(target);
    const std::string option = "--offload-arch=" + target;
    const Program program(kBareKernel);
    const hiprtcResult result = program.compile({option.c_str(), "--hiprtc-no-builtin-header"});
    INFO(program.log());
    OK(result);
    CHECK_THAT(program.product(), ContainsSubstring("amdgcn-amd-amdhsa--" + target));
    ++compiled;
  }
  CHECK(compiled > 50);
}

TEST_CASE("targets that comgr 2 cannot serve get the kernel language, bitcode and the linker") {
  const std::string target = GENERATE("gfx950:sramecc+:xnack-", "gfx1153", "gfx1250", "gfx12-generic");
  const std::string option = "--offload-arch=" + target;
  Link link({option.c_str()});
  OK(link.add(Program(kCaller + kCallee).bitcode({option.c_str()}, kClang)));
  CHECK_THAT(link.linked(kClang), ContainsSubstring("amdgcn-amd-amdhsa--" + target));
}

TEST_CASE("code for a generic target runs") {
  const auto [device, option] =
      GENERATE(std::pair(0, "--offload-arch=gfx9-4-generic"), std::pair(1, "--offload-arch=gfx11-generic"));
  OK(hipSetDevice(device));
  CHECK(run(Program(kCaller + kCallee).code({option}, kClang).data()) == 42);
}

TEST_CASE("code for gfx12 has the hazard waits") {
  // A vector instruction reads a scalar register, which is then written and read again.
  const Program program(R"(__global__ void sum(int* out, int count) {
    for (int i = 0; i < count; ++i) out[threadIdx.x] = out[threadIdx.x * i] + i;
  })");
  const Strings target = {"--offload-arch=gfx1201"};
  Link link(target);
  const bool links = GENERATE(false, true);
  if (links) OK(link.add(program.bitcode(target, kClang)));
  const Scratch scratch;
  std::ofstream(scratch.path / "code") << (links ? link.linked(kClang) : program.code(target, kClang));
  shell(scratch.path, "llvm-objdump -d code >listing");
  CHECK_THAT(contents(scratch.path / "listing"), ContainsSubstring("s_wait_alu"));
}

TEST_CASE("what only hipcc's newer clang understands compiles") {
  CHECK(run(Program(kernel("*out = __builtin_elementwise_popcount(7);")).code({}, kClang).data()) == 3);
}

TEST_CASE("hipcc's bitcode links with HIPRTC's, in every wrapping") {
  const Scratch scratch;
  std::ofstream(scratch.path / "callee.hip") << "__attribute__((device)) int twice(int x) { return 2 * x; }";
  std::ofstream(scratch.path / "other.hip") << "__attribute__((device)) int other;";
  const std::string compile = "hipcc -nogpuinc -fgpu-rdc -c --offload-arch=gfx942 ";
  const std::string bare = compile + "--offload-device-only -emit-llvm ";
  const std::string bundled = bare + "--offload-arch=gfx90a --gpu-bundle-output ";
  const auto [type, command] = GENERATE_REF(table<hipJitInputType, std::string>({
      {HIPRTC_JIT_INPUT_LLVM_BITCODE, bare + "callee.hip -o input"},
      {HIPRTC_JIT_INPUT_LLVM_BUNDLED_BITCODE, bundled + "callee.hip -o input"},
      {HIPRTC_JIT_INPUT_LLVM_BUNDLED_BITCODE, bundled + "--offload-compress callee.hip -o input"},
      {HIPRTC_JIT_INPUT_LLVM_BUNDLED_BITCODE, compile + "callee.hip -o input"},
      {HIPRTC_JIT_INPUT_LLVM_ARCHIVES_OF_BUNDLED_BITCODE,
       compile + "other.hip && " + bundled +
           "callee.hip -o a-member-with-a-long-name.bc && echo hi >odd && llvm-ar rc input odd other.o *.bc"},
  }));
  shell(scratch.path, command);
  OK(hipSetDevice(0));
  Link link;
  OK(link.add(Program(kCaller).bitcode()));
  OK(hiprtcLinkAddFile(link.handle, type, (scratch.path / "input").c_str(), 0, nullptr, nullptr));
  CHECK(run(link.linked(kClang).data()) == 42);
  if (type == HIPRTC_JIT_INPUT_LLVM_BITCODE) return;

  OK(hipSetDevice(1));
  CHECK(link.complete() == HIPRTC_ERROR_LINKING);
  CHECK_THAT(link.errors, ContainsSubstring("input1 holds no bitcode for gfx1100"));

  const std::string whole = contents(scratch.path / "input");
  Link cut({"--offload-arch=gfx942"});
  OK(cut.add(whole.substr(0, whole.size() - 100), type));
  CHECK(cut.complete() == HIPRTC_ERROR_LINKING);
  CHECK_THAT(cut.errors, ContainsSubstring("truncated or damaged"));
}

TEST_CASE("the runtime's linker takes hipcc's bitcode, device libraries and all") {
  const Scratch scratch;
  std::ofstream(scratch.path / "both.hip") << "#include <hip/hip_runtime.h>\n" << kCaller << kCallee;
  shell(scratch.path, "hipcc -fgpu-rdc --offload-arch=gfx942 --offload-device-only -emit-llvm -c both.hip -o both.bc");
  hipLinkState_t link = nullptr;
  void* code = nullptr;
  size_t size = 0;
  OK(hipSetDevice(0));
  OK(hipLinkCreate(0, nullptr, nullptr, &link));
  OK(hipLinkAddFile(link, hipJitInputLLVMBitcode, (scratch.path / "both.bc").c_str(), 0, nullptr, nullptr));
  OK(hipLinkComplete(link, &code, &size));
  CHECK(run(code) == 42);
  OK(hipLinkDestroy(link));
}

TEST_CASE("any name of TMPDIR serves, and nothing stays in it") {
  const Scratch scratch(GENERATE(" \"a\" 'b',c:d\n$(e);\\", "100%"));
  const Program program(kCaller + kCallee);
  for (const char* target : {"--offload-arch=gfx942", "--offload-arch=gfx950"}) {
    OK(program.compile({target}));
    CHECK(program.compile({target, "-Dtwice=?"}) == HIPRTC_ERROR_COMPILATION);
  }
  CHECK(fs::is_empty(scratch.path));
}

TEST_CASE("relative paths are the caller's") {
  const Scratch scratch;
  const fs::path before = fs::current_path();
  fs::current_path(scratch.path);
  fs::create_directory("-@ tmp");
  setenv("TMPDIR", "-@ tmp", 1);
  std::ofstream("seven.h") << kBareKernel;
  CHECK(!Program("#include <seven.h>").code({"--offload-arch=gfx950", "-I."}, kClang).empty());
  fs::current_path(before);
}

TEST_CASE("a program may ignore SIGCHLD, or reap every child itself") {
  const auto reap = +[](int) {
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  };
  const auto before = std::signal(SIGCHLD, GENERATE(true, false) ? SIG_IGN : reap);
  const Program program(kBareKernel);
  CHECK(!program.code({"--offload-arch=gfx950", "--hiprtc-no-builtin-header"}, kClang).empty());
  CHECK(program.compile({"--offload-arch=gfx950", "--hiprtc-no-builtin-header", "-Dout=?"}) ==
        HIPRTC_ERROR_COMPILATION);
  CHECK(program.compile({"--offload-arch=gfx942", "-mllvm", "-nonsense"}) == HIPRTC_ERROR_INVALID_OPTION);
  std::signal(SIGCHLD, before);
}

TEST_CASE("threads that run clang at once get their own results, and leave nothing open") {
  const Scratch scratch;
  const Program programs[] = {Program("#warning 0"), Program("#error 1"), Program("#warning 2"), Program("#error 3")};
  hiprtcResult results[std::size(programs)];
  const int descriptors = open_descriptors();
  {
    std::vector<std::jthread> threads(std::size(programs));
    for (size_t i = 0; i < threads.size(); ++i)
      threads[i] = std::jthread([&, i] { results[i] = programs[i].compile({"--offload-arch=gfx950"}); });
  }
  for (size_t i = 0; i < std::size(programs); ++i) {
    CHECK(results[i] == (i % 2 ? HIPRTC_ERROR_COMPILATION : HIPRTC_SUCCESS));
    CHECK_THAT(programs[i].log(), ContainsSubstring((i % 2 ? "error: " : "warning: ") + std::to_string(i)));
  }
  CHECK(open_descriptors() == descriptors);
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
  CHECK(fs::is_empty(scratch.path));
}

TEST_CASE("a comgr 3 that comes later gets its own callers' calls, and none of HIPRTC's") {
  const Program program(kBareKernel);
  program.code({"--offload-arch=gfx942"});
  CHECK(shown(program.log(), "comgr_version") == "2.8");
  CHECK(!dlsym(RTLD_DEFAULT, "amd_comgr_do_action"));

  void* const later = dlopen(STAND_IN, RTLD_NOW | RTLD_GLOBAL);
  REQUIRE(later);
  CHECK(dlsym(RTLD_DEFAULT, "amd_comgr_do_action") == dlsym(later, "amd_comgr_do_action"));
  program.code({"--offload-arch=gfx942"});
  CHECK(reinterpret_cast<int (*)()>(dlsym(later, "stand_in_actions"))() == 0);
}

TEST_CASE("a comgr 3 that came first is the one that is used") {
  const std::string said = Prefix(false).compile("", "LOAD_FIRST='" STAND_IN "'");
  INFO(said);
  CHECK(shown(said, "result") == kSuccess);
  CHECK(shown(said, "comgr_path") == STAND_IN);
  CHECK(shown(said, "comgr_version") == "3.0");
  CHECK(shown(said, "comgr_origin") == "already loaded");
}

TEST_CASE("comgr 2 is not used if its own calls would go to a comgr of another name") {
  const Prefix prefix(true);
  fs::create_symlink(kBundledComgr, prefix.lib / "libamd_comgr.so.2");
  const std::string said = prefix.compile("", "LOAD_FIRST='" RENAMED_STAND_IN "'");
  CHECK_THAT(said, ContainsSubstring("would call into \"" RENAMED_STAND_IN "\""));
  CHECK(shown(said, "result") == kSuccess);
  CHECK(shown(said, "compiler") == prefix.clang);
}

TEST_CASE("with no clang, comgr does what it can, and says what it cannot") {
  const Prefix prefix(false);
  const auto [library, name] =
      GENERATE(std::pair(STAND_IN, "libamd_comgr.so.3"), std::pair(kBundledComgr, "libamd_comgr.so.2"));
  fs::create_symlink(library, prefix.lib / name);
  const std::string said = prefix.compile("-mllvm -inline-threshold=1");
  INFO(said);
  CHECK(shown(said, "result") == kSuccess);
  CHECK(shown(said, "comgr_path") == prefix.lib / name);
  CHECK(shown(said, "comgr_origin") == "bundled");

  CHECK_THAT(prefix.compile("-mllvm -nonsense"), ContainsSubstring("Unknown command line argument '-nonsense'"));
  CHECK_THAT(prefix.compile("--offload-arch=gfx950"), ContainsSubstring("knows no target \"gfx950\""));
  CHECK_THAT(prefix.compile("--offload-arch=gfx1201"), ContainsSubstring("HIPRTC_ERROR_INVALID_OPTION") &&
                                                           ContainsSubstring("hazard waits") &&
                                                           ContainsSubstring(prefix.clang));
}

TEST_CASE("a comgr that is old, damaged or missing is named, and clang serves if it is there") {
  const bool has_clang = GENERATE(true, false);
  const auto [bytes, version, problem] = GENERATE(table<std::string, std::string, std::string>({
      {contents(STAND_IN), "2.7", "is too old: it is version 2.7"},
      {contents(STAND_IN), "4.0", "is too new: it is version 4.0"},
      {contents(STAND_IN).substr(0, 3000), "3.0", "cut short"},
      {std::string(100, '?'), "3.0", "invalid ELF header"},
      {contents(PREFIX "/lib/libcoxa-redirect.so"), "3.0", "lacks amd_comgr_get_version"},
      {"", "3.0", "is missing"},
  }));
  const Prefix prefix(has_clang);
  const fs::path comgr = prefix.lib / "libamd_comgr.so.2";
  if (!bytes.empty()) std::ofstream(comgr) << bytes;
  const std::string said =
      prefix.compile("--hiprtc-no-builtin-header -D__global__= '-Dcbrtf(x)=x'", "STAND_IN_COMGR_VERSION=" + version);
  INFO(said);
  CHECK_THAT(shown(said, "coxa"),
             ContainsSubstring(comgr) && ContainsSubstring(problem) && ContainsSubstring(prefix.clang));
  CHECK((shown(said, "result") == kSuccess) == has_clang);
  CHECK(shown(said, "compiler") == (has_clang ? prefix.clang : "none"));
}
