// What an ELF file's symbols and DWARF say about an address, for the GPU's code and for the host's.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

struct Elf;
struct Dwarf;

namespace coxa::check {

struct SourceFrame {
  std::string function;  // demangled
  std::string file;      // empty without debug information
  int line = 0;
  std::string folder;  // that the compiler ran in, if the file's path is relative
};

// Addresses are the file's own. Of a damaged file it knows nothing. One thread at a time may call.
class DebugInfo {
 public:
  struct Symbol {
    std::string name;
    uint64_t address = 0;
    uint64_t size = 0;
  };
  struct Span {
    uint64_t begin = 0, end = 0;
  };

  explicit DebugInfo(std::vector<char> file);
  explicit DebugInfo(const std::string& path);
  ~DebugInfo();
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;

  // The function that holds the instruction, and then each one that it was inlined into.
  std::vector<SourceFrame> frames_at(uint64_t address) const;

  // Of the function or object that holds the address; empty if there is none.
  std::string symbol_at(uint64_t address) const;

  // Its writable variables, and the sections that hold them. Both are empty if local symbols have been stripped.
  std::vector<Symbol> variables() const;
  Span variable_sections() const;

 private:
  template <class Visit>
  void for_each_symbol(Visit visit) const;
  bool has_local_symbols() const;

  std::vector<char> file_;
  Elf* elf_ = nullptr;
  mutable Dwarf* dwarf_ = nullptr;  // opened on first use
};

}  // namespace coxa::check
