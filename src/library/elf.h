// The ELF container of a code object. Everything that ROCR's loader would trust is checked here first.
#pragma once

#include <elf.h>

#include <string_view>
#include <vector>

#include "base/result.h"
#include "library/bytes.h"

namespace coxa {

// Views into the file's bytes.
class Elf {
 public:
  struct Symbol {
    std::string_view name;
    uint64_t address;
    uint64_t size;
  };

  static bool has_magic(Bytes bytes) { return as_text(bytes).starts_with(ELFMAG); }
  static Result<Elf> parse(Bytes file);

  // A note for each object that was linked, as for each part into which the linker splits relocatable device code.
  const std::vector<Bytes>& metadata() const { return metadata_; }
  // The data objects that it exports: variables and kernel descriptors.
  const std::vector<Symbol>& objects() const { return objects_; }
  // The names of the kernel descriptors that it keeps to itself.
  const std::vector<std::string_view>& local_descriptors() const { return local_descriptors_; }
  // What the file stores of an object. The rest of the object starts as zeros.
  Bytes initial_value(const Symbol& object) const;
  bool is_code(uint64_t address) const;
  // Its segments as a loader would lay them out from `base`, with their addresses relocated.
  std::vector<std::byte> loaded_at(uint64_t base) const;

 private:
  explicit Elf(Bytes file) : file_(file) {}
  Status read_segments(const Elf64_Ehdr& header);
  Status read_sections(const Elf64_Ehdr& header);
  Status read_notes(Bytes notes);
  Status read_symbols(const Elf64_Shdr& table);
  Status check_relocations(const Elf64_Shdr& table) const;
  Result<std::string_view> string_at(uint32_t table, uint64_t offset) const;
  Bytes contents(const Elf64_Shdr& section) const { return file_.subspan(section.sh_offset, section.sh_size); }
  const Elf64_Phdr* segment_holding(uint64_t address, uint64_t size) const;

  Bytes file_;
  std::vector<Bytes> metadata_;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  std::vector<Symbol> objects_;
  std::vector<std::string_view> local_descriptors_;
};

}  // namespace coxa
