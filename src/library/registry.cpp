#include "library/registry.h"

#include <algorithm>

namespace coxa {

Registry::Unit* Registry::add_unit(const void* bundle) {
  auto unit =
      std::make_unique<Unit>(make_ref<Library>(Library::Origin::linked, [bundle] { return Image::borrow(bundle); }));
  std::vector<Ref<ManagedVariable>> departed;
  const std::scoped_lock lock(mutex_);
  departed.swap(departing_);
  const Unit* key = unit.get();
  return units_.emplace(key, std::move(unit)).first->second.get();
}

void Registry::remove_unit(Unit* unit) {
  std::unique_lock lock(mutex_);
  const auto removed = units_.extract(unit);
  if (!removed) return;
  for (const void* address : unit->symbols) {
    const auto [first, last] = symbols_.equal_range(address);
    symbols_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second.unit == unit; }));
  }
  departing_.insert(departing_.end(), unit->managed.begin(), unit->managed.end());
  lock.unlock();
  unit->library->unload();
}

void Registry::add(Unit& unit, const void* address, const char* name, bool is_kernel) {
  const std::scoped_lock lock(mutex_);
  // Going in behind its equals keeps the first registration in charge.
  symbols_.emplace_hint(symbols_.find(address), address, Symbol{&unit, name, is_kernel});
  unit.symbols.push_back(address);
}

void Registry::add_kernel(Unit& unit, const void* stub, const char* name) { add(unit, stub, name, true); }
void Registry::add_variable(Unit& unit, const void* shadow, const char* name) { add(unit, shadow, name, false); }

Status Registry::add_managed(Unit& unit, void** pointer, const char* name, Bytes initial_value) {
  const Ref<ManagedVariable> variable = TRY(ManagedVariable::create(initial_value.size(), {.bytes = initial_value}));
  *pointer = variable->address();
  unit.managed.push_back(variable);
  unit.library->add_managed(name, variable);
  add_variable(unit, pointer, name);
  add_variable(unit, variable->address(), name);
  return publishing_ ? variable->publish() : Status();
}

Status Registry::publish_managed() {
  publishing_ = true;
  for (const Ref<Library>& library : libraries()) TRY(library->publish_managed());
  return {};
}

Status LibraryState::wind_down() {
  for (const Ref<Library>& library : Registry::get().libraries()) library->reset(device);
  for (const Ref<Library>& library : Handles<Library>::all()) library->reset(device);
  return {};
}

std::vector<Ref<Library>> Registry::libraries() const {
  const std::shared_lock lock(mutex_);
  std::vector<Ref<Library>> all;
  for (const auto& [key, unit] : units_) all.push_back(unit->library);
  return all;
}

std::pair<Ref<Library>, const char*> Registry::find(const void* address, bool is_kernel) const {
  const std::shared_lock lock(mutex_);
  const auto found = symbols_.find(address);
  if (found == symbols_.end() || found->second.is_kernel != is_kernel) return {};
  return {found->second.unit->library, found->second.name};
}

Result<Ref<Function>> Registry::function(const void* stub, const Device& device) const {
  const auto [library, name] = find(stub, true);
  if (!library) return fail(hipErrorInvalidDeviceFunction, "{} is not the address of a kernel", stub);
  const Result<Ref<Module>> module = library->module(device);
  if (!module.ok()) {
    return fail(module.status().code(), "kernel {} cannot be loaded: {}", demangle(name), module.status().message())
        .loud();
  }
  Result<Ref<Function>> function = (*module)->function(name);
  if (function.status().code() != hipErrorNotFound) return function;
  return fail(hipErrorInvalidDeviceFunction, "kernel {} was not compiled for {}", demangle(name), device.target).loud();
}

Result<Variable> Registry::variable(const void* shadow, const Device& device) const {
  const auto [library, name] = find(shadow, false);
  if (!library) return fail(hipErrorInvalidSymbol, "{} is not the address of a device variable", shadow);
  Result<Variable> variable = TRY(library->module(device))->variable(name);
  if (variable.ok()) return variable;
  return fail(hipErrorInvalidSymbol, "variable {} is not in the device's code", demangle(name));
}

}  // namespace coxa
