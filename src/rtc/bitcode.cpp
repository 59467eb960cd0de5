#include "rtc/bitcode.h"

#include <ar.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "library/bundle.h"
#include "library/target_id.h"
#include "rtc/object_file.h"

namespace coxa::rtc {
namespace {

Bytes as_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }
bool is_archive(std::string_view bytes) { return bytes.starts_with(ARMAG); }
bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }
bool is_text(std::string_view bytes) { return bytes.find("target triple = ") != bytes.npos; }
Status damaged(const char* what) { return fail(HIPRTC_ERROR_LINKING, "the {} is truncated or damaged", what); }

// The one that suits the target best, of entries that are named as a bundle's; null if none does.
const Bundle::Entry* best_for(const std::string& target, const std::vector<Bundle::Entry>& entries) {
  const auto fit = [&](const Bundle::Entry& entry) {
    const std::string_view code = target_of_triple(entry.id);
    return code.empty() ? 0 : target_fit(code, target);
  };
  const auto best = std::ranges::max_element(entries, {}, fit);
  return best != entries.end() && fit(*best) > 0 ? &*best : nullptr;
}

// With -fgpu-rdc, hipcc keeps each target's bitcode in a section of the host's object, named as in a bundle.
Result<std::vector<Bundle::Entry>> sections_of(std::string_view bytes) {
  const std::optional<ObjectFile> object = ObjectFile::parse(bytes);
  if (!object) return damaged("object");
  std::vector<Bundle::Entry> entries;
  for (const auto& [name, header, handle] : object->sections()) {
    if (header.sh_type == SHT_PROGBITS && Bundle::has_magic(as_bytes(name)))
      entries.push_back({std::string(name), header.sh_offset, header.sh_size});
  }
  return entries;
}

// Empty if the file has nothing for the target.
Result<std::string> module_in(std::string_view file, const std::string& target) {
  if (Bundle::has_magic(as_bytes(file))) {
    const Bundle bundle = TRY(Bundle::parse({as_bytes(file)}));
    const Bundle::Entry* entry = best_for(target, bundle.entries());
    if (!entry) return std::string();
    const SharedBytes module = TRY(bundle.extract(*entry));
    if (!is_elf(as_text(module.bytes))) return std::string(as_text(module.bytes));
    return fail(HIPRTC_ERROR_LINKING, "the bundle holds finished code and not bitcode; compile with -fgpu-rdc");
  }
  if (is_elf(file)) {
    const std::vector<Bundle::Entry> sections = TRY(sections_of(file));
    const Bundle::Entry* entry = best_for(target, sections);
    return std::string(entry ? file.substr(entry->offset, entry->size) : "");
  }
  return std::string(is_bitcode(file) || is_text(file) ? file : "");
}

Result<std::vector<std::string_view>> members_of(std::string_view archive) {
  std::vector<std::string_view> members;
  for (uint64_t offset = SARMAG; offset < archive.size();) {
    const auto header = read_at<ar_hdr>(as_bytes(archive), offset);
    offset += sizeof(ar_hdr);
    uint64_t size = 0;
    if (!header || std::from_chars(header->ar_size, std::end(header->ar_size), size).ec != std::errc() ||
        !fits(offset, size, archive.size()))
      return damaged("archive");
    members.push_back(archive.substr(offset, size));  // its index and its table of names hold no module
    offset += size + size % 2;
  }
  return members;
}

Result<std::vector<Module>> find_modules(std::string_view bytes, const std::string& name, const std::string& target) {
  std::vector<Module> modules;
  for (const std::string_view file : is_archive(bytes) ? TRY(members_of(bytes)) : std::vector{bytes}) {
    std::string module = TRY(module_in(file, target));
    if (module.empty()) continue;
    const std::string stem = is_archive(bytes) ? format("{}-{}", name, modules.size()) : name;
    modules.push_back({stem + (is_bitcode(module) ? ".bc" : ".ll"), std::move(module)});
  }
  return modules;
}

}  // namespace

bool is_bitcode(std::string_view bytes) { return bytes.starts_with("BC\xc0\xde"); }

std::optional<int> llvm_version_of(const Module& module) {
  // Bitcode starts with its identification block. The same 128 bits lead up to the block's first record: a length,
  // then a name such as LLVM22.1.0, in six bits each.
  constexpr std::string_view kChar6 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  constexpr std::string_view kProducer = "LLVM";
  const auto record = read_at<uint64_t>(as_bytes(module.bytes), 16);
  if (!record || !is_bitcode(module.bytes)) return std::nullopt;
  std::string name;
  for (int bit = 6; bit + 6 <= 64; bit += 6) name += kChar6[*record >> bit & 63];
  if (!name.starts_with(kProducer)) return std::nullopt;
  return std::atoi(name.c_str() + kProducer.size());
}

bool may_hold_modules(std::string_view bytes) {
  return is_bitcode(bytes) || Bundle::has_magic(as_bytes(bytes)) || is_archive(bytes) || is_text(bytes) ||
         (is_elf(bytes) && bytes.find("__CLANG_OFFLOAD_BUNDLE__") != bytes.npos);
}

Result<std::vector<Module>> modules_in(std::string_view bytes, const std::string& name, const std::string& target) {
  Result<std::vector<Module>> modules = find_modules(bytes, name, target);
  if (!modules.ok()) return fail(HIPRTC_ERROR_LINKING, "{}: {}", name, modules.status().message());
  if (modules->empty()) return fail(HIPRTC_ERROR_LINKING, "{} holds no bitcode for {}", name, target);
  return modules;
}

}  // namespace coxa::rtc
