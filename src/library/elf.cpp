#include "library/elf.h"

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include "base/kernel_descriptor.h"

namespace coxa {
namespace {

constexpr uint8_t kHsaAbi = 64;
constexpr int kVersionOfAbiZero = 2;
constexpr uint32_t kMetadataNote = 32;
constexpr uint64_t kMaxLoadedBytes = 256 * kGiB;
constexpr size_t kMaxSegments = 64;

Status damaged(std::string_view part) {
  return fail(hipErrorInvalidImage, "the code object is truncated or damaged: bad {}", part);
}

Status check_header(const Elf64_Ehdr& header) {
  if (header.e_machine != EM_AMDGPU || header.e_ident[EI_OSABI] != kHsaAbi || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB) {
    return fail(hipErrorInvalidImage, "this ELF file is not AMD GPU code; build device code alone with hipcc --genco");
  }
  if (header.e_type != ET_DYN) return fail(hipErrorInvalidImage, "this code object has not been linked");
  const int version = header.e_ident[EI_ABIVERSION] + kVersionOfAbiZero;
  if (version < 4 || version > 6) {
    return fail(hipErrorInvalidImage, "code object version {} is not supported; versions 4 to 6 are", version);
  }
  const bool sound = header.e_ident[EI_VERSION] == EV_CURRENT && header.e_version == EV_CURRENT &&
                     header.e_ehsize == sizeof(Elf64_Ehdr) && header.e_phentsize == sizeof(Elf64_Phdr) &&
                     header.e_shentsize == sizeof(Elf64_Shdr) && header.e_phnum <= kMaxSegments;
  return sound ? Status() : damaged("header");
}

template <class Entry>
Result<std::vector<Entry>> read_table(Bytes file, uint64_t offset, uint64_t count, std::string_view name) {
  const std::optional<Bytes> bytes = slice(file, offset, count * sizeof(Entry));
  if (!bytes || offset % alignof(Entry) != 0) return damaged(name);
  std::vector<Entry> entries(count);
  std::ranges::copy(*bytes, reinterpret_cast<std::byte*>(entries.data()));
  return entries;
}

template <class Entry>
Result<std::vector<Entry>> read_table(Bytes file, const Elf64_Shdr& section, std::string_view name) {
  if (section.sh_entsize != sizeof(Entry) || section.sh_size % sizeof(Entry) != 0) return damaged(name);
  return read_table<Entry>(file, section.sh_offset, section.sh_size / sizeof(Entry), name);
}

}  // namespace

Result<Elf> Elf::parse(Bytes file) {
  const std::optional<Elf64_Ehdr> header = read_at<Elf64_Ehdr>(file, 0);
  if (!header || !has_magic(file)) return damaged("header");
  TRY(check_header(*header));
  Elf elf(file);
  TRY(elf.read_segments(*header));
  TRY(elf.read_sections(*header));
  if (elf.metadata_.empty()) return damaged("metadata note");
  return elf;
}

Status Elf::read_segments(const Elf64_Ehdr& header) {
  uint64_t loaded_end = 0;
  for (const Elf64_Phdr& segment :
       TRY(read_table<Elf64_Phdr>(file_, header.e_phoff, header.e_phnum, "segment table"))) {
    if (!fits(segment.p_offset, segment.p_filesz, file_.size())) return damaged("segment");
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_filesz > segment.p_memsz || segment.p_vaddr < loaded_end ||
        !fits(segment.p_vaddr, segment.p_memsz, kMaxLoadedBytes) || (segments_.empty() && segment.p_vaddr != 0)) {
      return damaged("segment");
    }
    loaded_end = segment.p_vaddr + segment.p_memsz;
    segments_.push_back(segment);
  }
  return segments_.empty() ? damaged("segment table") : Status();
}

Status Elf::read_sections(const Elf64_Ehdr& header) {
  sections_ = TRY(read_table<Elf64_Shdr>(file_, header.e_shoff, header.e_shnum, "section table"));
  if (sections_.empty() || sections_[0].sh_type != SHT_NULL || sections_[0].sh_size != 0)
    return damaged("section table");
  for (const Elf64_Shdr& section : std::span(sections_).subspan(1)) {
    const bool stored = section.sh_type == SHT_NOBITS || fits(section.sh_offset, section.sh_size, file_.size());
    // With variables and no kernel, the linker leaves an empty .text that is in no segment.
    const bool loaded =
        !(section.sh_flags & SHF_ALLOC) || section.sh_size == 0 || segment_holding(section.sh_addr, section.sh_size);
    if (!stored || !loaded || section.sh_type == SHT_NULL || section.sh_type == SHT_REL ||
        section.sh_link >= sections_.size()) {
      return damaged("section");
    }
  }
  for (const Elf64_Shdr& section : sections_) {
    TRY(string_at(header.e_shstrndx, section.sh_name));
    if (section.sh_type == SHT_NOTE) TRY(read_notes(contents(section)));
    if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) TRY(read_symbols(section));
    if (section.sh_type == SHT_RELA) TRY(check_relocations(section));
  }
  return {};
}

Status Elf::read_notes(Bytes notes) {
  for (uint64_t offset = 0; offset < notes.size();) {
    const std::optional<Elf64_Nhdr> note = read_at<Elf64_Nhdr>(notes, offset);
    if (!note) return damaged("note");
    const uint64_t body_offset = offset + sizeof(Elf64_Nhdr) + align_up(note->n_namesz, 4);
    const std::optional<Bytes> body = slice(notes, body_offset, note->n_descsz);
    if (!body) return damaged("note");
    const std::string_view owner = as_text(notes.subspan(offset + sizeof(Elf64_Nhdr), note->n_namesz));
    if (note->n_type == kMetadataNote && owner.starts_with("AMDGPU")) metadata_.push_back(*body);
    offset = body_offset + align_up(note->n_descsz, 4);
  }
  return {};
}

