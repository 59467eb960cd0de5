#include "softgpu/jit/backend/builder.h"

#include <llvm/IR/IRBuilder.h>

#include <numeric>

namespace coxa::jit {
namespace {

LLVMTypeRef vector_of(LLVMTypeRef element, uint32_t lanes) {
  return lanes == 0 ? element : LLVMVectorType(element, lanes);
}

}  // namespace

Builder::Builder(LLVMModuleRef module, const char* name, LLVMTypeRef function_type, bool has_avx512)
    : module_(module),
      context_(LLVMGetModuleContext(module)),
      builder_(LLVMCreateBuilderInContext(context_)),
      function_(LLVMAddFunction(module, name, function_type)),
      has_avx512_(has_avx512) {
  move_to(make_label());
}

LLVMTypeRef Builder::integer(uint32_t bits, uint32_t lanes) const {
  return vector_of(LLVMIntTypeInContext(context_, bits), lanes);
}

LLVMTypeRef Builder::real(uint32_t bits, uint32_t lanes) const {
  return vector_of((bits == 16   ? LLVMHalfTypeInContext
                    : bits == 32 ? LLVMFloatTypeInContext
                                 : LLVMDoubleTypeInContext)(context_),
                   lanes);
}

LLVMTypeRef Builder::type_of(isa::Type type, uint32_t lanes) const {
  return integer(type == isa::Type::b1 ? 1 : is_wide(type) ? 64 : 32, lanes);
}

uint32_t Builder::lanes_of(Value value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind ? LLVMGetVectorSize(LLVMTypeOf(value)) : 0;
}

Value Builder::constant(LLVMTypeRef type, uint64_t bits) const {
  if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
    return LLVMConstInt(type, bits & UINT64_MAX >> (64 - LLVMGetIntTypeWidth(type)), false);
  std::vector<Value> lanes(LLVMGetVectorSize(type), constant(LLVMGetElementType(type), bits));
  return LLVMConstVector(lanes.data(), lanes.size());
}

Value Builder::constants(const std::vector<uint32_t>& words) const {
  std::vector<Value> lanes;
  for (const uint32_t word : words) lanes.push_back(constant(integer(32), word));
  return LLVMConstVector(lanes.data(), lanes.size());
}

Value Builder::table(const isa::LaneTable& words) const {
  const Value contents = constants({words.begin(), words.end()});
  for (Value global = LLVMGetFirstGlobal(module_); global; global = LLVMGetNextGlobal(global))
    if (LLVMGetInitializer(global) == contents) return global;
  const Value global = LLVMAddGlobal(module_, LLVMTypeOf(contents), "table");
  LLVMSetInitializer(global, contents);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  return global;
}

Value Builder::opaque(Value constant) {
  const Value global = LLVMAddGlobal(module_, LLVMTypeOf(constant), "opaque");
  LLVMSetInitializer(global, constant);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  return load(LLVMTypeOf(constant), global);
}

Value Builder::resize(Value a, uint32_t bits, bool with_sign) {
  return LLVMBuildIntCast2(builder_, a, integer(bits, lanes_of(a)), with_sign, "");
}

Value Builder::pack(Value low, Value high) {
  const uint32_t lanes = lanes_of(low);
  if (lanes == 0) return binary(LLVMOr, resize(low, 64), binary(LLVMShl, resize(high, 64), 32));
  std::vector<uint32_t> picks;
  for (uint32_t lane = 0; lane < lanes; ++lane) picks.insert(picks.end(), {lane, lanes + lane});
  return cast(LLVMBitCast, shuffle(low, high, picks), integer(64, lanes));
}

Value Builder::intrinsic(std::string_view name, std::vector<Value> args) {
  LLVMTypeRef type = LLVMTypeOf(args[0]);
  const unsigned id = LLVMLookupIntrinsicID(name.data(), name.size());
  const Value callee = LLVMGetIntrinsicDeclaration(module_, id, &type, LLVMIntrinsicIsOverloaded(id) ? 1 : 0);
  return LLVMBuildCall2(builder_, LLVMGlobalGetValueType(callee), callee, args.data(), args.size(), "");
}

Value Builder::splat(Value scalar, uint32_t lanes) {
  const Value empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), lanes));
  return shuffle(LLVMBuildInsertElement(builder_, empty, scalar, u64(0), ""), empty, std::vector<uint32_t>(lanes));
}

