// Has LLVM generate code for this CPU, and links it with ORC. The graph's passes have done the optimising, so LLVM runs
// none of its own before code generation.
#include <llvm-c/Analysis.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/OptBisect.h>

#include <cstring>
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

// Two of LLVM's passes keep constants in registers from end to end of a function, for which its register allocator
// takes time that grows with the square of the length.
class LongFunctionGate final : public llvm::OptPassGate {
 public:
  static constexpr unsigned kLeastBlocks = 2000;

  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef name, llvm::StringRef) const override {
    return !name.ends_with("machinelicm") && name != "machine-cse";
  }
};

// Objects in the process's memory. Two units with the same code share one, since they differ only in parameters.
class Linker {
 public:
  Linker() { check(LLVMOrcCreateLLJIT(&jit_, nullptr)); }

  Generated find(const std::string& symbol) {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(symbol);
    return found == objects_.end() ? Generated() : use(found);
  }

  // Another thread may have linked it first.
  Generated link(const std::string& symbol, std::string_view object, std::string_view attachment) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = objects_.find(symbol); found != objects_.end()) return use(found);
    Tracker tracker(LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit_)));
    check(LLVMOrcLLJITAddObjectFileWithRT(jit_, tracker.get(),
                                          LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "")));
    LLVMOrcExecutorAddress address = 0;
    check(LLVMOrcLLJITLookup(jit_, &address, symbol.c_str()));
    return use(
        objects_.emplace(symbol, Object{std::move(tracker), reinterpret_cast<Entry>(address), std::string(attachment)})
            .first);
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
    std::string attachment;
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

  // Needs the lock.
  Generated use(Objects::iterator object) { return {std::make_shared<Use>(*this, object), object->second.attachment}; }

  LLVMOrcLLJITRef jit_ = nullptr;
  std::mutex mutex_;
  Objects objects_;
};

// A cache entry is an object, its attachment, and the size of the first.
class Generator final : public Backend {
 public:
  explicit Generator(uint32_t vector_lanes)
      : features_(take(LLVMGetHostCPUFeatures()) +
                  (vector_lanes == 16 ? ",-prefer-no-gather,-prefer-no-scatter" : ",-avx512f")) {}

  Generated find(const std::string& description) override {
    const std::string key = key_of(description);
    if (Generated linked = linker_.find(key); linked.code) return linked;
    const std::optional<std::string> entry = cache_.find(key);
    if (!entry) return {};
    const std::string_view both(entry->data(), entry->size() - sizeof(size_t));
    size_t object_bytes = 0;
    std::memcpy(&object_bytes, both.end(), sizeof object_bytes);
    return linker_.link(key, both.substr(0, object_bytes), both.substr(object_bytes));
  }

  Generated generate(const std::string& description, const Plan& plan, const std::string& attachment) override {
    const std::string key = key_of(description);
    const Machine machine = make_machine();
    LongFunctionGate gate;
    const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context.get());
    LLVMSetTarget(module, LLVM_HOST_TRIPLE);
    LLVMSetModuleDataLayout(
        module, Owned<LLVMTargetDataRef, LLVMDisposeTargetData>(LLVMCreateTargetDataLayout(machine.get())).get());
    LLVMValueRef function = emit(plan, module);
    LLVMSetValueName2(function, key.data(), key.size());
    add_attributes(function, plan.vector_lanes);
    if (LLVMCountBasicBlocks(function) >= LongFunctionGate::kLeastBlocks)
      llvm::unwrap(context.get())->setOptPassGate(gate);
    const std::string object = make_object(machine, module);
    const size_t object_bytes = object.size();
    cache_.insert(key,
                  object + attachment + std::string(reinterpret_cast<const char*>(&object_bytes), sizeof object_bytes));
    return linker_.link(key, object, attachment);
  }

 private:
  using Machine = Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;

  std::string key_of(const std::string& description) const { return digest({cpu_, features_, description}); }

  Machine make_machine() const {
    LLVMTargetRef target = nullptr;
    if (char* message = nullptr; LLVMGetTargetFromTriple(LLVM_HOST_TRIPLE, &target, &message))
      throw std::runtime_error(take(message));
    return Machine(LLVMCreateTargetMachine(target, LLVM_HOST_TRIPLE, cpu_.c_str(), features_.c_str(),
                                           LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall));
  }

  static void add_attributes(LLVMValueRef function, uint32_t vector_lanes) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    const auto add = [&](LLVMAttributeIndex place, std::string_view name) {
      LLVMAddAttributeAtIndex(
          function, place,
          LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName(name.data(), name.size()), 0));
    };
    add(LLVMAttributeFunctionIndex, "nounwind");
    LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", std::to_string(32 * vector_lanes).c_str());
  }

  static std::string make_object(const Machine& machine, LLVMModuleRef module) {
    char* message = nullptr;
    const bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
    if (const std::string problem = take(message); broken) throw std::logic_error(problem);
    LLVMMemoryBufferRef object = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module, LLVMObjectFile, &message, &object))
      throw std::runtime_error(take(message));
    return std::string(bytes_of(OwnedBuffer(object)));
  }

  const std::string cpu_ = take(LLVMGetHostCPUName());
  const std::string features_;
  const DiskCache cache_ = DiskCache::of_user();
  Linker linker_;
};

}  // namespace
}  // namespace coxa::jit

// Kernels may run, and be compiled, until the process is gone. So the generator is never destroyed, and the linker
// sends LLVM's requests to destroy its own objects at exit to the second function.
extern "C" [[gnu::visibility("default")]] coxa::jit::Backend* coxa_jit_backend(uint32_t vector_lanes) {
  static auto* const generator = [=] {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    return new coxa::jit::Generator(vector_lanes);
  }();
  return generator;
}

extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }  // NOLINT(bugprone-reserved-identifier)
