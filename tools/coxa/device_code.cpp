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
#include "library/target_id.h"
#include "rtc/object_file.h"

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

// The section of a host ELF file where clang puts the bundles.
Result<Bytes> find_fat_binary(Bytes file) {
  const std::optional<rtc::ObjectFile> elf = rtc::ObjectFile::parse(as_text(file));
  if (!elf) return fail(hipErrorInvalidImage, "the ELF file is truncated or damaged");
  for (const auto& [name, header, handle] : elf->sections()) {
    if (name.starts_with("__CLANG_OFFLOAD_BUNDLE__")) {
      return fail(hipErrorInvalidImage, "its device code is relocatable (-fgpu-rdc): inspect what it is linked into");
    }
    if (name == ".hip_fatbin" && header.sh_type != SHT_NOBITS) return file.subspan(header.sh_offset, header.sh_size);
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
  return split_bundles(TRY(find_fat_binary(file.bytes)), file);
}

Result<std::vector<CodeObject>> code_objects_of(const SharedBytes& image) {
  if (!Bundle::has_magic(image.bytes)) return std::vector{TRY(CodeObject::parse(image))};
  std::vector<CodeObject> objects;
  const Bundle bundle = TRY(Bundle::parse(image));
  for (const Bundle::Entry& entry : bundle.entries()) {
    if (!target_of_triple(entry.id).empty()) objects.push_back(TRY(CodeObject::parse(TRY(bundle.extract(entry)))));
  }
  return objects;
}

}  // namespace coxa::tools
