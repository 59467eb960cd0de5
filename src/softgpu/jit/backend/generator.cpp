// Has LLVM generate code for this CPU, and links it with ORC. The graph's passes have done the optimising, so LLVM runs
// none of its own before code generation.
#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Config/llvm-config.h>

#include <map>
#include <mutex>
#include <stdexcept>

#include "softgpu/jit/backend.h"
#include "softgpu/jit/backend/disk_cache.h"
#include "softgpu/jit/backend/emitter.h"

namespace coxa::jit {
namespace {

template <auto kDispose>
struct Disposer {
  void operator()(auto* object) const { kDispose(object); }
};
template <class Reference, auto kDispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Reference>, Disposer<kDispose>>;
using OwnedBuffer = Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer>;

std::string take(char* message) { return Owned<char*, LLVMDisposeMessage>(message).get(); }
std::string_view bytes_of(const OwnedBuffer& buffer) {
  return {LLVMGetBufferStart(buffer.get()), LLVMGetBufferSize(buffer.get())};
}

void check(LLVMErrorRef error) {
  if (error) throw std::runtime_error(Owned<char*, LLVMDisposeErrorMessage>(LLVMGetErrorMessage(error)).get());
}

// Objects in the process's memory. Two units with the same code share one, since they differ only in parameters.
class Linker {
 public:
  Linker() { check(LLVMOrcCreateLLJIT(&jit_, nullptr)); }

  std::shared_ptr<const NativeCode> find(const std::string& symbol) {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(symbol);
    return found == objects_.end() ? nullptr : std::make_shared<Use>(*this, found);
  }

  std::shared_ptr<const NativeCode> link(const std::string& symbol, std::string_view object) {
    const std::scoped_lock lock(mutex_);
    Tracker tracker(LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit_)));
    check(LLVMOrcLLJITAddObjectFileWithRT(jit_, tracker.get(),
                                          LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "")));
    LLVMOrcExecutorAddress address = 0;
    check(LLVMOrcLLJITLookup(jit_, &address, symbol.c_str()));
    return std::make_shared<Use>(
        *this, objects_.emplace(symbol, Object{std::move(tracker), reinterpret_cast<Entry>(address)}).first);
  }

 private:
  static void unload(LLVMOrcResourceTrackerRef tracker) {
    LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker));
    LLVMOrcReleaseResourceTracker(tracker);
  }
  using Tracker = Owned<LLVMOrcResourceTrackerRef, unload>;

  struct Object {
    Tracker tracker;
    Entry entry;
    size_t uses = 0;
  };
  using Objects = std::map<std::string, Object>;

  class Use final : public NativeCode {
   public:
    // Needs the lock.
    Use(Linker& linker, Objects::iterator object) : linker_(linker), object_(object) {
      entry = object->second.entry;
      ++object->second.uses;
    }
    ~Use() override {
      const std::scoped_lock lock(linker_.mutex_);
      if (--object_->second.uses == 0) linker_.objects_.erase(object_);
    }

   private:
    Linker& linker_;
    Objects::iterator object_;
  };

  LLVMOrcLLJITRef jit_ = nullptr;
  std::mutex mutex_;
  Objects objects_;
};

class Generator {
 public:
  Generator() : machine_(make_machine()) {}

  // The key is a digest of all that LLVM is given, so it follows from the kernel's code and needs no rule for when an
  // entry is stale.
  void generate(const Plan& plan, Generated& result) {
    const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context.get());
    LLVMSetTarget(module, triple_.c_str());
    LLVMSetModuleDataLayout(
        module, Owned<LLVMTargetDataRef, LLVMDisposeTargetData>(LLVMCreateTargetDataLayout(machine_)).get());
    LLVMValueRef function = emit(plan, module, vector_lanes_);
    add_attributes(function);
    const OwnedBuffer bitcode(LLVMWriteBitcodeToMemoryBuffer(module));
    const std::string key = digest({COXA_VERSION, LLVM_VERSION_STRING, cpu_, features_, bytes_of(bitcode)});

    result.was_cached = true;
    result.code = linker_.find(key);
    if (result.code) return;
    std::optional<std::string> object = cache_.find(key);
    if (!object) {
      result.was_cached = false;
      LLVMSetValueName2(function, key.data(), key.size());
      object = make_object(module);
      cache_.insert(key, *object);
    }
    result.code = linker_.link(key, *object);
  }

 private:
  LLVMTargetMachineRef make_machine() const {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMTargetRef target = nullptr;
    if (char* message = nullptr; LLVMGetTargetFromTriple(triple_.c_str(), &target, &message))
      throw std::runtime_error(take(message));
    return LLVMCreateTargetMachine(target, triple_.c_str(), cpu_.c_str(), features_.c_str(), LLVMCodeGenLevelDefault,
                                   LLVMRelocPIC, LLVMCodeModelSmall);
  }

  void add_attributes(LLVMValueRef function) const {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    const auto add = [&](LLVMAttributeIndex place, std::string_view name) {
      LLVMAddAttributeAtIndex(
          function, place,
          LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName(name.data(), name.size()), 0));
    };
    add(LLVMAttributeFunctionIndex, "nounwind");
    for (const LLVMAttributeIndex frame_or_context : {2, 3}) add(frame_or_context, "noalias");
    LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", std::to_string(32 * vector_lanes_).c_str());
  }

  std::string make_object(LLVMModuleRef module) const {
    char* message = nullptr;
    const bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
    if (const std::string problem = take(message); broken) throw std::logic_error(problem);
    LLVMMemoryBufferRef object = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine_, module, LLVMObjectFile, &message, &object))
      throw std::runtime_error(take(message));
    return std::string(bytes_of(OwnedBuffer(object)));
  }

  const std::string triple_ = LLVM_HOST_TRIPLE;
  const std::string cpu_ = take(LLVMGetHostCPUName());
  const std::string features_ = take(LLVMGetHostCPUFeatures());
  const uint32_t vector_lanes_ = features_.find("+avx512vl") != std::string::npos ? 16 : 8;
  LLVMTargetMachineRef machine_;
  const DiskCache cache_ = DiskCache::of_user();
  Linker linker_;
};

}  // namespace
}  // namespace coxa::jit

// The generator is never destroyed, since kernels may run until the process is gone.
extern "C" [[gnu::visibility("default")]] void coxa_jit_generate(const coxa::jit::Plan& plan,
                                                                 coxa::jit::Generated& result) {
  static auto* const generator = new coxa::jit::Generator;
  generator->generate(plan, result);
}
