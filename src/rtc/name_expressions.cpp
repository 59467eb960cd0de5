#include "rtc/name_expressions.h"

#include <elf.h>

#include <algorithm>
#include <span>

#include "base/text.h"

namespace coxa::rtc {
namespace {

std::string pointer_name(size_t index) { return format("__hiprtc_name_{}", index); }

class ObjectFile {
 public:
  explicit ObjectFile(std::string_view bytes) : bytes_(bytes) {
    const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(bytes.data());
    sections_ = {reinterpret_cast<const Elf64_Shdr*>(bytes.data() + header.e_shoff), header.e_shnum};
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_SYMTAB) continue;
      symbols_ = entries<Elf64_Sym>(section);
      names_ = bytes.data() + sections_[section.sh_link].sh_offset;
    }
  }

  // The name of what the pointer variable `name` starts out pointing to.
  std::string pointee(std::string_view name) const {
    const auto pointer = std::ranges::find(symbols_, name, [&](const Elf64_Sym& symbol) { return name_of(symbol); });
    if (pointer == symbols_.end()) return {};
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_RELA || section.sh_info != pointer->st_shndx) continue;
      for (const Elf64_Rela& relocation : entries<Elf64_Rela>(section)) {
        if (relocation.r_offset == pointer->st_value) return std::string(target_of(relocation));
      }
    }
    return {};
  }

 private:
  template <class Entry>
  std::span<const Entry> entries(const Elf64_Shdr& section) const {
    return {reinterpret_cast<const Entry*>(bytes_.data() + section.sh_offset), section.sh_size / sizeof(Entry)};
  }

  std::string_view name_of(const Elf64_Sym& symbol) const { return names_ + symbol.st_name; }

  // A relocation may give a local symbol as an offset into its section.
  std::string_view target_of(const Elf64_Rela& relocation) const {
    const Elf64_Sym& named = symbols_[ELF64_R_SYM(relocation.r_info)];
    if (ELF64_ST_TYPE(named.st_info) != STT_SECTION) return name_of(named);
    const auto local = std::ranges::find_if(symbols_, [&](const Elf64_Sym& symbol) {
      return symbol.st_shndx == named.st_shndx && relocation.r_addend - symbol.st_value < symbol.st_size;
    });
    return local == symbols_.end() ? "" : name_of(*local);
  }

  std::string_view bytes_;
  std::span<const Elf64_Shdr> sections_;
  std::span<const Elf64_Sym> symbols_;
  const char* names_ = nullptr;
};

}  // namespace

std::string declare_name_pointers(const std::vector<std::string>& expressions) {
  if (expressions.empty()) return {};
  // An expression may name the thing itself, or give its address.
  std::string source =
      "\n#pragma clang diagnostic ignored \"-Weverything\"\n"
      "template <class __T> constexpr __T* __hiprtc_address(__T& __thing) { return __builtin_addressof(__thing); }\n"
      "template <class __T> constexpr __T* __hiprtc_address(__T*&& __address) { return __address; }\n";
  for (size_t i = 0; i < expressions.size(); ++i) {
    source += format(
        "static __attribute__((device, used)) auto* {0} asm(\"{0}\") = __hiprtc_address(\n"
        "#line 1 \"name expression\"\n{1}\n);\n",
        pointer_name(i), expressions[i]);
  }
  return source;
}

std::vector<std::string> read_name_pointers(std::string_view object, size_t count) {
  std::vector<std::string> symbols(count);
  if (!object.starts_with(ELFMAG)) return symbols;  // an option such as -emit-llvm asked for something else
  const ObjectFile file(object);
  for (size_t i = 0; i < count; ++i) symbols[i] = file.pointee(pointer_name(i));
  return symbols;
}

}  // namespace coxa::rtc
