#include "library/module.h"

#include <algorithm>

#include "hsa/buffer.h"
#include "hsa/fault.h"
#include "library/library.h"
#include "memory/host_memory.h"
#include "memory/observer.h"

namespace coxa {
namespace {

// The addresses and sizes of the device variables. Those that overlap, as aliases do, make one range.
std::vector<std::pair<uint64_t, uint64_t>> disjoint_ranges(const std::map<std::string_view, Variable>& variables) {
  std::multimap<uint64_t, uint64_t> sorted;
  for (const auto& [name, variable] : variables) {
    if (!variable.managed && variable.size != 0) sorted.emplace(address_of(variable.address), variable.size);
  }
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  for (const auto [address, size] : sorted) {
    if (ranges.empty() || address >= ranges.back().first + ranges.back().second) ranges.emplace_back(address, 0);
    ranges.back().second = std::max(ranges.back().second, address + size - ranges.back().first);
  }
  return ranges;
}

}  // namespace

Result<Ref<Module>> Module::load(const Device& device, CodeObject code, ManagedVariables managed, Library& library) {
  hsa::Executable executable = TRY(hsa::Executable::load(device, code.file.bytes));
  Ref module(new Module(device, std::move(code), std::move(executable), std::move(managed), library));
  for (const VariableInfo& variable : module->code_.variables) TRY(module->bind(variable));
  for (const auto& [address, size] : disjoint_ranges(module->variables_)) {
    if (Ref<Allocation> adopted = adopt_variable(device, address, size, module))
      module->allocations_.push_back(adopted);
  }
  module->handle_ = Handles<Module>::insert(module);
  if (const Status constructed = module->run_kernels(KernelInfo::Role::constructor); !constructed.ok()) {
    module->withdraw();
    return constructed;
  }
  return module;
}

Module::Module(const Device& device, CodeObject code, hsa::Executable executable, ManagedVariables managed,
               Library& library)
    : device_(device),
      code_(std::move(code)),
      executable_(std::move(executable)),
      managed_(std::move(managed)),
      library_(&library) {
  for (const KernelInfo& kernel : code_.metadata.kernels) kernels_.emplace(kernel.name, &kernel);
  if (memory_observer) memory_observer->loaded(executable_.base(), code_.file.bytes);
}

Module::~Module() {
  if (memory_observer && hsa::health().ok()) memory_observer->unloaded(executable_.base());
}

Status Module::bind(const VariableInfo& variable) {
  const uint64_t symbol = TRY(executable_.address_of(variable.name));
  if (variable.managed) {
    void* const value = managed_.at(variable.name)->address();
    variables_[variable.name] = {value, variable.size, true};
    return hsa::copy_now(pointer_to(symbol), &value, sizeof(value));
  }
  variables_[variable.name] = {pointer_to(symbol), variable.size};
  return {};
}

Status Module::run_kernels(KernelInfo::Role role) {
  for (const KernelInfo& kernel : code_.metadata.kernels) {
    if (kernel.role == role) TRY(run_kernel(TRY(function(kernel.name))));
  }
  return {};
}

void Module::search_code() const {
  std::call_once(searched_, [this] {
    uses_global_wave_sync_ = device_.global_wave_sync && code_.may_use_global_wave_sync(device_.major);
    uses_hostcall_ = code_.may_interrupt_host(device_.major);
  });
}

bool Module::uses_hostcall() const {
  search_code();
  return uses_hostcall_;
}

bool Module::uses_global_wave_sync() const {
  search_code();
  return uses_global_wave_sync_;
}

void Module::unload() {
  (void)run_kernels(KernelInfo::Role::destructor);  // a fault reaches the program by itself
  withdraw();
}

void Module::withdraw() {
  const std::scoped_lock lock(mutex_);
  Handles<Module>::erase(handle_);
  for (const auto& [name, function] : functions_) Handles<Function>::erase(function->handle);
  for (const Ref<Allocation>& allocation : allocations_) forget(*allocation);
  kernels_.clear();
  functions_.clear();
  allocations_.clear();
}

Result<Ref<Function>> Module::function(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  if (const auto made = functions_.find(name); made != functions_.end()) return made->second;
  const auto found = kernels_.find(name);
  if (found == kernels_.end()) return fail(hipErrorNotFound, "the module has no kernel {}", in_quotes(name));
  const KernelInfo& kernel = *found->second;
  if (kernel.shared_bytes > device_.shared_memory_bytes) {
    return fail(hipErrorInvalidImage, "kernel {} needs more shared memory than the device has", in_quotes(name));
  }
  const auto function = make_ref<Function>(*this, kernel, TRY(executable_.address_of(kernel.descriptor_symbol)));
  function->handle = Handles<Function>::insert(function);
  return functions_[kernel.name] = function;
}

Result<Variable> Module::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  if (found == variables_.end()) return fail(hipErrorNotFound, "the module has no variable {}", in_quotes(name));
  return found->second;
}

}  // namespace coxa
