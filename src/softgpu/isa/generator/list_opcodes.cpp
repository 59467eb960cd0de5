// Build tool: asks LLVM's disassembler for the name of every opcode of every target, and writes them as C++ tables.
// The product then decodes without loading LLVM.
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "softgpu/isa/family.h"

namespace coxa::isa {
namespace {

// Opcodes that LLVM 19 gave these targets and later versions do not. Code that was built then still runs.
constexpr struct {
  Target target;
  Encoding encoding;
  uint32_t number;
  const char* name;
} kWithdrawn[] = {
    {Target::gfx942, Encoding::mubuf, 62, "buffer_wbinvl1"},
    {Target::gfx942, Encoding::mubuf, 63, "buffer_wbinvl1_vol"},
    {Target::gfx1100, Encoding::mubuf, 45, "buffer_load_lds_u8"},
    {Target::gfx1100, Encoding::mubuf, 46, "buffer_load_lds_i8"},
    {Target::gfx1100, Encoding::mubuf, 47, "buffer_load_lds_u16"},
    {Target::gfx1100, Encoding::mubuf, 48, "buffer_load_lds_i16"},
    {Target::gfx1100, Encoding::mubuf, 49, "buffer_load_lds_b32"},
};

// Operand bits to try with each opcode, as the two words of an instruction. LLVM refuses an instruction whose unused
// fields are not zero, or that lacks a bit which its opcode demands.
std::vector<uint64_t> operand_patterns(const FamilyInfo& family, Encoding encoding) {
  constexpr uint64_t kVgprSources[] = {0x100ull << 32, 0x100ull << 41, 0x100ull << 50};
  constexpr uint64_t kHighHalves = 1ull << 14 | 3ull << 59;
  if (family.scoped_memory && encoding >= Encoding::flat && encoding <= Encoding::mtbuf)
    return {0, 0x7c, 0x7c | 1ull << 52};
  if (family.scoped_memory && encoding >= Encoding::mimg) return {1 << 22, 3 << 22, 15 << 22, 15 << 22 | 0x10};
  switch (encoding) {
    case Encoding::vop1:
    case Encoding::vop2:
      return {0, 0x100};
    case Encoding::vop3:
    case Encoding::vinterp:
      return {0, 0x7e, kVgprSources[0], kVgprSources[0] | kVgprSources[1] | kVgprSources[2]};
    case Encoding::vop3p:
      return {0, kHighHalves, kVgprSources[0] | kHighHalves, kVgprSources[0] | kVgprSources[1] | kVgprSources[2],
              kVgprSources[0] | kVgprSources[1] | kVgprSources[2] | kHighHalves};
    case Encoding::vopd:
      return {8ull << 22};  // paired with v_dual_mov_b32
    case Encoding::smem:
      return {0, 1 << 17};
    case Encoding::ds:
      return {0, 1 << 16, 1 << 17};
    case Encoding::flat:
    case Encoding::global:
    case Encoding::scratch:
      return {0, 1 << 14, 0x7cull << 48, 0x7cull << 48 | 1 << 14, 0x7full << 48};
    case Encoding::mubuf:
      return {0, 1 << 14, 1 << 15, 1 << 16};
    case Encoding::mimg:
      return {0x100, 0xf80, 0x8f81};
    default:
      return {0};
  }
}

// Empty if LLVM knows no such instruction. Of a VOPD pair, names the second half, whose opcodes include the first's.
std::string mnemonic(LLVMDisasmContextRef disassembler, uint64_t bits) {
  std::array<uint64_t, 2> code = {bits, 0};
  std::array<char, 512> buffer{};
  if (LLVMDisasmInstruction(disassembler, reinterpret_cast<uint8_t*>(code.data()), sizeof code, 0, buffer.data(),
                            buffer.size()) == 0)
    return {};
  std::string text = buffer.data();
  if (const size_t pair = text.find("::"); pair != std::string::npos) text.erase(0, pair + 2);
  text.erase(0, text.find_first_not_of(" \t"));
  text = text.substr(0, text.find_first_of(" \t"));
  if (text.ends_with("_e32") || text.ends_with("_e64")) text.resize(text.size() - 4);
  return text;
}

// Empty if there is no such opcode.
std::string name_of(LLVMDisasmContextRef disassembler, Target target, const Format& format, uint32_t opcode) {
  const uint32_t word = format.match | opcode << format.opcode_shift;
  if (format_of(target, word) != &format) return {};
  for (const uint64_t operands : operand_patterns(family_of(target), format.encoding)) {
    if (format_of(target, word | operands) != &format || format.opcode(word | operands) != opcode) continue;
    if (std::string name = mnemonic(disassembler, word | operands); !name.empty()) return name;
  }
  for (const auto& old : kWithdrawn)
    if (old.target == target && old.encoding == format.encoding && old.number == opcode) return old.name;
  return {};
}

void write_format(FILE* out, LLVMDisasmContextRef disassembler, Target target, const Format& format) {
  for (uint32_t opcode = 0; opcode < 1u << format.opcode_bits; ++opcode) {
    const std::string name = name_of(disassembler, target, format, opcode);
    if (name.empty()) continue;
    std::fprintf(out, "    {Target::%s, Encoding{%d}, %u, \"%s\"},\n", info(target).name,
                 static_cast<int>(format.encoding), opcode, name.c_str());
  }
}

bool write_target(FILE* out, Target target) {
  LLVMDisasmContextRef disassembler =
      LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", info(target).name,
                                  family_of(target).true16 ? "+real-true16" : "", nullptr, 0, nullptr, nullptr);
  if (!disassembler) return false;
  for (int encoding = 0; encoding <= static_cast<int>(Encoding::vsample); ++encoding) {
    for (const Format& format : family_of(target).formats)
      if (static_cast<int>(format.encoding) == encoding) write_format(out, disassembler, target, format);
  }
  LLVMDisasmDispose(disassembler);
  return true;
}

}  // namespace
}  // namespace coxa::isa

int main(int argc, char** argv) {
  using namespace coxa;
  using namespace coxa::isa;
  FILE* out = argc == 2 ? std::fopen(argv[1], "w") : nullptr;
  if (!out) {
    std::fputs("usage: list_opcodes WRITABLE_FILE\n", stderr);
    return 2;
  }
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  bool ok = true;
  for (const Target target : kRunnableTargets) ok &= write_target(out, target);
  return std::fclose(out) == 0 && ok ? 0 : 1;
}
