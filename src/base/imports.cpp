#include "base/imports.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "base/bits.h"

namespace coxa {
namespace {

struct Import {
  std::string_view name;
  uint64_t slot;
};

class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info) : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  bool holds(uint64_t address) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
      return segment.p_type == PT_LOAD && address - (base_ + segment.p_vaddr) < segment.p_memsz;
    });
  }

  // Undefined symbols are not hashed, so they precede the first that a GNU hash table covers. Looking only there keeps
  // this quick in a process with large libraries.
  bool imports_symbol(std::string_view name) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const int64_t hash = dynamic(DT_GNU_HASH) != 0 ? DT_GNU_HASH : DT_HASH;
    if (dynamic(hash) == 0) return false;
    return std::any_of(symbols, symbols + table<uint32_t>(hash)[1], [&, names = table<char>(DT_STRTAB)](auto& symbol) {
      return symbol.st_shndx == SHN_UNDEF && name == names + symbol.st_name;
    });
  }

  // Both tables matter: a library built with -fno-plt has its functions among the data relocations.
  std::vector<Import> imports() const {
    std::vector<Import> found;
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    for (const auto& [start, size] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
      for (const Elf64_Rela& entry : std::span(table<Elf64_Rela>(start), dynamic(size) / sizeof(Elf64_Rela))) {
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(entry.r_info)];
        if (symbol.st_name != 0 && symbol.st_shndx == SHN_UNDEF && entry.r_addend == 0) {
          found.push_back({names + symbol.st_name, base_ + entry.r_offset});
        }
      }
    }
    return found;
  }

  Status redirect(std::span<const Redirection> redirections) const {
    for (const Import& import : imports()) {
      const auto match = std::ranges::find(redirections, import.name, &Redirection::name);
      if (match != redirections.end()) TRY(write_slot(import, match->replacement));
    }
    return {};
  }

 private:
  const Elf64_Phdr* segment(uint32_t type) const {
    const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
    return found == segments_.end() ? nullptr : &*found;
  }

  uint64_t dynamic(int64_t tag) const {
    const Elf64_Phdr* section = segment(PT_DYNAMIC);
    if (!section) return 0;
    for (const auto* entry = pointer_to<Elf64_Dyn>(base_ + section->p_vaddr); entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  // The dynamic linker has added the base already, unless the section is read-only.
  template <class T>
  const T* table(int64_t tag) const {
    const uint64_t address = dynamic(tag);
    return pointer_to<T>(address < base_ ? base_ + address : address);
  }

  Status write_slot(const Import& import, void* value) const {
    const uint64_t page_size = getpagesize();
    const uint64_t page = align_down(import.slot, page_size);
    const Elf64_Phdr* relro = segment(PT_GNU_RELRO);
    const bool sealed = relro && page >= align_down(base_ + relro->p_vaddr, page_size) &&
                        page < align_down(base_ + relro->p_vaddr + relro->p_memsz, page_size);
    if (sealed && mprotect(pointer_to(page), page_size, PROT_READ | PROT_WRITE) != 0) {
      return fail(errno, "cannot redirect the import of {}: {}", import.name, std::strerror(errno));
    }
    __atomic_store_n(pointer_to<void*>(import.slot), value, __ATOMIC_RELEASE);
    if (sealed) mprotect(pointer_to(page), page_size, PROT_READ);
    return {};
  }

  uint64_t base_;
  std::span<const Elf64_Phdr> segments_;
};

// The work is done inside dl_iterate_phdr, whose lock keeps each object loaded.
template <class Predicate>
Status redirect_if(Predicate chosen, std::span<const Redirection> redirections) {
  Status status;
  auto visit = [&](const LoadedObject& object) {
    if (chosen(object)) status = object.redirect(redirections);
    return status.code();
  };
  dl_iterate_phdr([](dl_phdr_info* info, size_t,
                     void* visitor) { return (*static_cast<decltype(visit)*>(visitor))(LoadedObject(*info)); },
                  &visit);
  return status;
}

}  // namespace

Status redirect_imports_at(const void* address, std::span<const Redirection> redirections) {
  return redirect_if([&](const LoadedObject& object) { return object.holds(address_of(address)); }, redirections);
}

Status redirect_importers_of(std::string_view symbol, std::span<const Redirection> redirections) {
  return redirect_if([&](const LoadedObject& object) { return object.imports_symbol(symbol); }, redirections);
}

}  // namespace coxa
