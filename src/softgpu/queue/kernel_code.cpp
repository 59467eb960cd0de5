#include "softgpu/queue/kernel_code.h"

#include <gelf.h>

#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "softgpu/isa/family.h"

namespace coxa::softgpu {
namespace {

constexpr size_t kMostDynamicBytes = 4 * kKiB;

using OpenElf = std::unique_ptr<Elf, decltype(&elf_end)>;

OpenElf open_elf(std::span<std::byte> image) {
  elf_version(EV_CURRENT);
  return {elf_memory(reinterpret_cast<char*>(image.data()), image.size()), elf_end};
}

// The loader copies whole segments, so the ELF header and the dynamic symbols lie below the descriptor.
std::optional<uint64_t> code_object_around(const AddressMap& memory, uint64_t address) {
  const uint64_t lowest = std::max(memory.translate(address).begin, kfd::kPageSize);
  for (uint64_t page = align_down(address, kfd::kPageSize); page >= lowest; page -= kfd::kPageSize) {
    alignas(GElf_Ehdr) std::array<std::byte, sizeof(GElf_Ehdr)> bytes;
    memory.read(page, bytes);
    if (GElf_Ehdr header; gelf_getehdr(open_elf(bytes).get(), &header) && header.e_machine == EM_AMDGPU) return page;
  }
  return std::nullopt;
}

// A loaded code object has no section headers, so its tables are found through its dynamic segment. This works on a
// copy of all that lies below the descriptor, with that segment after it.
std::string object_symbol_at(const AddressMap& memory, uint64_t base, uint64_t address) {
  const size_t head = align_down(address - base, sizeof(GElf_Dyn));
  std::vector<std::byte> image(head + kMostDynamicBytes);
  memory.read(base, std::span(image).first(head));
  const OpenElf elf = open_elf(image);
  GElf_Phdr segment = {};
  for (int index = 0; segment.p_type != PT_DYNAMIC; ++index)
    if (!gelf_getphdr(elf.get(), index, &segment)) return {};
  const size_t dynamic_bytes = std::min(segment.p_memsz, kMostDynamicBytes);
  memory.read(base + segment.p_vaddr, std::span(image).subspan(head, dynamic_bytes));

  uint64_t symbols = 0, strings = 0;
  Elf_Data* dynamic = elf_getdata_rawchunk(elf.get(), head, dynamic_bytes, ELF_T_DYN);
  GElf_Dyn entry;
  for (int index = 0; gelf_getdyn(dynamic, index, &entry); ++index) {
    if (entry.d_tag == DT_SYMTAB) symbols = entry.d_un.d_ptr;
    if (entry.d_tag == DT_STRTAB) strings = entry.d_un.d_ptr;
  }
  if (symbols >= strings || strings >= head) return {};

  // Linkers put the strings after the symbols, with only hash tables between.
  Elf_Data* table =
      elf_getdata_rawchunk(elf.get(), symbols, align_down(strings - symbols, sizeof(GElf_Sym)), ELF_T_SYM);
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(table, index, &symbol); ++index) {
    const uint64_t name = strings + symbol.st_name;
    if (base + symbol.st_value != address || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || name >= head) continue;
    const auto* text = reinterpret_cast<const char*>(&image[name]);
    return {text, strnlen(text, head - name)};
  }
  return {};
}

std::string descriptor_symbol(const AddressMap& memory, uint64_t descriptor) {
  try {
    const std::optional<uint64_t> base = code_object_around(memory, descriptor);
    return base ? object_symbol_at(memory, *base, descriptor) : std::string();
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
