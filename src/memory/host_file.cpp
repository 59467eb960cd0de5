#include "memory/host_file.h"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "base/bits.h"

namespace coxa {
namespace {

// No holder of the descriptor can cut pages from under the others.
constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

// It ends the file, after the pages.
struct Trailer {
  std::array<char, 20> magic = {"coxa host memory 1"};
  hipMemLocation location = {};
};

Status lacking(const char* action) {
  return fail(hipErrorOutOfMemory, "could not {}: {}", action, std::strerror(errno));
}

// The policy stays with the file. A sandbox may forbid the call, and a kernel without NUMA lacks it.
Status place(int descriptor, size_t size, uint32_t node) {
  void* pages = mmap(nullptr, size, PROT_NONE, MAP_SHARED, descriptor, 0);
  if (pages == MAP_FAILED) return lacking("map host memory");
  std::vector<uint64_t> nodes(node / 64 + 1);
  nodes.back() = uint64_t{1} << node % 64;
  const bool refused =
      syscall(SYS_mbind, pages, size, MPOL_PREFERRED, nodes.data(), nodes.size() * 64 + 1, 0) != 0 && errno == EINVAL;
  munmap(pages, size);
  return refused ? invalid("NUMA node {} has no memory that this process may use", node) : Status();
}

void reserve_again(uint64_t address, size_t size) {
  // This can only fail for want of mappings, and then the view outlives its memory.
  std::ignore =
      mmap(pointer_to(address), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

}  // namespace

Result<HostFile> HostFile::create(size_t size, uint32_t node, hipMemLocation location) {
  const int descriptor = memfd_create("coxa-host-memory", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (descriptor < 0) return lacking("make a file for host memory");
  HostFile file = {hsa::own_descriptor(descriptor, size), location};
  const Trailer trailer = {.location = location};
  if (pwrite(descriptor, &trailer, sizeof(trailer), static_cast<off_t>(size)) != sizeof(trailer) ||
      fcntl(descriptor, F_ADD_SEALS, kSeals) != 0) {
    return lacking("size a file for host memory");
  }
  TRY(place(descriptor, size, node));
  return file;
}

Result<std::optional<HostFile>> HostFile::import(int descriptor) {
  struct stat file = {};
  Trailer trailer = {.magic = {}};
  const int seals = fcntl(descriptor, F_GET_SEALS);
  if (seals < 0 || (seals & kSeals) != kSeals || fstat(descriptor, &file) != 0) return std::nullopt;
  const off_t size = file.st_size - static_cast<off_t>(sizeof(trailer));
  if (pread(descriptor, &trailer, sizeof(trailer), size) != sizeof(trailer) || trailer.magic != Trailer().magic) {
    return std::nullopt;
  }
  const int copy = TRY(hsa::duplicate(descriptor));
  return HostFile{hsa::own_descriptor(copy, size), trailer.location};
}

Result<HostView> HostView::map(uint64_t address, size_t size, int descriptor) {
  // A failure may have unmapped what was there.
  HostView view = {{address, size, reserve_again}};
  if (mmap(pointer_to(address), size, PROT_NONE, MAP_SHARED | MAP_FIXED, descriptor, 0) == MAP_FAILED) {
    return fail(errno == ENOMEM ? hipErrorOutOfMemory : hipErrorNotSupported,
                "could not map the memory for the host: {}", std::strerror(errno));
  }
  madvise(pointer_to(address), size, MADV_DONTFORK);
  return view;
}

Status HostView::protect(hsa::Access access) const {
  const int protection = access == hsa::Access::none   ? PROT_NONE
                         : access == hsa::Access::read ? PROT_READ
                                                       : PROT_READ | PROT_WRITE;
  if (mprotect(pointer_to(address()), size(), protection) == 0) return {};
  return invalid("could not set the host's access to the memory: {}", std::strerror(errno));
}

}  // namespace coxa
