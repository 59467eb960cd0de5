#include "softgpu/device/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/bits.h"
#include "softgpu/cpu/host_faults.h"
#include "softgpu/device/kfd.h"

namespace coxa::softgpu {
namespace {

constexpr uint64_t kMagic = 0x7570'672d'6178'6f63;  // "coxa-gpu"

// ROCR carves small allocations from 2 MiB blocks, where one huge page would commit far more than is used.
constexpr uint64_t kHugePagesFrom = 4 * kMiB;

Status system_failure(const char* what) { return fail(errno, "cannot {}: {}", what, std::strerror(errno)); }

// Private memory if `fd` is negative. A child process does not inherit it.
Result<uint64_t> map_pages(uint64_t address, uint64_t size, int fd) {
  const int flags = (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | MAP_NORESERVE | (address ? MAP_FIXED : 0);
  void* mapped = mmap(pointer_to(address), size, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (mapped == MAP_FAILED) return system_failure("map a buffer");
  madvise(mapped, size, MADV_DONTFORK);
  if (size >= kHugePagesFrom) madvise(mapped, size, MADV_HUGEPAGE);
  return address_of(mapped);
}

// A real driver holds shared buffers without descriptors, so programs do not expect them to run out.
template <class Open>
Result<int> open_descriptor(Open open) {
  int fd = open();
  rlimit limit{};
  if (fd < 0 && errno == EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = std::min(limit.rlim_cur * 2, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
    fd = open();
  }
  if (fd < 0) return system_failure("open a descriptor for a shared buffer");
  return fd;
}

Result<int> duplicate(int fd) {
  return open_descriptor([&] { return fcntl(fd, F_DUPFD_CLOEXEC, 0); });
}

// Pages of zeros are left out, so that what was never touched stays uncommitted.
void copy_sparsely(uint64_t to, uint64_t from, uint64_t size) {
  static const std::byte kZeros[kfd::kPageSize] = {};
  for (uint64_t offset = 0; offset < size; offset += sizeof kZeros) {
    const void* page = pointer_to(from + offset);
    if (std::memcmp(page, kZeros, sizeof kZeros) != 0) std::memcpy(pointer_to(to + offset), page, sizeof kZeros);
  }
}

}  // namespace

Status Budget::take(uint64_t bytes) {
  uint64_t left = available_;
  do {
    if (bytes > left) return fail(ENOMEM, "{} bytes were asked for, and {} are free", bytes, left);
  } while (!available_.compare_exchange_weak(left, left - bytes));
  return {};
}

Result<Label> Label::read(int fd) {
  struct stat file = {};
  Label label;
  const bool valid = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
                     pread(fd, &label, sizeof label, file.st_size - kfd::kPageSize) == sizeof label &&
                     label.magic == kMagic && label.size == file.st_size - kfd::kPageSize;
  if (!valid) return fail(EINVAL, "descriptor {} is not a buffer of a software GPU", fd);
  return label;
}

Result<std::shared_ptr<Pages>> Pages::allocate(const Label& label, uint64_t home, Budget* budget) {
  if (budget) TRY(budget->take(label.size));
  auto pages = std::make_shared<Pages>(label, budget);
  pages->home_ = TRY(map_pages(home, label.size, -1));
  if (home == 0) pages->view_ = pages->home_;
  return pages;
}

Result<std::shared_ptr<Pages>> Pages::allocate_shared(const Label& label, Budget* budget) {
  if (budget) TRY(budget->take(label.size));
  auto pages = std::make_shared<Pages>(label, budget);
  TRY(pages->share());
  return pages;
}

Result<std::shared_ptr<Pages>> Pages::adopt(const Label& label, int fd) {
  auto pages = std::make_shared<Pages>(label, nullptr);
  pages->fd_ = TRY(duplicate(fd));
  pages->home_ = pages->view_ = TRY(map_pages(0, label.size, fd));
  return pages;
}

Pages::~Pages() {
  if (view_ != 0) munmap(pointer_to(view_), label_.size);
  if (fd_ >= 0) close(fd_);
  if (budget_) budget_->give_back(label_.size);
}

Result<int> Pages::duplicate_fd() const { return duplicate(fd_); }

Status Pages::write_label(int fd) const {
  return pwrite(fd, &label_, sizeof label_, label_.size) == sizeof label_ ? Status() : system_failure("label a buffer");
}

Status Pages::set_ipc_flags(uint32_t flags) {
  label_.ipc_flags = flags;
  return write_label(fd_);
}

Status Pages::set_metadata(const Metadata& metadata) {
  label_.metadata = metadata;
  return write_label(fd_);
}

Status Pages::set_used_on_host() {
  label_.used_on_host = true;
  return write_label(fd_);
}

Status Pages::set_card(int descriptor, uint32_t skew) {
  label_.card_process = getpid();
  label_.card_descriptor = descriptor;
  label_.card_skew = skew;
  return write_label(fd_);
}

Status Pages::move_into(int fd) {
  label_.magic = kMagic;
  if (getentropy(&label_.key, sizeof label_.key) != 0) return system_failure("name a buffer");
  // Sealed, so that no holder of the descriptor can cut pages from under the others.
  if (ftruncate(fd, label_.size + kfd::kPageSize) != 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0) {
    return system_failure("size a shared buffer");
  }
  TRY(write_label(fd));
  const uint64_t file = TRY(map_pages(0, label_.size, fd));
  if (home_ == 0) {
    home_ = view_ = file;
    return {};
  }

  const cpu::PageMove move;
  mprotect(pointer_to(home_), label_.size, PROT_READ);
  if (!elsewhere) copy_sparsely(file, home_, label_.size);
  Result<uint64_t> replaced = map_pages(home_, label_.size, fd);
  if (!replaced.ok()) mprotect(pointer_to(home_), label_.size, PROT_READ | PROT_WRITE);
  if (replaced.ok() && view_ == 0) {
    view_ = file;
  } else {
    munmap(pointer_to(file), label_.size);
  }
  return std::move(replaced).status();
}

Status Pages::share() {
  if (fd_ >= 0) return {};
  const int fd = TRY(open_descriptor([] { return memfd_create(kPagesFileName, MFD_CLOEXEC | MFD_ALLOW_SEALING); }));
  Status moved = move_into(fd);
  if (moved.ok()) {
    fd_ = fd;
  } else {
    close(fd);
  }
  return moved;
}

}  // namespace coxa::softgpu
