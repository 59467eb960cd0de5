#include "redirect/exports.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

namespace coxa::tools {
namespace {

// The loader has made these addresses absolute.
template <class T>
T* table_of(const link_map& library, Elf64_Sxword tag) {
  const Elf64_Dyn* entry = library.l_ld;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_tag == tag ? reinterpret_cast<T*>(entry->d_un.d_ptr) : nullptr;
}

// The hash table chains the exports of each bucket, and a set low bit ends a chain.
Elf64_Sym* find_export(const link_map& library, const char* name) {
  const auto* table = table_of<const uint32_t>(library, DT_GNU_HASH);
  if (!table) return nullptr;
  auto* symbols = table_of<Elf64_Sym>(library, DT_SYMTAB);
  const auto* names = table_of<const char>(library, DT_STRTAB);
  const uint32_t *buckets = table + 4 + 2 * size_t{table[2]}, *chains = buckets + table[0] - table[1];
  for (const uint32_t* bucket = buckets; bucket != buckets + table[0]; ++bucket) {
    for (uint32_t index = *bucket; index != 0; index = chains[index] % 2 != 0 ? 0 : index + 1) {
      if (std::strcmp(names + symbols[index].st_name, name) == 0) return &symbols[index];
    }
  }
  return nullptr;
}

}  // namespace

void* replace_export(const link_map& library, const char* name, void* replacement) {
  Elf64_Sym* symbol = find_export(library, name);
  if (!symbol) return nullptr;
  const size_t page = getpagesize();
  auto* start = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(&symbol->st_value) / page * page);
  // The page may hold code too, or, where a tool has moved the table, data.
  if (mprotect(start, page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return nullptr;
  auto* original = reinterpret_cast<void*>(library.l_addr + symbol->st_value);
  symbol->st_value = reinterpret_cast<uintptr_t>(replacement) - library.l_addr;
  return original;
}

}  // namespace coxa::tools
