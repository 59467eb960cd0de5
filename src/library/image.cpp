#include "library/image.h"

#include <fcntl.h>
#include <hip/hip_runtime_api.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "library/bundle.h"
#include "library/elf.h"
#include "library/target_id.h"

namespace coxa {
namespace {

constexpr uint64_t kMaxImageBytes = 4 * kGiB;
constexpr uint64_t kPageBytes = 4 * kKiB;

Status unrecognised() {
  return fail(hipErrorInvalidImage, "the image is neither an ELF code object nor an offload bundle");
}
Status too_large() { return fail(hipErrorInvalidImage, "the image is larger than the limit of 4 GiB"); }
Status truncated() { return fail(hipErrorInvalidImage, "the image is truncated: its headers point past its end"); }

// For sandboxes that forbid process_vm_readv. Reads no further than the end of a page.
ssize_t read_through_pipe(void* to, const iovec& from) {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return -1;
  ssize_t count =
      write(ends[1], from.iov_base, std::min(from.iov_len, kPageBytes - address_of(from.iov_base) % kPageBytes));
  if (count > 0) count = read(ends[0], to, count);
  for (const int end : ends) close(end);
  return count;
}

// Copies as much as is readable. The kernel does the reading, so a missing page ends the copy and not the process.
std::vector<std::byte> read_memory(const void* start, uint64_t offset, uint64_t size) {
  constexpr uint64_t kStep = 64 * kMiB;
  std::vector<std::byte> bytes;
  while (bytes.size() < size) {
    const uint64_t done = bytes.size(), from = address_of(start) + offset + done;
    bytes.resize(done + std::min(size - done, kStep));
    const iovec local{&bytes[done], bytes.size() - done}, remote{pointer_to(from), local.iov_len};
    ssize_t count = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
    if (count < 0 && errno != EFAULT) count = read_through_pipe(local.iov_base, remote);
    bytes.resize(done + std::max<ssize_t>(count, 0));
    if (count <= 0) break;
  }
  return bytes;
}

Result<uint64_t> measure_elf(const void* start) {
  const auto header = read_at<Elf64_Ehdr>(read_memory(start, 0, sizeof(Elf64_Ehdr)), 0);
  if (!header || header->e_shoff > kMaxImageBytes) return truncated();
  const std::vector<std::byte> table = read_memory(start, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
  uint64_t end = std::max(sizeof(Elf64_Ehdr), header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
  for (uint64_t index = 0; index < header->e_shnum; ++index) {
    const auto section = read_at<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr));
    if (!section) return truncated();
    if (section->sh_type == SHT_NOBITS) continue;
    if (!fits(section->sh_offset, section->sh_size, kMaxImageBytes)) return truncated();
    end = std::max(end, section->sh_offset + section->sh_size);
  }
  return end;
}

Result<uint64_t> measure(const void* start) {
  const std::vector<std::byte> magic = read_memory(start, 0, 32);
  if (Elf::has_magic(magic)) return measure_elf(start);
  if (!Bundle::has_magic(magic)) return unrecognised();
  const uint64_t size = TRY(Bundle::measure(read_memory(start, 0, Bundle::kMaxTableBytes)));
  if (size > kMaxImageBytes) return too_large();
  return size;
}

Status wrong_target(const std::vector<std::string>& found, std::string_view wanted) {
  return fail(hipErrorNoBinaryForGpu, "the image has code for {}, but the device is {}. Compile with --offload-arch={}",
              found.empty() ? "no AMD GPU" : in_quotes(join(found, ", ")), wanted, processor_of(wanted))
      .loud();
}

// ROCR 6.3 loads no generic code, so that is relabelled as the processor's own.
void relabel_generic(CodeObject& code, std::string_view target) {
  constexpr uint32_t kFeatureFlags = 0xf00;
  const std::optional<uint32_t> machine = machine_for_generic(code.metadata.target, target);
  if (!machine) return;
  std::vector<std::byte> bytes(code.file.bytes.begin(), code.file.bytes.end());
  Elf64_Ehdr header = *read_at<Elf64_Ehdr>(bytes, 0);
  header.e_flags = (header.e_flags & kFeatureFlags) | *machine;
  std::memcpy(bytes.data(), &header, sizeof(header));
  code = *CodeObject::parse(SharedBytes::own(std::move(bytes)));
}

}  // namespace

const void* unwrap_fat_binary(const void* image) {
  struct Wrapper {
    char magic[4];
    uint32_t version;
    const void* bundle;
  };
  if (!image || std::strncmp(static_cast<const char*>(image), "FPIH", sizeof(Wrapper::magic)) != 0) return image;
  return read_at<Wrapper>({static_cast<const std::byte*>(image), sizeof(Wrapper)}, 0)->bundle;
}

Result<Image> Image::read_file(const char* path) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return fail(hipErrorFileNotFound, "cannot open {}: {}", in_quotes(path), std::strerror(errno));
  const std::unique_ptr<const int, void (*)(const int*)> closer(&descriptor, [](const int* file) { close(*file); });

  struct stat status = {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
    return fail(hipErrorFileNotFound, "{} is not a regular file", in_quotes(path));
  }
  if (static_cast<uint64_t>(status.st_size) > kMaxImageBytes) return too_large();
  std::vector<std::byte> bytes(status.st_size);
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = read(descriptor, &bytes[done], bytes.size() - done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return fail(hipErrorFileNotFound, "cannot read all of {}", in_quotes(path));
    done += count;
  }
  return Image(SharedBytes::own(std::move(bytes)));
}

Result<Image> Image::copy(const void* start) {
  const uint64_t size = TRY(measure(start));
  if (read_memory(start, size - 1, 1).empty()) return truncated();
  std::vector<std::byte> bytes = read_memory(start, 0, size);
  if (bytes.size() != size) return truncated();
  return Image(SharedBytes::own(std::move(bytes)));
}

Result<Image> Image::borrow(const void* start) {
  return Image({.bytes = {static_cast<const std::byte*>(start), TRY(measure(start))}});
}

Result<std::vector<std::string>> Image::targets() const {
  if (Elf::has_magic(file_.bytes)) return std::vector{TRY(CodeObject::parse(file_)).metadata.target};
  if (!Bundle::has_magic(file_.bytes)) return unrecognised();
  const Bundle bundle = TRY(Bundle::parse(file_));
  std::vector<std::string> found;
  for (const Bundle::Entry& entry : bundle.entries()) {
    if (const std::string_view target = target_of_triple(entry.id); !target.empty()) found.emplace_back(target);
  }
  return found;
}

Result<CodeObject> Image::code_for(std::string_view target) const {
  SharedBytes file = file_;
  if (Bundle::has_magic(file_.bytes)) {
    const Bundle bundle = TRY(Bundle::parse(file_));
    const auto fit = [&](const Bundle::Entry& entry) { return target_fit(target_of_triple(entry.id), target); };
    const auto best = std::ranges::max_element(bundle.entries(), {}, fit);
    if (best == bundle.entries().end() || fit(*best) == 0) return wrong_target(TRY(targets()), target);
    file = TRY(bundle.extract(*best));
  } else if (!Elf::has_magic(file_.bytes)) {
    return unrecognised();
  }
  CodeObject code = TRY(CodeObject::parse(std::move(file)));
  if (target_fit(code.metadata.target, target) == 0) return wrong_target({code.metadata.target}, target);
  relabel_generic(code, target);
  return code;
}

}  // namespace coxa
