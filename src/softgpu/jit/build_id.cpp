#include "softgpu/jit/build_id.h"

#include <dlfcn.h>
#include <elf.h>

#include <span>

namespace coxa::jit {

std::string build_id_of(const void* address) {
  Dl_info info = {};
  dladdr(address, &info);
  const auto* file = static_cast<const char*>(info.dli_fbase);
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(file);
  std::string notes;
  for (const Elf64_Phdr& segment :
       std::span(reinterpret_cast<const Elf64_Phdr*>(file + header->e_phoff), header->e_phnum))
    if (segment.p_type == PT_NOTE) notes.append(file + segment.p_vaddr, segment.p_filesz);
  return notes;
}

}  // namespace coxa::jit