Status Elf::read_symbols(const Elf64_Shdr& table) {
  for (const Elf64_Sym& symbol : TRY(read_table<Elf64_Sym>(file_, table, "symbol table"))) {
    const std::string_view name = TRY(string_at(table.sh_link, symbol.st_name));
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_COMMON || type >= STT_LOOS) return damaged("symbol");
    const bool is_object = type == STT_OBJECT;
    const bool exported = table.sh_type == SHT_DYNSYM || ELF64_ST_BIND(symbol.st_info) != STB_LOCAL;
    // Harmless unless a relocation needs it. HIP 5's compiler leaves one for each __shared__ variable.
    if (symbol.st_shndx == SHN_UNDEF) continue;
    if (symbol.st_shndx == SHN_ABS && !(is_object && exported)) continue;
    if (symbol.st_shndx >= sections_.size()) return damaged("symbol");
    if (is_object && !exported && name.ends_with(".kd")) local_descriptors_.push_back(name);
    if (!is_object || !exported) continue;
    const Elf64_Shdr& section = sections_[symbol.st_shndx];
    if (!(section.sh_flags & SHF_ALLOC) || !fits(symbol.st_value - section.sh_addr, symbol.st_size, section.sh_size) ||
        !segment_holding(section.sh_addr, section.sh_size)) {
      return damaged("symbol");
    }
    if (name.ends_with(".kd") && symbol.st_size != sizeof(KernelDescriptor)) return damaged("symbol");
    objects_.push_back({name, symbol.st_value, symbol.st_size});
  }
  return {};
}

Status Elf::check_relocations(const Elf64_Shdr& table) const {
  const Elf64_Shdr& symbols = sections_[table.sh_link];
  if ((symbols.sh_type != SHT_DYNSYM && symbols.sh_type != SHT_SYMTAB) || table.sh_info >= sections_.size()) {
    return damaged("relocation table");
  }
  const std::vector<Elf64_Sym> entries = TRY(read_table<Elf64_Sym>(file_, symbols, "symbol table"));
  for (const Elf64_Rela& relocation : TRY(read_table<Elf64_Rela>(file_, table, "relocation table"))) {
    const bool applied = table.sh_info == 0;  // the others belong to debug information
    const size_t index = ELF64_R_SYM(relocation.r_info);
    if (index >= entries.size() || (applied && !segment_holding(relocation.r_offset, sizeof(uint64_t)))) {
      return damaged("relocation");
    }
    if (applied && index != STN_UNDEF && entries[index].st_shndx == SHN_UNDEF) {
      return fail(hipErrorSharedObjectSymbolNotFound, "the code object uses {} but does not define it",
                  in_quotes(TRY(string_at(symbols.sh_link, entries[index].st_name))));
    }
    if (applied && !segment_holding(entries[index].st_value, 1)) return damaged("relocation");
  }
  return {};
}

std::vector<std::byte> Elf::loaded_at(uint64_t base) const {
  std::vector<std::byte> image(segments_.back().p_vaddr + segments_.back().p_memsz);
  for (const Elf64_Phdr& segment : segments_)
    std::ranges::copy(file_.subspan(segment.p_offset, segment.p_filesz), image.begin() + segment.p_vaddr);
  for (const Elf64_Shdr& table : sections_) {
    if (table.sh_type != SHT_RELA || table.sh_info != 0) continue;
    for (uint64_t at = 0; const auto relocation = read_at<Elf64_Rela>(contents(table), at); at += sizeof(Elf64_Rela)) {
      const auto symbol =
          read_at<Elf64_Sym>(contents(sections_[table.sh_link]), ELF64_R_SYM(relocation->r_info) * sizeof(Elf64_Sym));
      const uint64_t address = base + symbol->st_value + relocation->r_addend;
      std::memcpy(&image[relocation->r_offset], &address, sizeof address);
    }
  }
  return image;
}

Result<std::string_view> Elf::string_at(uint32_t table, uint64_t offset) const {
  if (table >= sections_.size() || sections_[table].sh_type != SHT_STRTAB) return damaged("string table");
  const std::string_view strings = as_text(contents(sections_[table]));
  if (offset >= strings.size() || strings.back() != '\0') return damaged("string table");
  return std::string_view(&strings[offset]);
}

const Elf64_Phdr* Elf::segment_holding(uint64_t address, uint64_t size) const {
  const auto found = std::ranges::find_if(
      segments_, [&](const Elf64_Phdr& segment) { return fits(address - segment.p_vaddr, size, segment.p_memsz); });
  return found == segments_.end() ? nullptr : &*found;
}

Bytes Elf::initial_value(const Symbol& object) const {
  const Elf64_Phdr& segment = *segment_holding(object.address, object.size);
  const uint64_t start = std::min(object.address - segment.p_vaddr, segment.p_filesz);
  return file_.subspan(segment.p_offset + start, std::min(object.size, segment.p_filesz - start));
}

bool Elf::is_code(uint64_t address) const {
  const Elf64_Phdr* segment = segment_holding(address, sizeof(uint32_t));
  return segment && segment->p_flags & PF_X;
}

}  // namespace coxa
