// Copies routines into a kernel, for one lane or for a vector of them.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "softgpu/isa/routines.h"
#include "softgpu/jit/backend/builder.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace coxa::jit {

class Routines {
 public:
  explicit Routines(Builder& builder);
  ~Routines();

  // The operands and the result are bits.
  Value emit(isa::Routine routine, const std::vector<Value>& operands);

 private:
  void load();

  Builder& b_;
  std::unique_ptr<llvm::Module> module_;  // null until it is needed
  std::map<isa::Routine, llvm::Function*> functions_;
};

}  // namespace coxa::jit
