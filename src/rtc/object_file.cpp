#include "rtc/object_file.h"

#include <algorithm>

#include "base/bits.h"

namespace coxa::rtc {

std::optional<ObjectFile> ObjectFile::parse(std::string_view bytes) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  ObjectFile file(elf_memory(const_cast<char*>(bytes.data()), bytes.size()));
  size_t names = 0;
  if (elf_getshdrstrndx(file.elf_.get(), &names) != 0) return std::nullopt;
  for (Section section = {}; (section.handle = elf_nextscn(file.elf_.get(), section.handle));) {
    const GElf_Shdr* header = gelf_getshdr(section.handle, &section.header);
    if (!header || (header->sh_type != SHT_NOBITS && !fits(header->sh_offset, header->sh_size, bytes.size())))
      return std::nullopt;
    section.name = file.string_at(names, header->sh_name);
    if (header->sh_type == SHT_SYMTAB) file.read_symbols(section);
    file.sections_.push_back(section);
  }
  // libelf finds no section in a file that is cut short of its table.
  if (file.sections_.empty()) return std::nullopt;
  return file;
}

std::string_view ObjectFile::string_at(size_t table, size_t offset) const {
  const char* text = elf_strptr(elf_.get(), table, offset);
  return text ? text : "";
}

void ObjectFile::read_symbols(const Section& table) {
  Elf_Data* const data = elf_getdata(table.handle, nullptr);
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(data, index, &symbol); ++index)
    symbols_.push_back({symbol, string_at(table.header.sh_link, symbol.st_name)});
}

// A relocation may give a local symbol as an offset into its section.
std::string_view ObjectFile::target_of(const GElf_Rela& relocation) const {
  const Symbol& named = symbols_.at(GELF_R_SYM(relocation.r_info));
  if (GELF_ST_TYPE(named.st_info) != STT_SECTION) return named.name;
  const auto local = std::ranges::find_if(symbols_, [&](const Symbol& symbol) {
    return symbol.st_shndx == named.st_shndx && relocation.r_addend - symbol.st_value < symbol.st_size;
  });
  return local == symbols_.end() ? "" : local->name;
}

std::string ObjectFile::pointee(std::string_view name) const {
  const auto pointer = std::ranges::find(symbols_, name, &Symbol::name);
  if (pointer == symbols_.end()) return {};
  for (const Section& section : sections_) {
    if (section.header.sh_type != SHT_RELA || section.header.sh_info != pointer->st_shndx) continue;
    Elf_Data* const data = elf_getdata(section.handle, nullptr);
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(data, index, &relocation); ++index) {
      if (relocation.r_offset == pointer->st_value) return std::string(target_of(relocation));
    }
  }
  return {};
}

}  // namespace coxa::rtc
