// Modules: device code loaded on one device.
#include "api/call.h"
#include "api/textures.h"
#include "library/library.h"

namespace coxa::api {
namespace {

Result<Ref<Module>> module_of(hipModule_t handle) { return resolve<Module>(handle, "module"); }

Status load(Call call, hipModule_t* handle, const Image& image) {
  const auto library = make_ref<Library>(Library::Origin::module_call, [image] { return image; });
  const Result<Ref<Module>> module = library->module(call.device());
  if (module.ok()) return give(handle, (*module)->handle());
  library->unload();
  return module.status();
}

}  // namespace

Status hipModuleLoad(Call call, hipModule_t* module, const char* path) {
  TRY(require(module, path));
  if (!*path) return invalid("the path is empty");
  return load(call, module, TRY(Image::read_file(path)));
}

Status hipModuleLoadData(Call call, hipModule_t* module, const void* image) {
  TRY(require(module, image));
  return load(call, module, TRY(Image::copy(unwrap_fat_binary(image))));
}

// The options are for CUDA's compiler of PTX. An image here is already machine code.
Status hipModuleLoadDataEx(Call call, hipModule_t* module, const void* image, unsigned int, hipJitOption*, void**) {
  return hipModuleLoadData(call, module, image);
}

Status hipModuleUnload(Call, hipModule_t module) {
  const Ref<Module> loaded = TRY(resolve<Module>(module, "module", module ? hipErrorNotFound : hipErrorInvalidHandle));
  if (loaded->library().origin() != Library::Origin::module_call) {
    return fail(hipErrorIllegalState, "this module belongs to a library, and goes when that is unloaded");
  }
  loaded->library().unload();
  drop_dead_references();
  return {};
}

Status hipModuleGetFunction(Call, hipFunction_t* function, hipModule_t module, const char* name) {
  TRY(require(function, name));
  return give(function, TRY(TRY(module_of(module))->function(name))->handle);
}

Status hipModuleGetFunctionCount(Call, unsigned int* count, hipModule_t module) {
  TRY(require(count));
  return give(count, TRY(module_of(module))->metadata().kernels.size());
}

Status hipModuleEnumerateFunctions(Call, hipFunction_t* functions, unsigned int capacity, hipModule_t module) {
  const Ref<Module> listed = TRY(module_of(module));
  const std::vector<KernelInfo>& kernels = listed->metadata().kernels;
  for (size_t index = 0; index < std::min<size_t>(capacity, kernels.size()); ++index) {
    TRY(require(functions));
    functions[index] = TRY(listed->function(kernels[index].name))->handle;
  }
  return {};
}

Status hipModuleGetGlobal(Call, hipDeviceptr_t* address, size_t* bytes, hipModule_t module, const char* name) {
  TRY(check_variable_query(address, bytes, name));
  return give_variable(address, bytes, TRY(TRY(module_of(module))->variable(name)));
}

}  // namespace coxa::api
