// Serves ROCR's calls on /dev/kfd, the render nodes and the topology in sysfs.
#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "softgpu/driver/driver.h"
#include "softgpu/driver/hooks.h"

namespace coxa::softgpu {
namespace {

constexpr std::string_view kTopologyFolder = "/sys/devices/virtual/kfd/kfd/topology/";

// The driver, if `fd` is its descriptor. In a forked child it is not, and calls on it fail.
Driver* driver_of(int fd) {
  Driver* driver = Driver::current();
  return driver && driver->fd() == fd ? driver : nullptr;
}

// The mode is passed as a variadic argument would be, and open() ignores it unless it creates a file.
int open_hook(const char* path, int flags, mode_t mode) {
  if (std::string_view(path).starts_with("/dev/dri/renderD"))
    return open_render_node(atoi(std::strrchr(path, 'D') + 1));
  if (std::string_view(path) != "/dev/kfd") return open(path, flags, mode);
  const Result<Driver*> driver = Driver::open();
  if (driver.ok()) return (*driver)->fd();
  report_failure("open", Status(driver.status()).loud());
  return -1;
}

int close_hook(int fd) { return driver_of(fd) ? 0 : close(fd); }

int ioctl_hook(int fd, unsigned long request, void* argument) {
  Driver* driver = driver_of(fd);
  if (!driver) return ioctl(fd, request, argument);
  Status status;
  try {
    status = driver->ioctl(static_cast<kfd::Request>(_IOC_NR(request)), argument);
  } catch (const std::bad_alloc&) {
    errno = ENOMEM;
    return -1;
  }
  if (status.ok()) return 0;
  report_failure("ioctl", status);
  return -1;
}

void forget_pages(void* address, size_t size) {
  Driver* driver = Driver::current();
  if (driver && address_of(address) % kfd::kPageSize == 0) driver->forget_host_range(address_of(address), size);
}

nvidia::Window* window() { return Driver::current() ? Driver::current()->window() : nullptr; }

void* mmap_hook(void* address, size_t size, int protection, int flags, int fd, off_t offset) {
  const bool reserves = !address && protection == PROT_NONE && flags & MAP_ANONYMOUS;
  if (const uint64_t reserved = reserves && window() ? window()->reserve(size) : 0) return pointer_to(reserved);
  if (flags & MAP_FIXED) forget_pages(address, size);
  Driver* driver = flags & MAP_ANONYMOUS ? nullptr : driver_of(fd);
  if (!driver) return mmap(address, size, protection, flags, fd, offset);
  const Result<void*> mapped = driver->map_for_host(address, size, protection, flags, offset);
  if (mapped.ok()) return *mapped;
  report_failure("mmap", mapped.status());
  return MAP_FAILED;
}

int munmap_and_forget(void* address, size_t size) {
  forget_pages(address, size);
  if (!window() || !window()->holds(address_of(address), size)) return munmap(address, size);
  window()->release(address_of(address), size);
  return 0;
}

FILE* fopen_hook(const char* path, const char* mode) {
  const Driver* driver = Driver::current();
  if (!driver || !std::string_view(path).starts_with(kTopologyFolder)) return fopen(path, mode);
  const auto file = driver->topology().find(std::string_view(path).substr(kTopologyFolder.size()));
  if (file != driver->topology().end()) {
    return fmemopen(const_cast<char*>(file->second.data()), file->second.size(), "r");
  }
  errno = ENOENT;
  return nullptr;
}

// The folder of nodes is the only one that is listed, by one loop at a time.
struct NodeListing {
  size_t next;
  size_t count;
  dirent entry;
};
thread_local NodeListing listing;

bool is_listing(const DIR* folder) { return static_cast<const void*>(folder) == &listing; }

DIR* opendir_hook(const char* path) {
  const Driver* driver = Driver::current();
  if (!driver || path != std::string(kTopologyFolder) + "nodes") return opendir(path);
  listing = {.next = 0, .count = driver->gpus().all().size() + 1};
  return reinterpret_cast<DIR*>(&listing);
}

dirent* readdir_hook(DIR* folder) {
  if (!is_listing(folder)) return readdir(folder);
  if (listing.next == listing.count) return nullptr;
  listing.entry.d_type = DT_DIR;
  std::snprintf(listing.entry.d_name, sizeof listing.entry.d_name, "%zu", listing.next++);
  return &listing.entry;
}

int closedir_hook(DIR* folder) { return is_listing(folder) ? 0 : closedir(folder); }

// People set this for their own card, so that it passes for one that ROCm supports.
char* getenv_hook(const char* name) {
  return std::string_view(name).starts_with("HSA_OVERRIDE_GFX_VERSION") ? nullptr : std::getenv(name);
}

}  // namespace

std::span<const Redirection> libc_hooks() {
  static const Redirection kHooks[] = {
      {"open", open_hook},         {"open64", open_hook},       {"close", close_hook},
      {"ioctl", ioctl_hook},       {"opendir", opendir_hook},   {"readdir", readdir_hook},
      {"readdir64", readdir_hook}, {"closedir", closedir_hook}, {"getenv", getenv_hook},
  };
  return kHooks;
}

std::span<const Redirection> client_hooks() {
  static const Redirection kHooks[] = {{"mmap", mmap_hook},
                                       {"mmap64", mmap_hook},
                                       {"munmap", munmap_and_forget},
                                       {"fopen", fopen_hook},
                                       {"fopen64", fopen_hook}};
  return kHooks;
}

}  // namespace coxa::softgpu
