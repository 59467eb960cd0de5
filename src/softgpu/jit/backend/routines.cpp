// Clang has compiled each routine for one lane. It has no loop and touches no memory, so every instruction can be given
// vectors for its numbers, and every branch can become a choice between the results of both ways.
#include "softgpu/jit/backend/routines.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <stdexcept>

extern "C" const char coxa_routine_bitcode[], coxa_routine_bitcode_end[];

namespace coxa::jit {
namespace {

using llvm::BasicBlock;
using llvm::dyn_cast;

class Copier {
 public:
  Copier(llvm::IRBuilder<>& builder, uint32_t lanes) : b_(builder), lanes_(lanes) {}

  llvm::Value* copy(llvm::Function& function, const std::vector<Value>& operands) {
    for (llvm::Argument& argument : function.args()) {
      llvm::Value* bits =
          b_.CreateZExtOrTrunc(llvm::unwrap(operands[argument.getArgNo()]), bits_of(argument.getType()));
      copies_[&argument] = b_.CreateBitCast(bits, widen(argument.getType()));
    }
    llvm::Value* result = nullptr;
    for (BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
      llvm::Value*& reached = copies_[block] = of(b_.getInt1(block->isEntryBlock()));
      for (BasicBlock* from : predecessors(block)) reached = b_.CreateLogicalOr(reached, takes(from, block));
      for (llvm::Instruction& instruction : *block) {
        if (!instruction.isTerminator()) copies_[&instruction] = copy(instruction);
        if (llvm::isa<llvm::ReturnInst>(instruction)) result = choose(reached, of(instruction.getOperand(0)), result);
      }
    }
    return b_.CreateBitCast(result, bits_of(function.getReturnType()));
  }

 private:
  llvm::Type* widen(llvm::Type* type) const { return lanes_ != 0 ? llvm::FixedVectorType::get(type, lanes_) : type; }
  llvm::Type* bits_of(llvm::Type* type) { return widen(b_.getIntNTy(type->getScalarSizeInBits())); }
  llvm::Value* choose(llvm::Value* when, llvm::Value* value, llvm::Value* otherwise) {
    return otherwise ? b_.CreateSelect(when, value, otherwise) : value;
  }

  llvm::Value* of(llvm::Value* value) {
    if (llvm::isa<llvm::ConstantData>(value)) return lanes_ != 0 ? b_.CreateVectorSplat(lanes_, value) : value;
    return copies_.at(value);
  }

  // The lanes that go along this edge.
  llvm::Value* takes(BasicBlock* from, BasicBlock* to) {
    llvm::Instruction* exit = from->getTerminator();
    llvm::Value* chosen = of(b_.getTrue());
    if (auto* choice = dyn_cast<llvm::SwitchInst>(exit)) {
      chosen = of(b_.getInt1(choice->getDefaultDest() == to));
      for (const auto& way : choice->cases())
        chosen = choose(b_.CreateICmpEQ(of(choice->getCondition()), of(way.getCaseValue())),
                        of(b_.getInt1(way.getCaseSuccessor() == to)), chosen);
    } else if (exit->getNumSuccessors() == 2) {
      chosen = exit->getSuccessor(0) == to ? of(exit->getOperand(0)) : b_.CreateNot(of(exit->getOperand(0)));
    }
    return b_.CreateLogicalAnd(of(from), chosen);
  }

  llvm::Value* copy(llvm::Instruction& original) {
    const auto operand = [&](unsigned index) { return of(original.getOperand(index)); };
    if (auto* phi = dyn_cast<llvm::PHINode>(&original)) {
      llvm::Value* value = nullptr;
      for (BasicBlock* from : phi->blocks())
        value = choose(takes(from, phi->getParent()), of(phi->getIncomingValueForBlock(from)), value);
      return value;
    }
    if (auto* call = dyn_cast<llvm::IntrinsicInst>(&original)) {
      std::vector<llvm::Value*> args;
      for (unsigned i = 0; i < call->arg_size(); ++i)
        args.push_back(call->paramHasAttr(i, llvm::Attribute::ImmArg) ? call->getArgOperand(i) : operand(i));
      return b_.CreateIntrinsic(widen(call->getType()), call->getIntrinsicID(), args);
    }
    if (auto* cast = dyn_cast<llvm::CastInst>(&original))
      return b_.CreateCast(cast->getOpcode(), operand(0), widen(cast->getType()));
    if (auto* test = dyn_cast<llvm::CmpInst>(&original))
      return b_.CreateCmp(test->getPredicate(), operand(0), operand(1));
    if (original.isBinaryOp()) return b_.CreateNAryOp(original.getOpcode(), {operand(0), operand(1)});
    if (original.isUnaryOp()) return b_.CreateNAryOp(original.getOpcode(), {operand(0)});
    if (llvm::isa<llvm::SelectInst>(original)) return b_.CreateSelect(operand(0), operand(1), operand(2));
    if (llvm::isa<llvm::FreezeInst>(original)) return b_.CreateFreeze(operand(0));
    throw std::logic_error(std::string("a routine has an instruction that cannot be copied: ") +
                           original.getOpcodeName());
  }

  llvm::IRBuilder<>& b_;
  const uint32_t lanes_;
  std::map<llvm::Value*, llvm::Value*> copies_;  // of a block, the lanes that reach it
};

}  // namespace

Routines::Routines(Builder& builder) : b_(builder) {}
Routines::~Routines() = default;

void Routines::load() {
  const llvm::MemoryBufferRef bitcode(
      {coxa_routine_bitcode, static_cast<size_t>(coxa_routine_bitcode_end - coxa_routine_bitcode)}, "");
  auto parsed = llvm::parseBitcodeFile(bitcode, llvm::unwrap(static_cast<LLVMBuilderRef>(b_))->getContext());
  if (!parsed) throw std::runtime_error(toString(parsed.takeError()));
  module_ = std::move(*parsed);
  for (llvm::Instruction& call : module_->getFunction("coxa_list_routines")->getEntryBlock()) {
    if (!llvm::isa<llvm::CallInst>(call)) continue;
    const auto routine = static_cast<isa::Routine>(cast<llvm::ConstantInt>(call.getOperand(0))->getZExtValue());
    functions_[routine] = cast<llvm::Function>(call.getOperand(1));
  }
}

// What an inactive lane holds may lie outside a routine's domain, where LLVM has no result.
Value Routines::emit(isa::Routine routine, const std::vector<Value>& operands) {
  if (!module_) load();
  llvm::IRBuilder<>& builder = *llvm::unwrap(static_cast<LLVMBuilderRef>(b_));
  return wrap(
      builder.CreateFreeze(Copier(builder, Builder::lanes_of(operands[0])).copy(*functions_.at(routine), operands)));
}

}  // namespace coxa::jit
