#include "library/library.h"

namespace coxa {

Library::Library(Origin origin, Source source) : origin_(origin), source_(std::move(source)) {}
Library::~Library() = default;

Result<Ref<Module>> Library::module(const Device& device) {
  const std::scoped_lock lock(mutex_);
  if (const auto loaded = modules_.find(device.index); loaded != modules_.end()) return loaded->second;
  if (!source_) return fail(hipErrorInvalidResourceHandle, "the library was unloaded");
  CodeObject code = TRY(TRY(source_()).code_for(device.target));
  TRY(make_managed(code));
  const Ref<Module> module = TRY(Module::load(device, std::move(code), managed_, *this));
  return modules_[device.index] = module;
}

Status Library::make_managed(const CodeObject& code) {
  for (const VariableInfo& variable : code.variables) {
    if (!variable.managed) continue;
    if (!managed_.contains(variable.name)) {
      Ref<ManagedVariable> made =
          TRY(ManagedVariable::create(variable.size, {variable.initial_value, code.file.owner}));
      managed_.emplace(variable.name, std::move(made));
    }
    TRY(managed_[variable.name]->publish());
  }
  return {};
}

Result<Ref<Kernel>> Library::kernel(std::string_view name, const Device& device) {
  TRY(TRY(module(device))->function(name));
  const std::scoped_lock lock(mutex_);
  if (const auto made = kernels_.find(name); made != kernels_.end()) return made->second;
  if (!source_) return fail(hipErrorInvalidResourceHandle, "the library was unloaded");
  const auto kernel = make_ref<Kernel>(*this, name);
  kernel->handle = Handles<Kernel>::insert(kernel);
  return kernels_[kernel->name] = kernel;
}

void Library::add_managed(const std::string& name, Ref<ManagedVariable> variable) {
  const std::scoped_lock lock(mutex_);
  managed_.emplace(name, std::move(variable));
}

Status Library::publish_managed() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, variable] : managed_) TRY(variable->publish());
  return {};
}

void Library::reset(const Device& device) {
  const std::scoped_lock lock(mutex_);
  if (const auto loaded = modules_.extract(device.index)) loaded.mapped()->unload();
  if (!modules_.empty()) return;  // another device still uses the managed variables
  for (const auto& [name, variable] : managed_) variable->restore_initial_value();
}

void Library::unload() {
  const std::scoped_lock lock(mutex_);
  Handles<Library>::erase(handle);
  for (const auto& [name, kernel] : kernels_) Handles<Kernel>::erase(kernel->handle);
  for (const auto& [index, module] : modules_) module->unload();
  for (const auto& [name, variable] : managed_) variable->retract();
  source_ = nullptr;
  kernels_.clear();
  modules_.clear();
  managed_.clear();
}

}  // namespace coxa