Value Builder::shuffle(Value a, Value b, const std::vector<uint32_t>& picks) {
  return LLVMBuildShuffleVector(builder_, a, b, constants(picks), "");
}

Value Builder::extract(Value vector, uint32_t first, uint32_t lanes) {
  if (lanes == 0) return LLVMBuildExtractElement(builder_, vector, u64(first), "");
  std::vector<uint32_t> picks(lanes);
  std::iota(picks.begin(), picks.end(), first);
  return lanes == lanes_of(vector) ? vector : shuffle(vector, vector, picks);
}

Value Builder::concatenate(std::vector<Value> parts) {
  for (; parts.size() > 1; parts.resize(parts.size() / 2)) {
    std::vector<uint32_t> picks(2 * lanes_of(parts[0]));
    std::iota(picks.begin(), picks.end(), 0);
    for (size_t i = 0; i < parts.size() / 2; ++i) parts[i] = shuffle(parts[2 * i], parts[2 * i + 1], picks);
  }
  return parts[0];
}

Value Builder::at(Value address, Value bytes) {
  return LLVMIsNull(bytes) ? address : LLVMBuildGEP2(builder_, integer(8), address, &bytes, 1, "");
}

Value Builder::load(LLVMTypeRef type, Value address, uint32_t alignment) {
  const Value value = LLVMBuildLoad2(builder_, type, address, "");
  LLVMSetAlignment(value, alignment);
  return value;
}

void Builder::store(Value value, Value address, uint32_t alignment) {
  LLVMSetAlignment(LLVMBuildStore(builder_, value, address), alignment);
}

void Builder::store_masked(Value vector, Value address, Value mask) {
  llvm::unwrap(builder_)->CreateMaskedStore(llvm::unwrap(vector), llvm::unwrap(address), llvm::Align(1),
                                            llvm::unwrap(mask));
}

Value Builder::gather(LLVMTypeRef type, Value addresses, Value mask) {
  return wrap(llvm::unwrap(builder_)->CreateMaskedGather(llvm::unwrap(type), llvm::unwrap(addresses), llvm::Align(1),
                                                         llvm::unwrap(mask), llvm::unwrap(LLVMConstNull(type))));
}

void Builder::scatter(Value vector, Value addresses, Value mask) {
  llvm::unwrap(builder_)->CreateMaskedScatter(llvm::unwrap(vector), llvm::unwrap(addresses), llvm::Align(1),
                                              llvm::unwrap(mask));
}

Value Builder::call(Value address, std::vector<Value> args) {
  std::vector<LLVMTypeRef> types;
  for (const Value arg : args) types.push_back(LLVMTypeOf(arg));
  LLVMTypeRef type = LLVMFunctionType(integer(64), types.data(), types.size(), false);
  return LLVMBuildCall2(builder_, type, cast(LLVMIntToPtr, address, pointer()), args.data(), args.size(), "");
}

void Builder::branch_likely(Value condition, Label usual, Label rare) {
  constexpr std::string_view kKind = "prof";
  constexpr std::string_view kName = "branch_weights";
  LLVMMetadataRef weights[] = {LLVMMDStringInContext2(context_, kName.data(), kName.size()),
                               LLVMValueAsMetadata(constant(integer(32), 1000)),
                               LLVMValueAsMetadata(constant(integer(32), 1))};
  LLVMSetMetadata(LLVMBuildCondBr(builder_, condition, usual, rare),
                  LLVMGetMDKindIDInContext(context_, kKind.data(), kKind.size()),
                  LLVMMetadataAsValue(context_, LLVMMDNodeInContext2(context_, weights, std::size(weights))));
}

Value Builder::phi(std::initializer_list<std::pair<Value, Label>> inputs) {
  const Value phi = LLVMBuildPhi(builder_, LLVMTypeOf(inputs.begin()->first), "");
  for (const auto& [value, from] : inputs) add_input(phi, value, from);
  return phi;
}

}  // namespace coxa::jit
