// An image that loads on each device when first used there, and its kernels.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "library/image.h"
#include "library/module.h"

namespace coxa {

class Kernel;

// Its modules and kernels refer back to it until unload().
class Library : public RefCounted {
 public:
  using Handle = hipLibrary_t;
  static constexpr HandleKind kKind = HandleKind::library;

  // How the program asked for it, which says who may unload it.
  enum class Origin { library_call, module_call, linked };
  // Gives the image, or the reason why it is bad, whenever a device needs it.
  using Source = std::function<Result<Image>()>;

  Library(Origin origin, Source source);
  ~Library() override;

  Origin origin() const { return origin_; }
  Result<Ref<Module>> module(const Device& device);
  // One name always gives one kernel. `device` serves only to check the name.
  Result<Ref<Kernel>> kernel(std::string_view name, const Device& device);

  // Supplies the value of a managed variable. Any that is not supplied is made at the first load.
  void add_managed(const std::string& name, Ref<ManagedVariable> variable);
  Status publish_managed();

  // Gives all variables their initial values again, as the device sees them.
  void reset(const Device& device);
  void unload();

  Handle handle = nullptr;

 private:
  Status make_managed(const CodeObject& code);

  const Origin origin_;
  std::mutex mutex_;
  Source source_;  // empty once unloaded
  std::map<int, Ref<Module>> modules_;
  std::map<std::string, Ref<Kernel>, std::less<>> kernels_;
  Module::ManagedVariables managed_;
};

// A kernel of a library, on whichever device.
class Kernel : public RefCounted {
 public:
  using Handle = hipKernel_t;
  static constexpr HandleKind kKind = HandleKind::kernel;

  Kernel(Library& library, std::string_view name) : library(&library), name(name) {}
  Result<Ref<Function>> function(const Device& device) const { return TRY(library->module(device))->function(name); }

  const Ref<Library> library;
  const std::string name;
  Handle handle = nullptr;
};

}  // namespace coxa
