// The device code that is linked into the program, as the compiler's hooks announce it, and the host addresses that
// stand for its kernels and variables. Registering loads nothing and never starts ROCR.
#pragma once

#include <shared_mutex>
#include <unordered_map>

#include "library/library.h"

namespace coxa {

class Registry {
 public:
  // One fat binary.
  struct Unit {
    Ref<Library> library;
    std::vector<const void*> symbols;
    std::vector<Ref<ManagedVariable>> managed;
  };

  static Registry& get() { return immortal<Registry>(); }

  Unit* add_unit(const void* bundle);
  void remove_unit(Unit* unit);
  // `name` is not copied: it lives as long as the unit.
  void add_kernel(Unit& unit, const void* stub, const char* name);
  void add_variable(Unit& unit, const void* shadow, const char* name);
  // Makes the variable's pages, and stores their address in `*pointer`.
  Status add_managed(Unit& unit, void** pointer, const char* name, Bytes initial_value);

  // Call once ROCR has started. From then on, managed variables are published as they are added.
  Status publish_managed();
  std::vector<Ref<Library>> libraries() const;

  Result<Ref<Function>> function(const void* stub, const Device& device) const;
  Result<Variable> variable(const void* shadow, const Device& device) const;

 private:
  struct Symbol {
    const Unit* unit;
    const char* name;
    bool is_kernel;
  };

  void add(Unit& unit, const void* address, const char* name, bool is_kernel);
  std::pair<Ref<Library>, const char*> find(const void* address, bool is_kernel) const;

  mutable std::shared_mutex mutex_;
  std::unordered_map<const Unit*, std::unique_ptr<Unit>> units_;
  // Several units may register one address, as with a template's kernel. Any of them serves.
  std::unordered_multimap<const void*, Symbol> symbols_;
  // A library's static destructors run after its units are removed, and may use these pages. Its dlclose has
  // finished by the time that another unit is added.
  std::vector<Ref<ManagedVariable>> departing_;
  std::atomic<bool> publishing_ = false;
};

// A device's modules are kept by their libraries, which load them.
struct LibraryState final : DeviceState {
  static constexpr Layer kLayer = Layer::library;
  explicit LibraryState(const Device& device) : DeviceState(device) {}

  // Unloads them, which runs their destructors.
  Status wind_down() override;
};

}  // namespace coxa
