// A texture reference: a variable on the device that is given a texture object, and its twin on the host.
#pragma once

#include <map>
#include <mutex>

#include "api/textures.h"

namespace coxa::api {

// The runtime's record of one. The program may change the twin's fields itself, and those count from the next binding.
class Reference : public RefCounted {
 public:
  // A texture<> variable of the program's, or what `of_module` gave.
  static Result<Ref<Reference>> find(Call call, const textureReference* twin,
                                     hipError_t otherwise = hipErrorInvalidValue);
  static Result<Ref<Reference>> of_module(const Module& module, const char* name);

  // Each is for the current device, or the module's. A binding that fails leaves the one before.
  Status bind(Call call, const hipResourceDesc& resource, hipResourceViewFormat format = hipResViewFormatNone,
              size_t offset = 0);
  Status unbind(Call call);
  Result<hipResourceDesc> resource(Call call);
  size_t offset(Call call);
  // Binds the same memory with the twin's settings, if they now make sense together.
  void refresh(Call call, bool with_format = false);
  // The format that the driver API's calls have set, or else the one of the variable's type.
  Result<hipChannelFormatDesc> format() const;

  bool is_dead() const { return module_ && !Handles<Module>::find(module_); }
  void drop();

  textureReference& twin() const { return *twin_; }
  std::array<float, 4> border = {};

 private:
  struct Binding {
    Ref<Texture> texture;
    size_t offset = 0;  // from the texture's start to the pointer that the program gave
  };

  const Device& device(Call call) const { return module_ ? *module_device_ : call.device(); }
  Binding binding(Call call);
  Status publish(Call call, const Binding& binding);

  textureReference own_ = {};  // the twin of a module's variable
  textureReference* twin_ = &own_;
  hipModule_t module_ = nullptr;
  const Device* module_device_ = nullptr;
  void* module_variable_ = nullptr;

  std::mutex mutex_;
  std::map<const Device*, Binding> bindings_;
};

}  // namespace coxa::api
