#include "softgpu/check/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <optional>

#include "base/text.h"

namespace coxa::check {
namespace {

constexpr int kDeepestScope = 512;

template <class Visit>
void for_each_section(Elf* elf, Visit visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
    if (GElf_Shdr header; gelf_getshdr(section, &header)) visit(section, header);
  }
}

// Clang writes no address index by default.
std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, uint64_t address) {
  Dwarf_Die unit;
  for (Dwarf_CU* cursor = nullptr; dwarf_get_units(dwarf, cursor, &cursor, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) > 0) return unit;
  }
  return std::nullopt;
}

// Appends the functions around the address, outermost first. False if no child of `scope` holds it.
bool find_functions(Dwarf_Die scope, uint64_t address, std::vector<Dwarf_Die>& functions, int depth = 0) {
  Dwarf_Die child;
  if (depth == kDeepestScope || dwarf_child(&scope, &child) != 0) return false;
  do {
    const int tag = dwarf_tag(&child);
    const bool holds = dwarf_haspc(&child, address) > 0;
    if (holds && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)) functions.push_back(child);
    if ((holds || tag == DW_TAG_namespace) && find_functions(child, address, functions, depth + 1)) return true;
    if (holds) return true;
  } while (dwarf_siblingof(&child, &child) == 0);
  return false;
}

std::string function_name(Dwarf_Die& function) {
  for (const int kind : {DW_AT_linkage_name, DW_AT_name}) {
    Dwarf_Attribute attribute;
    if (const char* name = dwarf_formstring(dwarf_attr_integrate(&function, kind, &attribute))) return demangle(name);
  }
  return {};
}

Dwarf_Word number(Dwarf_Die& die, int kind) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, kind, &attribute), &value);
  return value;
}

// An instruction that the optimiser made from several lines has none, and gets that of the one before it.
SourceFrame line_at(Dwarf_Die& unit, uint64_t address) {
  while (Dwarf_Line* row = dwarf_getsrc_die(&unit, address)) {
    int line = 0;
    dwarf_lineno(row, &line);
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    if (line != 0 && file) return {.file = file, .line = line};
    if (dwarf_lineaddr(row, &address) != 0 || address == 0) break;
    --address;
  }
  return {};
}

SourceFrame call_site(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  const char* file = dwarf_filesrc(files, number(inlined, DW_AT_call_file), nullptr, nullptr);
  return {.file = file ? file : "", .line = static_cast<int>(number(inlined, DW_AT_call_line))};
}

}  // namespace

DebugInfo::DebugInfo(std::vector<char> file) : file_(std::move(file)) {
  elf_version(EV_CURRENT);
  elf_ = elf_memory(file_.data(), file_.size());
}

DebugInfo::DebugInfo(const std::string& path) {
  elf_version(EV_CURRENT);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  elf_ = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  elf_cntl(elf_, ELF_C_FDREAD);
  close(descriptor);
}

DebugInfo::~DebugInfo() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

// Calls visit(symbol, name) for the dynamic symbols and the others.
template <class Visit>
void DebugInfo::for_each_symbol(Visit visit) const {
  for_each_section(elf_, [&](Elf_Scn* section, const GElf_Shdr& header) {
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) return;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol); ++index) {
      const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name);
      if (name && symbol.st_shndx != SHN_UNDEF) visit(symbol, name);
    }
  });
}

std::string DebugInfo::symbol_at(uint64_t address) const {
  std::string found;
  for_each_symbol([&](const GElf_Sym& symbol, const char* name) {
    if (address - symbol.st_value < symbol.st_size) found = name;
  });
  return found;
}

std::vector<SourceFrame> DebugInfo::frames_at(uint64_t address) const {
  if (elf_ && !dwarf_) dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
  std::optional<Dwarf_Die> unit = dwarf_ ? unit_at(dwarf_, address) : std::nullopt;
  std::vector<Dwarf_Die> functions;
  if (unit) find_functions(*unit, address, functions);

  std::vector<SourceFrame> frames = {unit ? line_at(*unit, address) : SourceFrame()};
  for (; !functions.empty() && dwarf_tag(&functions.back()) == DW_TAG_inlined_subroutine; functions.pop_back()) {
    frames.back().function = function_name(functions.back());
    frames.push_back(call_site(*unit, functions.back()));
  }
  frames.back().function = demangle(symbol_at(address));
  Dwarf_Attribute attribute;
  const char* folder = unit ? dwarf_formstring(dwarf_attr(&*unit, DW_AT_comp_dir, &attribute)) : nullptr;
  for (SourceFrame& frame : frames)
    if (folder && !frame.file.empty() && !frame.file.starts_with('/')) frame.folder = folder;
  return frames;
}

bool DebugInfo::has_local_symbols() const {
  bool found = false;
  for_each_section(elf_, [&](Elf_Scn*, const GElf_Shdr& header) { found |= header.sh_type == SHT_SYMTAB; });
  return found;
}

DebugInfo::Span DebugInfo::variable_sections() const {
  size_t names = 0;
  if (!has_local_symbols() || elf_getshdrstrndx(elf_, &names) != 0) return {};
  Span span;
  for_each_section(elf_, [&](Elf_Scn*, const GElf_Shdr& header) {
    const char* name = elf_strptr(elf_, names, header.sh_name);
    if (!name || (name != std::string_view(".data") && name != std::string_view(".bss"))) return;
    span = {span.end == 0 ? header.sh_addr : span.begin, header.sh_addr + header.sh_size};
  });
  return span;
}

std::vector<DebugInfo::Symbol> DebugInfo::variables() const {
  const Span sections = variable_sections();
  std::vector<Symbol> variables;
  for_each_symbol([&](const GElf_Sym& symbol, const char* name) {
    if (symbol.st_size != 0 && symbol.st_value >= sections.begin && symbol.st_value < sections.end)
      variables.push_back({name, symbol.st_value, symbol.st_size});
  });
  return variables;
}

}  // namespace coxa::check
