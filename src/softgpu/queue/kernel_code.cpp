#include "softgpu/queue/kernel_code.h"

#include <elf.h>

#include <optional>

#include "softgpu/isa/family.h"

namespace coxa::softgpu {
namespace {

constexpr size_t kLongestName = 4096;

// The loader copies whole segments, so the ELF header and the dynamic symbols lie below the descriptor.
class LoadedCodeObject {
 public:
  static std::optional<LoadedCodeObject> around(const AddressMap& memory, uint64_t address) {
    const uint64_t lowest = std::max(memory.translate(address).region.begin, kfd::kPageSize);
    for (uint64_t page = align_down(address, kfd::kPageSize); page >= lowest; page -= kfd::kPageSize) {
      const auto header = memory.read<Elf64_Ehdr>(page);
      if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU) {
        return LoadedCodeObject(memory, page);
      }
    }
    return std::nullopt;
  }

  // Linkers put the strings after the symbols, with only hash tables between.
  std::string symbol_at(uint64_t address) const {
    const uint64_t strings = table(DT_STRTAB);
    for (uint64_t entry = table(DT_SYMTAB); entry < strings; entry += sizeof(Elf64_Sym)) {
      const auto symbol = memory_.read<Elf64_Sym>(entry);
      if (base_ + symbol.st_value == address && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) {
        return string_at(strings + symbol.st_name);
      }
    }
    return {};
  }

 private:
  LoadedCodeObject(const AddressMap& memory, uint64_t base) : memory_(memory), base_(base) {}

  uint64_t table(int64_t tag) const {
    const auto header = memory_.read<Elf64_Ehdr>(base_);
    for (uint64_t index = 0; index < header.e_phnum; ++index) {
      const auto segment = memory_.read<Elf64_Phdr>(base_ + header.e_phoff + index * sizeof(Elf64_Phdr));
      for (uint64_t offset = 0; segment.p_type == PT_DYNAMIC && offset < segment.p_memsz; offset += sizeof(Elf64_Dyn)) {
        const auto entry = memory_.read<Elf64_Dyn>(base_ + segment.p_vaddr + offset);
        if (entry.d_tag == tag) return base_ + entry.d_un.d_ptr;
      }
    }
    return 0;
  }

  std::string string_at(uint64_t address) const {
    std::string text;
    while (text.size() < kLongestName) {
      const char letter = memory_.read<char>(address + text.size());
      if (letter == 0) break;
      text += letter;
    }
    return text;
  }

  const AddressMap& memory_;
  uint64_t base_;
};

std::string descriptor_symbol(const AddressMap& memory, uint64_t descriptor) {
  try {
    const std::optional<LoadedCodeObject> object = LoadedCodeObject::around(memory, descriptor);
    return object ? object->symbol_at(descriptor) : std::string();
  } catch (const MemoryFault&) {
    return {};
  }
}

}  // namespace

bool ends_at_once(const Gpu& gpu, const KernelDescriptor& kernel, uint64_t descriptor) {
  return gpu.memory.read<uint32_t>(descriptor + kernel.entry_offset) == isa::family_of(gpu.model.target).end_program;
}

std::string describe_kernel(const Gpu& gpu, uint64_t descriptor) {
  std::string symbol = descriptor_symbol(gpu.memory, descriptor);
  if (!symbol.ends_with(".kd")) return coxa::format("at {:#x}", descriptor);
  symbol.resize(symbol.size() - std::strlen(".kd"));
  return in_quotes(demangle(symbol));
}

}  // namespace coxa::softgpu
