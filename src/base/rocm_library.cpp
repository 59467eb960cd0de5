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

#include "base/settings.h"
#include "base/sibling.h"

namespace coxa {
namespace {

namespace fs = std::filesystem;
using Origin = RocmLibrary::Origin;

constexpr const char* kDriverNode = "/dev/kfd";
constexpr int kOpenFlags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;

bool runs_on_hardware() {
  if (settings().gpu_mode == GpuMode::software) return false;
  const Result<bool> driver = has_amd_driver();
  return !driver.ok() || *driver;
}

// The folders that the loader would try cannot be asked of it by name, since our own run path would come first.
std::vector<fs::path> system_folders() {
  std::vector<fs::path> folders;
  const auto add_each = [&](const char* variable, const char* below) {
    const char* list = secure_getenv(variable);
    for (const std::string& folder : split(list ? list : "", ':')) {
      if (!folder.empty()) folders.push_back(fs::path(folder) / below);
    }
  };
  add_each("LD_LIBRARY_PATH", "");
  add_each("ROCM_PATH", "lib");
  folders.insert(folders.end(),
                 {"/opt/rocm/lib", "/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"});
  return folders;
}

// The loader maps a file that was cut short without complaint, and dies on touching what is missing.
bool is_cut_short(const fs::path& path) {
  Elf64_Ehdr header = {};
  std::error_code unreadable;
  return std::ifstream(path).read(reinterpret_cast<char*>(&header), sizeof header) &&
         std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize > fs::file_size(path, unreadable);
}

RocmLibrary describe(void* handle, Origin origin) {
  link_map* object = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&object));
  return {handle, fs::path(object->l_name).lexically_normal(), origin};
}

Result<RocmLibrary> open_file(const fs::path& path, Origin origin) {
  if (is_cut_short(path)) return fail(ENOEXEC, "{} cannot be loaded: the file is cut short", in_quotes(path.native()));
  if (void* handle = dlopen(path.c_str(), kOpenFlags)) return describe(handle, origin);
  return fail(ENOEXEC, "{} cannot be loaded: {}", in_quotes(path.native()), dlerror());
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

const char* RocmLibrary::origin_name() const {
  return origin == Origin::loaded ? "already loaded" : origin == Origin::system ? "system" : "bundled";
}

Result<RocmLibrary> open_rocm_library(std::span<const char* const> sonames) {
  const fs::path own_folder = own_library_folder();
  // A file of one of these names in a folder of the loader's counts only if it is the very one that is loaded.
  for (const char* soname : sonames) {
    if (void* handle = dlopen(soname, kOpenFlags | RTLD_NOLOAD)) return describe(handle, Origin::loaded);
  }
  std::error_code missing;
  for (const fs::path& folder : runs_on_hardware() ? system_folders() : std::vector<fs::path>()) {
    for (const char* soname : sonames) {
      const fs::path path = folder / soname;
      if (fs::exists(path, missing) && !fs::equivalent(path, own_folder / soname, missing))
        return open_file(path, Origin::system);
    }
  }
  for (const char* soname : sonames) {
    if (fs::exists(own_folder / soname, missing)) return open_file(own_folder / soname, Origin::bundled);
  }
  // A build against an installed ROCm bundles nothing, and has that ROCm on its run path.
  for (const char* soname : sonames) {
    if (void* handle = dlopen(soname, kOpenFlags)) return describe(handle, Origin::system);
  }
  return fail(ENOENT, "{} is missing, and the system has none", in_quotes((own_folder / sonames.back()).native()));
}

}  // namespace coxa
