#include "softgpu/check/fault_source.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "base/bits.h"
#include "base/text.h"
#include "softgpu/check/debug_info.h"
#include "softgpu/cpu/host_faults.h"

namespace coxa::check {
namespace {

constexpr int kMostCodeObjects = 1 << 20;
constexpr uint64_t kLargestFile = 4 * kGiB;

struct CodeObject {
  uint64_t base = 0;
  std::array<char, 3 * PATH_MAX> uri = {};
};

// Another thread may be changing the list, and the loader's lock may be held by one that waits for this GPU. So the
// walk takes no lock and trusts nothing.
CodeObject code_object_below(uint64_t debug_map, uint64_t pc) {
  CodeObject found;
  cpu::run_guarded([&] {
    const link_map* entry = pointer_to<r_debug>(debug_map)->r_map;
    for (int count = 0; entry && count < kMostCodeObjects; entry = entry->l_next, ++count) {
      if (entry->l_addr > pc || entry->l_addr < found.base) continue;
      found.base = entry->l_addr;
      std::strncpy(found.uri.data(), entry->l_name, found.uri.size() - 1);
    }
  });
  return found;
}

uint64_t parameter(const std::string& uri, std::string_view name, uint64_t otherwise) {
  const size_t at = uri.find(name);
  return at == uri.npos ? otherwise : std::strtoull(&uri[at + name.size()], nullptr, 0);
}

std::string percent_decoded(const std::string& text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); at += text[at] == '%' ? 3 : 1)
    decoded += text[at] == '%' ? static_cast<char>(std::strtol(text.substr(at + 1, 2).c_str(), nullptr, 16)) : text[at];
  return decoded;
}

// "memory://PID#offset=N&size=N", or "file://PATH" with or without that tail. Empty if it cannot be read.
std::vector<char> read_uri(const std::string& uri) {
  constexpr std::string_view kFile = "file://";
  const uint64_t offset = parameter(uri, "#offset=", 0);
  if (!uri.starts_with(kFile)) {
    std::vector<char> bytes(std::min(parameter(uri, "&size=", 0), kLargestFile));
    if (cpu::run_guarded([&] { std::copy_n(pointer_to<char>(offset), bytes.size(), bytes.data()); })) return {};
    return bytes;
  }
  const std::string path = percent_decoded(uri.substr(0, uri.find('#')).substr(kFile.size()));
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::vector<char> bytes(std::min(parameter(uri, "&size=", lseek(file, 0, SEEK_END)), kLargestFile));
  bytes.resize(std::max<ssize_t>(pread(file, bytes.data(), bytes.size(), offset), 0));
  close(file);
  return bytes;
}

}  // namespace

std::string source_of_fault(uint64_t debug_map, uint64_t pc) {
  if (debug_map == 0) return {};
  const CodeObject code = code_object_below(debug_map, pc);
  std::string lines;
  for (const SourceFrame& frame : DebugInfo(read_uri(code.uri.data())).frames_at(pc - code.base)) {
    if (frame.file.empty()) continue;
    lines +=
        format("\n    {} {}:{} in {}", lines.empty() ? "at" : "inlined at", frame.file, frame.line, frame.function);
  }
  return lines;
}

}  // namespace coxa::check
