#include "coxa/device_code.h"

#include <elf.h>
#include <fcntl.h>
#include <hip/api/error.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "library/bundle.h"

namespace coxa::tools {
namespace {

// Mapped, since only a little of a large library may be needed.
Result<SharedBytes> map_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK);
  if (file < 0) return fail(hipErrorFileNotFound, "{}", std::strerror(errno));
  struct stat status = {};
  const size_t size = fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (start == MAP_FAILED) return fail(hipErrorInvalidImage, "it is empty, or not a regular file");
  return SharedBytes{{static_cast<const std::byte*>(start), size},
                     {start, [size](void* pages) { munmap(pages, size); }}};
}

Status damaged() { return fail(hipErrorInvalidImage, "the ELF file is truncated or damaged"); }

// The section of a host ELF file where clang puts the bundles.
Result<Bytes> find_fat_binary(Bytes file, const Elf64_Ehdr& header) {
  const auto section = [&](uint64_t index) {
    return read_at<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto contents = [&](const std::optional<Elf64_Shdr>& entry) {
    return entry ? slice(file, entry->sh_offset, entry->sh_size) : std::nullopt;
  };
  const std::optional<Elf64_Shdr> first = section(0);
  if (!first) return damaged();
  // Numbers too large for the header are kept in the first entry.
  const uint64_t count = header.e_shnum != 0 ? header.e_shnum : first->sh_size;
  const auto names = contents(section(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first->sh_link));
  for (uint64_t index = 0; index < count; ++index) {
    const std::optional<Elf64_Shdr> entry = section(index);
    if (!entry || !names || entry->sh_name >= names->size()) return damaged();
    std::string_view name = as_text(*names).substr(entry->sh_name);
    name = name.substr(0, name.find('\0'));
    if (name.starts_with("__CLANG_OFFLOAD_BUNDLE__")) {
      return fail(hipErrorInvalidImage, "its device code is relocatable (-fgpu-rdc): inspect what it is linked into");
    }
    if (name != ".hip_fatbin") continue;
    if (const std::optional<Bytes> bytes = contents(entry)) return *bytes;
    return damaged();
  }
  return fail(hipErrorNoBinaryForGpu, "it has no device code");
}

// Bundles follow one another, with zeros between them for alignment.
Result<std::vector<SharedBytes>> split_bundles(Bytes bytes, const SharedBytes& file) {
  std::vector<SharedBytes> bundles;
  while (true) {
    bytes = bytes.subspan(std::min(as_text(bytes).find_first_not_of('\0'), bytes.size()));
    if (bytes.empty()) return bundles;
    const std::optional<Bytes> bundle = slice(bytes, 0, TRY(Bundle::measure(bytes)));
    if (!bundle) return fail(hipErrorInvalidImage, "the offload bundle is truncated");
    bundles.push_back({*bundle, file.owner});
    bytes = bytes.subspan(bundle->size());
  }
}

}  // namespace

Result<std::vector<SharedBytes>> read_images(const std::string& path) {
  const SharedBytes file = TRY(map_file(path));
  if (Bundle::has_magic(file.bytes)) return split_bundles(file.bytes, file);
  const std::optional<Elf64_Ehdr> header = read_at<Elf64_Ehdr>(file.bytes, 0);
  if (!header || !as_text(file.bytes).starts_with(ELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64) {
    return fail(hipErrorInvalidImage, "it is neither a 64-bit ELF file nor an offload bundle");
  }
  if (header->e_machine == EM_AMDGPU) return std::vector{file};
  return split_bundles(TRY(find_fat_binary(file.bytes, *header)), file);
}

}  // namespace coxa::tools
