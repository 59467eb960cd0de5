// An ELF file, the GPU's or the host's.
#pragma once

#include <gelf.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace coxa::rtc {

// It refers to the caller's bytes.
class ObjectFile {
 public:
  struct Section {
    std::string_view name;
    GElf_Shdr header;
    Elf_Scn* handle;
  };

  // Every section's bytes are within the file, or else there is no result.
  static std::optional<ObjectFile> parse(std::string_view bytes);

  const std::vector<Section>& sections() const { return sections_; }
  // The name of what the pointer variable `name` starts out pointing to; empty if nothing.
  std::string pointee(std::string_view name) const;

 private:
  struct Symbol : GElf_Sym {
    std::string_view name;
  };

  explicit ObjectFile(::Elf* elf) : elf_(elf, elf_end) {}
  std::string_view string_at(size_t table, size_t offset) const;
  void read_symbols(const Section& table);
  std::string_view target_of(const GElf_Rela& relocation) const;

  std::unique_ptr<::Elf, int (*)(::Elf*)> elf_;
  std::vector<Section> sections_;
  std::vector<Symbol> symbols_;
};

}  // namespace coxa::rtc
