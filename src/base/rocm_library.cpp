#include "base/rocm_library.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include <algorithm>
#include "base/log.h"
#include "base/settings.h"
#include "base/sibling.h"

namespace coxa {
namespace {

namespace fs = std::filesystem;
using Origin = RocmLibrary::Origin;

constexpr const char* kDriverNode = "/dev/kfd";
constexpr int kOpenFlags = RTLD_NOW | RTLD_LOCAL;

bool runs_on_hardware() {
  if (settings().gpu_mode == GpuMode::software) return false;
  const Result<bool> driver = has_amd_driver();
  return !driver.ok() || *driver;
}

// The loader cannot be asked to search its own folders, since our run path would come first.
std::vector<fs::path> system_folders() {
  std::vector<fs::path> folders;
  const auto add_each = [&](const char* variable, const char* below) {
    const char* list = secure_getenv(variable);
    for (const std::string& folder : split(list ? list : "", ':')) {
      if (!folder.empty()) folders.push_back(fs::path(folder) / below);
    }
  };
  add_each("LD_LIBRARY_PATH", "");
  if (!runs_on_hardware()) return folders;
  add_each("ROCM_PATH", "lib");
  folders.emplace_back("/opt/rocm/lib");
  std::error_code missing;
  std::vector<fs::path> lists(fs::directory_iterator("/etc/ld.so.conf.d", missing), {});
  std::ranges::sort(lists);
  for (const fs::path& list : lists) {
    std::ifstream lines(list);
    for (std::string line; list.extension() == ".conf" && std::getline(lines, line);) {
      if (line.starts_with('/')) folders.emplace_back(line);
    }
  }
  folders.insert(folders.end(), {"/usr/lib64", "/usr/lib"});
  return folders;
}

struct Candidate {
  fs::path path;
  Origin origin;
};

// Each file once, best first.
std::vector<Candidate> find_copies(std::span<const char* const> sonames) {
  std::vector<Candidate> own, found;
  std::error_code missing;
  const auto add = [&](std::vector<Candidate>& to, const fs::path& folder, Origin origin) {
    for (const char* soname : sonames) {
      const fs::path path = (folder / soname).lexically_normal();
      const auto same = [&](const Candidate& known) { return fs::equivalent(path, known.path, missing); };
      if (fs::exists(path, missing) && std::ranges::none_of(own, same) && std::ranges::none_of(found, same))
        to.push_back({path, origin});
    }
  };
  add(own, own_library_folder(), Origin::bundled);
  for (const fs::path& folder : system_folders()) add(found, folder, Origin::system);
  found.insert(found.end(), own.begin(), own.end());
  return found;
}

// The loader maps a file that was cut short without complaint, and dies on touching what is missing.
bool is_cut_short(const fs::path& path) {
  Elf64_Ehdr header = {};
  std::error_code unreadable;
  return std::ifstream(path).read(reinterpret_cast<char*>(&header), sizeof header) &&
         std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize > fs::file_size(path, unreadable);
}

Result<RocmLibrary> accept(void* handle, Origin origin, const RocmCheck& check) {
  link_map* object = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&object));
  const RocmLibrary library = {handle, fs::path(object->l_name).lexically_normal(), origin};
  Status verdict = check ? check(library) : Status();
  if (verdict.ok()) return library;
  dlclose(handle);
  return verdict;
}

Result<RocmLibrary> open_copy(const Candidate& copy, const RocmCheck& check) {
  const bool cut_short = is_cut_short(copy.path);
  if (void* handle = cut_short ? nullptr : dlopen(copy.path.c_str(), kOpenFlags))
    return accept(handle, copy.origin, check);
  return fail(ENOEXEC, "{} cannot be loaded: {}", in_quotes(copy.path.native()),
              cut_short ? "it is cut short" : dlerror());
}

}  // namespace

Result<bool> has_amd_driver() {
  // Opening it is the one test that emulators and containers all answer as they will answer ROCR.
  const int driver = open(kDriverNode, O_RDWR | O_CLOEXEC);
  if (driver >= 0) return close(driver) == 0;
  const int error = errno;
  if (error == ENOENT && access("/sys/class/kfd/kfd", F_OK) != 0) return false;
  return fail(error, "the AMD driver is present, but {} cannot be opened: {}", kDriverNode, std::strerror(error));
}

Result<bool> wants_software_gpu() {
  const GpuMode mode = settings().gpu_mode;
  if (mode == GpuMode::software) return true;
  const Result<bool> driver = has_amd_driver();
  if (!driver.ok()) {
    return fail(driver.status().code(),
                "{}. Get access to it (usually through the group 'render'), or set COXA_GPU=gfx942 for a software GPU.",
                driver.status().message());
  }
  if (*driver) return false;
  if (mode == GpuMode::hardware) return fail(ENODEV, "COXA_GPU=hardware, and there is no AMD driver");
  const bool has_nvidia_driver = access("/dev/nvidiactl", F_OK) == 0;
  report("no AMD GPU driver found; using a software gfx942 (choose with COXA_GPU){}",
         has_nvidia_driver ? ". COXA_ENGINE=nvidia would run it on the NVIDIA GPU." : "");
  return true;
}

const char* RocmLibrary::origin_name() const {
  return origin == Origin::loaded ? "already loaded" : origin == Origin::system ? "system" : "bundled";
}

Result<RocmLibrary> open_rocm_library(std::span<const char* const> sonames, const RocmCheck& check) {
  Status failure;
  const auto succeeds = [&](const Result<RocmLibrary>& attempt) {
    if (!failure.ok()) report("{}. Trying another copy.", failure.message());
    failure = attempt.status();
    return attempt.ok();
  };
  for (const char* soname : sonames) {
    void* handle = dlopen(soname, kOpenFlags | RTLD_NOLOAD);
    if (!handle) continue;
    if (Result<RocmLibrary> library = accept(handle, Origin::loaded, check); succeeds(library)) return library;
  }
  for (const Candidate& copy : find_copies(sonames)) {
    if (Result<RocmLibrary> library = open_copy(copy, check); succeeds(library)) return library;
  }
  if (!failure.ok()) return failure;
  // A build against an installed ROCm bundles nothing, and has that ROCm on its run path.
  for (const char* soname : sonames) {
    if (void* handle = dlopen(soname, kOpenFlags)) return accept(handle, Origin::system, check);
  }
  const fs::path own = (fs::path(own_library_folder()) / sonames.back()).lexically_normal();
  return fail(ENOENT, "{} is missing, and the system has none", in_quotes(own.native()));
}

}  // namespace coxa
