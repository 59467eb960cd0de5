#include "softgpu/check/scopes.h"

#include "softgpu/isa/instruction.h"

namespace coxa::check {

bool marks_atomic_stores(Target target) {
  const isa::FamilyInfo& family = isa::family_of(target);
  return family.scoped_memory || family.flags.flat.system_scope != isa::kNeverSet;
}

Visibility visibility_of(Target target, const isa::Memory& memory, uint64_t pc) {
  std::array<uint32_t, isa::kLongestInstruction> words = {};
  memory.read_some(pc, std::as_writable_bytes(std::span(words)));
  const std::optional<isa::Decoded> decoded = isa::decode(target, words);
  if (!decoded) return Visibility::everyone;
  const isa::Instruction& in = decoded->first;
  if (in.encoding() != isa::Encoding::flat && in.encoding() != isa::Encoding::global) return Visibility::everyone;

  if (in.family().scoped_memory) {
    if (in.memory.scope == isa::Scope::system) return Visibility::everyone;
    return in.memory.scope == isa::Scope::device ? Visibility::device : Visibility::workgroup;
  }
  if (!marks_atomic_stores(target)) return Visibility::everyone;
  // CDNA 3 has two bits, which we call glc and system_scope. In an atomic the first only asks for the old value.
  const bool sc0 = in.memory.glc, sc1 = in.memory.system_scope;
  if (in.name().find("_atomic_") != std::string_view::npos) return sc1 ? Visibility::everyone : Visibility::device;
  return !sc1 ? Visibility::workgroup : sc0 ? Visibility::everyone : Visibility::device;
}

}  // namespace coxa::check
