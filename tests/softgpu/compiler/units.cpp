#include "softgpu/compiler/units.h"

#include <llvm-c/Core.h>
#include <llvm-c/Object.h>
#include <llvm-c/TargetMachine.h>

#include <cstring>
#include <numeric>
#include <stdexcept>

namespace coxa::tests {
namespace {

constexpr uint64_t kCodeAddress = 0x7000'0000;
constexpr const char* kTriple = "amdgcn-amd-amdhsa";

std::string text_section(LLVMMemoryBufferRef object) {
  char* message = nullptr;
  LLVMBinaryRef binary = LLVMCreateBinary(object, nullptr, &message);
  if (!binary) throw std::runtime_error(message);
  std::string text;
  LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(binary);
  for (; !LLVMObjectFileIsSectionIteratorAtEnd(binary, section); LLVMMoveToNextSection(section)) {
    const char* name = LLVMGetSectionName(section);
    if (name && std::string_view(name) == ".text")
      text.assign(LLVMGetSectionContents(section), LLVMGetSectionSize(section));
  }
  LLVMDisposeSectionIterator(section);
  LLVMDisposeBinary(binary);
  return text;
}

// LLVM ends the process at a mistake in the text.
std::string assemble(const std::string& assembly) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMTargetMachineRef machine = LLVMCreateTargetMachine(LLVMGetTargetFromName("amdgcn"), kTriple, "gfx942", "",
                                                         LLVMCodeGenLevelNone, LLVMRelocPIC, LLVMCodeModelDefault);
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
  LLVMSetTarget(module, kTriple);
  LLVMSetModuleInlineAsm2(module, assembly.data(), assembly.size());
  char* message = nullptr;
  LLVMMemoryBufferRef object = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object))
    throw std::runtime_error(message);
  std::string code = text_section(object);
  LLVMDisposeMemoryBuffer(object);
  LLVMContextDispose(context);
  LLVMDisposeTargetMachine(machine);
  return code;
}

class Code final : public isa::Memory {
 public:
  explicit Code(std::string bytes) : bytes_(std::move(bytes)) {}

  size_t read_some(uint64_t address, std::span<std::byte> bytes) const override {
    const uint64_t offset = address - kCodeAddress;
    return offset < bytes_.size() ? bytes_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset) : 0;
  }

 private:
  std::string bytes_;
};

}  // namespace

compiler::Unit kernel_of(const std::string& assembly) {
  const isa::Mode mode = {isa::Mode::kDenormals | isa::Mode::kIeee};
  compiler::Unit unit =
      compiler::discover_unit(Target::gfx942, Code(assemble(assembly + "\ns_endpgm\n")), {kCodeAddress, mode});
  unit.kernel = {.item_ids = std::vector<uint32_t>(64), .lds_bytes = 1024};
  std::iota(unit.kernel->item_ids.begin(), unit.kernel->item_ids.end(), 0);
  return unit;
}

}  // namespace coxa::tests
