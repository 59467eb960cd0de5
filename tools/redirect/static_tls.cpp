#include "redirect/static_tls.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace coxa::tools {
namespace {

char** arguments = nullptr;
size_t needed = 0;

[[gnu::constructor]] void keep_arguments(int /*count*/, char** given) { arguments = given; }

size_t tls_bytes(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  size_t bytes = 0;
  Elf64_Ehdr header = {};
  Elf64_Phdr segment = {};
  const int count = read(file, &header, sizeof header) == sizeof header ? header.e_phnum : 0;
  lseek(file, static_cast<off_t>(header.e_phoff), SEEK_SET);
  for (int index = 0; index < count && read(file, &segment, sizeof segment) == sizeof segment; ++index) {
    if (segment.p_type == PT_TLS) bytes = segment.p_memsz + segment.p_align;
  }
  close(file);
  return bytes;
}

// The last mention counts.
size_t reserve_in(const char* tunables) {
  size_t reserve = 512;
  while ((tunables = std::strstr(tunables, kStaticTlsTunable)))
    reserve = std::strtoul(tunables += sizeof kStaticTlsTunable - 1, nullptr, 0);
  return reserve;
}

}  // namespace

void make_room_for_tls(const link_map& library) {
  needed += tls_bytes(library.l_name);
  const char* tunables = std::getenv("GLIBC_TUNABLES");
  if (!tunables) tunables = "";
  // A program that was started as an argument of the loader has lost the loader's own arguments.
  if (needed <= reserve_in(tunables) || getauxval(AT_BASE) == 0) return;
  char program[PATH_MAX] = {};
  char* larger = nullptr;
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0 ||
      asprintf(&larger, "%s%s%s%zu", tunables, *tunables ? ":" : "", kStaticTlsTunable, needed + kUsualStaticTls) < 0)
    return;
  setenv("GLIBC_TUNABLES", larger, 1);
  execv(program, arguments);
}

}  // namespace coxa::tools
