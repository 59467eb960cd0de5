#include "library/code_object.h"

#include <hip/hip_runtime_api.h>

#include <map>
#include <set>

#include <algorithm>
#include "library/elf.h"

namespace coxa {
namespace {

using Objects = std::map<std::string_view, Elf::Symbol>;

// Checks the kernel's descriptor, and takes it out of `objects`.
Status claim_descriptor(const Elf& elf, Objects& objects, KernelInfo& kernel) {
  const auto symbol = objects.extract(kernel.descriptor_symbol);
  const auto descriptor = symbol ? read_at<KernelDescriptor>(elf.initial_value(symbol.mapped()), 0) : std::nullopt;
  if (!descriptor || !kernel.descriptor_symbol.ends_with(".kd") ||
      !elf.is_code(symbol.mapped().address + descriptor->entry_offset) ||
      descriptor->lds_bytes != kernel.shared_bytes) {
    return fail(hipErrorInvalidImage, "the descriptor of kernel {} is missing or damaged", in_quotes(kernel.name));
  }
  kernel.descriptor = *descriptor;
  return {};
}

// A kernel that several objects define, as with a template, is in each one's note. The linker has kept the first.
Result<Metadata> merge(const std::vector<Bytes>& notes) {
  Metadata whole;
  std::set<std::string> names;
  for (const Bytes note : notes) {
    Metadata part = TRY(Metadata::parse(note));
    if (whole.target.empty()) whole.target = std::move(part.target);
    for (KernelInfo& kernel : part.kernels) {
      if (names.insert(kernel.name).second) whole.kernels.push_back(std::move(kernel));
    }
    std::ranges::move(part.printf_formats, std::back_inserter(whole.printf_formats));
  }
  return whole;
}

}  // namespace

Result<CodeObject> CodeObject::parse(SharedBytes file) {
  const Elf elf = TRY(Elf::parse(file.bytes));
  CodeObject code{.file = std::move(file), .metadata = TRY(merge(elf.metadata()))};

  Objects objects;
  for (const Elf::Symbol& object : elf.objects()) {
    // Each of two symbol tables may list it, and ROCR may believe either.
    const Elf::Symbol& first = objects.emplace(object.name, object).first->second;
    if (first.address != object.address || first.size != object.size) {
      return fail(hipErrorInvalidImage, "the code object's symbol tables disagree about {}", in_quotes(object.name));
    }
  }
  // The compiler makes such kernels for constructors, which other code calls. ROCR cannot find them.
  std::erase_if(code.metadata.kernels, [&](const KernelInfo& kernel) {
    return std::ranges::count(elf.local_descriptors(), kernel.descriptor_symbol) != 0;
  });
  for (KernelInfo& kernel : code.metadata.kernels) TRY(claim_descriptor(elf, objects, kernel));
  for (const auto& [name, object] : objects) {
    if (name.ends_with(".managed") || name.ends_with(".kd")) continue;
    const auto storage = objects.find(std::string(name) + ".managed");
    const bool managed = storage != objects.end() && object.size == sizeof(void*);
    const Elf::Symbol& value = managed ? storage->second : object;
    code.variables.push_back({std::string(name), value.size, managed, elf.initial_value(value)});
  }
  return code;
}

bool CodeObject::may_use_global_wave_sync(uint32_t major) const {
  // The six ds_gws instructions have consecutive opcodes, below which come the GDS bit and a resource's number.
  constexpr uint32_t kOpcodes = 6, kResources = 64;
  const uint32_t first = major == 9 ? 0xd9310000 : 0xd8620000, step = major == 9 ? 1 << 17 : 1 << 18;
  for (uint64_t offset = 0; const auto word = read_at<uint32_t>(file.bytes, offset); offset += sizeof(uint32_t)) {
    if (*word - first < kOpcodes * step && (*word - first) % step < kResources) return true;
  }
  return false;
}

bool CodeObject::may_interrupt_host(uint32_t major) const {
  const uint32_t send_interrupt = major < 11 ? 0xbf900001 : 0xbfb60001;  // s_sendmsg sendmsg(MSG_INTERRUPT)
  for (uint64_t offset = 0; const auto word = read_at<uint32_t>(file.bytes, offset); offset += sizeof(uint32_t)) {
    if (*word == send_interrupt) return true;
  }
  return false;
}

}  // namespace coxa
