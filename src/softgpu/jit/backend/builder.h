// A few conveniences over LLVM's C interface for building one function. Floats are carried as integers.
#pragma once

#include <llvm-c/Core.h>

#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "softgpu/isa/ir.h"

namespace coxa::jit {

using Value = LLVMValueRef;
using Label = LLVMBasicBlockRef;

class Builder {
 public:
  // Starts the function in an empty module.
  Builder(LLVMModuleRef module, const char* name, LLVMTypeRef function_type, bool has_avx512);
  ~Builder() { LLVMDisposeBuilder(builder_); }
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  operator LLVMBuilderRef() const { return builder_; }
  Value function() const { return function_; }
  bool has_avx512() const { return has_avx512_; }

  // A vector of `lanes`, or a scalar for 0.
  LLVMTypeRef integer(uint32_t bits, uint32_t lanes = 0) const;
  LLVMTypeRef real(uint32_t bits, uint32_t lanes = 0) const;
  LLVMTypeRef type_of(isa::Type type, uint32_t lanes = 0) const;
  LLVMTypeRef pointer() const { return LLVMPointerTypeInContext(context_, 0); }
  static uint32_t lanes_of(Value value);

  Value u64(uint64_t value) const { return LLVMConstInt(integer(64), value, false); }
  Value constant(LLVMTypeRef type, uint64_t bits) const;  // in every lane
  Value constants(const std::vector<uint32_t>& words) const;
  Value table(const isa::LaneTable& words) const;  // its address
  Value opaque(Value constant);                    // which LLVM cannot see through

  Value binary(LLVMOpcode op, Value a, Value b) { return LLVMBuildBinOp(builder_, op, a, b, ""); }
  Value binary(LLVMOpcode op, Value a, uint64_t b) { return binary(op, a, constant(LLVMTypeOf(a), b)); }
  Value compare(LLVMIntPredicate test, Value a, Value b) { return LLVMBuildICmp(builder_, test, a, b, ""); }
  Value compare(LLVMRealPredicate test, Value a, Value b) { return LLVMBuildFCmp(builder_, test, a, b, ""); }
  Value is_zero(Value a) { return LLVMBuildIsNull(builder_, a, ""); }
  Value select(Value condition, Value a, Value b) { return LLVMBuildSelect(builder_, condition, a, b, ""); }
  Value cast(LLVMOpcode op, Value a, LLVMTypeRef type) { return LLVMBuildCast(builder_, op, a, type, ""); }
  Value resize(Value a, uint32_t bits, bool with_sign = false);
  Value pack(Value low, Value high);
  Value intrinsic(std::string_view name, std::vector<Value> args);  // overloaded on its first argument

  Value splat(Value scalar, uint32_t lanes);
  Value shuffle(Value a, Value b, const std::vector<uint32_t>& picks);
  Value extract(Value vector, uint32_t first, uint32_t lanes);  // a scalar for 0
  Value concatenate(std::vector<Value> parts);                  // a power of two of them

  Value at(Value address, Value bytes);
  Value at(Value address, uint64_t bytes) { return at(address, u64(bytes)); }
  Value load(LLVMTypeRef type, Value address, uint32_t alignment = 1);
  void store(Value value, Value address, uint32_t alignment = 1);
  void store_masked(Value vector, Value address, Value mask);
  Value gather(LLVMTypeRef type, Value addresses, Value mask);
  void scatter(Value vector, Value addresses, Value mask);  // in the order of the lanes
  Value call(Value address, std::vector<Value> args);       // of a function that returns 64 bits

  Label make_label() { return LLVMAppendBasicBlockInContext(context_, function_, ""); }
  Label here() const { return LLVMGetInsertBlock(builder_); }
  void move_to(Label label) { LLVMPositionBuilderAtEnd(builder_, label); }
  void jump(Label to) { LLVMBuildBr(builder_, to); }
  void branch(Value condition, Label yes, Label no) { LLVMBuildCondBr(builder_, condition, yes, no); }
  void branch_likely(Value condition, Label usual, Label rare);
  Value phi(std::initializer_list<std::pair<Value, Label>> inputs);
  static void add_input(Value phi, Value value, Label from) { LLVMAddIncoming(phi, &value, &from, 1); }

 private:
  LLVMModuleRef module_;
  LLVMContextRef context_;
  LLVMBuilderRef builder_;
  Value function_;
  bool has_avx512_;
};

}  // namespace coxa::jit
