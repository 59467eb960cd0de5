// A code object loaded on one device, and its functions and variables.
#pragma once

#include <hip/hip_runtime_api.h>

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "base/handles.h"
#include "hsa/executable.h"
#include "library/code_object.h"
#include "library/managed_variable.h"

namespace coxa {

class Function;
class Library;

struct Variable {
  void* address = nullptr;
  size_t size = 0;
  bool managed = false;
};

// Its library unloads it, which kills its handles. The code stays until the last work that uses it has retired.
class Module : public RefCounted {
 public:
  using Handle = hipModule_t;
  static constexpr HandleKind kKind = HandleKind::module;
  using ManagedVariables = std::map<std::string, Ref<ManagedVariable>, std::less<>>;

  // Launching belongs to a higher layer, which sets this before any module loads.
  static inline Status (*run_kernel)(const Ref<Function>& function) = nullptr;

  // `managed` holds a published value for each of the code's managed variables.
  static Result<Ref<Module>> load(const Device& device, CodeObject code, ManagedVariables managed, Library& library);
  ~Module() override;
  void unload();

  Handle handle() const { return handle_; }
  const Device& device() const { return device_; }
  const Metadata& metadata() const { return code_.metadata; }
  Library& library() const { return *library_; }
  // Whether any of its code may use that unit.
  bool uses_global_wave_sync() const;
  // The metadata cannot tell: a kernel asks for the buffer if it is not optimised, or calls through a pointer.
  bool uses_hostcall() const;

  // One name always gives one function. Both fail with hipErrorNotFound.
  Result<Ref<Function>> function(std::string_view name);
  Result<Variable> variable(std::string_view name) const;

 private:
  Module(const Device& device, CodeObject code, hsa::Executable executable, ManagedVariables managed, Library& library);
  Status bind(const VariableInfo& variable);
  Status run_kernels(KernelInfo::Role role);
  void withdraw();

  const Device& device_;
  const CodeObject code_;
  const hsa::Executable executable_;
  const ManagedVariables managed_;
  const Ref<Library> library_;
  Handle handle_ = nullptr;
  std::map<std::string_view, const KernelInfo*> kernels_;
  std::map<std::string_view, Variable> variables_;

  void search_code() const;
  mutable std::once_flag searched_;
  mutable bool uses_global_wave_sync_ = false, uses_hostcall_ = false;

  std::mutex mutex_;  // guards the rest, whose members refer back to this module until unload()
  std::map<std::string_view, Ref<Function>> functions_;
  std::vector<Ref<Allocation>> allocations_;
};

// A kernel on one device.
class Function : public RefCounted {
 public:
  using Handle = hipFunction_t;
  static constexpr HandleKind kKind = HandleKind::function;

  // A setting made through a kernel handle, which one made through the function overrides.
  struct Setting {
    static constexpr int kUnset = INT32_MIN;
    std::atomic<int> of_kernel = 0;
    std::atomic<int> of_function = kUnset;

    int value() const {
      const int overriding = of_function.load(std::memory_order_relaxed);
      return overriding == kUnset ? of_kernel.load(std::memory_order_relaxed) : overriding;
    }
  };

  Function(Module& module, const KernelInfo& info, uint64_t descriptor)
      : module(&module), device(module.device()), info(info), descriptor(descriptor) {
    setting(hipFuncAttributeMaxDynamicSharedMemorySize).of_kernel = dynamic_shared_capacity();
    setting(hipFuncAttributePreferredSharedMemoryCarveout).of_kernel = -1;
  }

  static bool is_setting(int attribute) { return attribute >= kFirstSetting && attribute < hipFuncAttributeMax; }
  Setting& setting(int attribute) { return settings_[attribute - kFirstSetting]; }

  // What is left of the device's shared memory after the kernel's own.
  int dynamic_shared_capacity() const { return static_cast<int>(device.shared_memory_bytes - info.shared_bytes); }

  const Ref<Module> module;
  const Device& device;
  const KernelInfo& info;
  const uint64_t descriptor;
  Handle handle = nullptr;

 private:
  static constexpr int kFirstSetting = hipFuncAttributeMaxDynamicSharedMemorySize;
  std::array<Setting, hipFuncAttributeMax - kFirstSetting> settings_;
};

}  // namespace coxa
