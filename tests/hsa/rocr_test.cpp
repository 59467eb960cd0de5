// Which ROCR the runtime takes, and what it says of one that will not do.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>

#include "base/system_report.h"
#include "support/hip.h"
#include "support/machine.h"
#include "support/output.h"
#include "support/paths.h"
#include "support/process.h"

namespace {

namespace fs = std::filesystem;

constexpr const char* kSoname = "libhsa-runtime64.so.1";

// What opening the driver gives: a descriptor if this is zero. As under an emulator, nothing else shows that it is
// there.
int driver_error = ENOENT;

struct Start {
  hipError_t code;
  int devices;
  char path[4096], origin[32], left_out[64];
  std::string said;

  bool says(const std::string& part) const { return said.find(part) != std::string::npos; }
};

// Starts the runtime in a child, after `prepare`.
Start start(const std::function<void()>& prepare) {
  auto& shared = shared_with_children<Start>();
  int status = -1;
  const std::string said = output_of(stderr, [&] {
    status = in_child([&] {
      for (const char* name : {"ROCM_PATH", "COXA_LOG"}) unsetenv(name);
      prepare();
      shared.code = hipGetDeviceCount(&shared.devices);
      const coxa::SystemReport& report = *coxa_system_report();
      report.rocr_path.copy(shared.path, sizeof shared.path - 1);
      report.rocr_origin.copy(shared.origin, sizeof shared.origin - 1);
      for (const auto& gpu : report.left_out) gpu.target.copy(shared.left_out + std::strlen(shared.left_out), 8);
      return 0;
    });
  });
  UNSCOPED_INFO(said);
  REQUIRE(status == 0);
  Start result = {shared.code, shared.devices};
  std::memcpy(result.path, shared.path, sizeof result.path);
  std::memcpy(result.origin, shared.origin, sizeof result.origin);
  std::memcpy(result.left_out, shared.left_out, sizeof result.left_out);
  result.said = said;
  return result;
}

void without_search_path() { unsetenv("LD_LIBRARY_PATH"); }

// A ROCm installation, whose ROCR is at first a copy of ours.
struct Rocm {
  Rocm() {
    fs::create_directories(root / "lib");
    const fs::path ours = start(without_search_path).path;
    fs::copy_file(ours, rocr);
    // It finds what it needs relative to itself.
    for (const fs::directory_entry& entry : fs::directory_iterator(ours.parent_path())) {
      if (entry.path().filename() != kSoname) fs::create_symlink(entry.path(), root / "lib" / entry.path().filename());
    }
  }
  ~Rocm() { fs::remove_all(root); }

  const fs::path root = fs::temp_directory_path() / ("coxa rocm " + std::to_string(getpid()));
  const fs::path rocr = root / "lib" / kSoname;
};

void on_hardware(const Rocm& rocm) {
  without_search_path();
  driver_error = 0;
  setenv("COXA_GPU", "auto", 1);
  setenv("ROCM_PATH", rocm.root.c_str(), 1);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  const bool is_driver = std::strcmp(path, "/dev/kfd") == 0;
  if (is_driver && driver_error != 0) return errno = driver_error, -1;
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, is_driver ? "/dev/null" : path, flags, mode));
}

TEST_CASE("loading the runtime does not load ROCR") { CHECK(dlopen(kSoname, RTLD_NOW | RTLD_NOLOAD) == nullptr); }

TEST_CASE("with a driver, a loaded ROCR comes first, then the system's; without one, ours") {
  const Rocm rocm;
  const Start software = start([&] {
    without_search_path();
    setenv("ROCM_PATH", rocm.root.c_str(), 1);
  });
  CHECK(software.code == hipSuccess);
  CHECK(software.path != rocm.rocr);

  // The driver answers nothing, so ROCR cannot start; but the choice has been made.
  const Start system = start([&] { on_hardware(rocm); });
  CHECK(system.path == rocm.rocr);
  CHECK(system.origin == std::string("system"));
  CHECK(system.code == hipErrorNoDevice);
  CHECK(system.says(rocm.rocr));
  CHECK(!system.says("software"));

  const Start loaded = start([&] {
    on_hardware(rocm);
    dlopen(software.path, RTLD_NOW);
  });
  CHECK(loaded.path == std::string(software.path));
  CHECK(loaded.origin == std::string("already loaded"));
}

TEST_CASE("LD_LIBRARY_PATH chooses ROCR for a software GPU too") {
  const Rocm rocm;
  const Start chosen = start([&] { setenv("LD_LIBRARY_PATH", rocm.rocr.parent_path().c_str(), 1); });
  CHECK(chosen.code == hipSuccess);
  CHECK(chosen.path == rocm.rocr);
}

TEST_CASE("a ROCR that is too old or damaged is named, and the next one serves") {
  const Rocm rocm;
  std::string defect;
  SECTION("old") {
    fs::copy_file(fs::path(beside_program("old")) / kSoname, rocm.rocr, fs::copy_options::overwrite_existing);
    defect = "too old";
  }
  SECTION("cut short") {
    fs::resize_file(rocm.rocr, fs::file_size(rocm.rocr) / 3);
    defect = "cut short";
  }
  SECTION("text") {
    std::ofstream(rocm.rocr) << std::string(200, 'x');
    defect = "invalid ELF header";
  }
  const Start started = start([&] { setenv("LD_LIBRARY_PATH", rocm.rocr.parent_path().c_str(), 1); });
  CHECK(started.says(rocm.rocr));
  CHECK(started.says(defect));
  CHECK(started.code == hipSuccess);
  CHECK(started.path != rocm.rocr);
}

TEST_CASE("a driver that cannot be opened is an error, and no reason to fall back") {
  const Start started = start([] {
    setenv("COXA_GPU", "auto", 1);
    driver_error = EACCES;
  });
  CHECK(started.code == hipErrorNoDevice);
  CHECK(started.says("/dev/kfd cannot be opened: Permission denied"));
}

TEST_CASE("a GPU that the driver lists is a device, or else is named with the ROCR that is too old for it") {
  for (const char* target : {"gfx950", "gfx1151"}) {
    const Start started = start([&] {
      needs_machine(target);
      setenv("COXA_LOG", "error", 1);
    });
    CAPTURE(target);
    REQUIRE(started.code == hipSuccess);
    if (started.devices == 2) {
      CHECK(started.left_out == std::string());
      continue;
    }
    CHECK(started.left_out == std::string(target));
    CHECK(started.says(target));
    CHECK(started.says(started.path));
  }
  // Our own ROCR can drive neither.
  const Start ours = start([] {
    without_search_path();
    needs_machine("gfx950,gfx1151");
  });
  if (ours.origin == std::string("bundled")) CHECK(ours.left_out == std::string("gfx950gfx1151"));
}

TEST_CASE("a software gfx950 is a device, or else an error that names the ROCR that does not know it") {
  const Start started = start([] { setenv("COXA_GPU", "gfx942,gfx950", 1); });
  if (started.code == hipSuccess) {
    CHECK(started.devices == 2);
    return;
  }
  CHECK(started.code == hipErrorNoDevice);
  CHECK(started.says("COXA_GPU asks for a gfx950, which"));
  CHECK(started.says("libhsa-runtime64"));
}
