// Libraries and their kernels: device code that belongs to no one device.
#include "library/library.h"

#include "api/call.h"

namespace coxa::api {
namespace {

Result<Ref<Library>> library_of(hipLibrary_t handle, hipError_t if_null = hipErrorInvalidHandle) {
  return resolve<Library>(handle, "library", handle ? hipErrorInvalidHandle : if_null);
}

Result<Ref<Kernel>> kernel_of(hipKernel_t handle) {
  return resolve<Kernel>(handle, "kernel", handle ? hipErrorInvalidHandle : hipErrorInvalidValue);
}

// A bad image is kept as its failure, which the first query reports.
Status load(hipLibrary_t* handle, const Result<Image>& image, unsigned jit_options) {
  if (jit_options != 0) return invalid("an image is already machine code, and takes no JIT options");
  const auto library = make_ref<Library>(Library::Origin::library_call, [image] { return image; });
  *handle = library->handle = Handles<Library>::insert(library);
  return {};
}

Result<Variable> find_variable(Call call, void** address, size_t* bytes, hipLibrary_t library, const char* name) {
  TRY(check_variable_query(address, bytes, name));
  return TRY(TRY(library_of(library))->module(call.device()))->variable(name);
}

}  // namespace

Status hipLibraryLoadData(Call, hipLibrary_t* library, const void* image, hipJitOption*, void**,
                          unsigned int jitOptionCount, hipLibraryOption*, void**, unsigned int) {
  TRY(require(library, image));
  return load(library, Image::copy(unwrap_fat_binary(image)), jitOptionCount);
}

Status hipLibraryLoadFromFile(Call, hipLibrary_t* library, const char* path, hipJitOption*, void**,
                              unsigned int jitOptionCount, hipLibraryOption*, void**, unsigned int) {
  TRY(require(library, path));
  const Result<Image> image = Image::read_file(path);
  if (image.status().code() == hipErrorFileNotFound) return invalid("{}", image.status().message());
  return load(library, image, jitOptionCount);
}

Status hipLibraryUnload(Call, hipLibrary_t library) {
  TRY(library_of(library))->unload();
  return {};
}

Status hipLibraryGetKernel(Call call, hipKernel_t* kernel, hipLibrary_t library, const char* name) {
  TRY(require(kernel, name));
  return give(kernel, TRY(TRY(library_of(library, hipErrorInvalidValue))->kernel(name, call.device()))->handle);
}

Status hipLibraryGetKernelCount(Call call, unsigned int* count, hipLibrary_t library) {
  TRY(require(count));
  return give(count,
              TRY(TRY(library_of(library, hipErrorInvalidValue))->module(call.device()))->metadata().kernels.size());
}

Status hipLibraryEnumerateKernels(Call call, hipKernel_t* kernels, unsigned int capacity, hipLibrary_t library) {
  const Ref<Library> listed = TRY(library_of(library, hipErrorInvalidValue));
  if (capacity == 0) return {};
  TRY(require(kernels));
  const Ref<Module> module = TRY(listed->module(call.device()));
  const std::vector<KernelInfo>& all = module->metadata().kernels;
  for (size_t index = 0; index < std::min<size_t>(capacity, all.size()); ++index) {
    kernels[index] = TRY(listed->kernel(all[index].name, call.device()))->handle;
  }
  return {};
}

Status hipLibraryGetModule(Call call, hipModule_t* module, hipLibrary_t library) {
  TRY(require(module));
  return give(module, TRY(TRY(library_of(library))->module(call.device()))->handle());
}

Status hipLibraryGetGlobal(Call call, void** address, size_t* bytes, hipLibrary_t library, const char* name) {
  return give_variable(address, bytes, TRY(find_variable(call, address, bytes, library, name)));
}

Status hipLibraryGetManaged(Call call, void** address, size_t* bytes, hipLibrary_t library, const char* name) {
  const Variable variable = TRY(find_variable(call, address, bytes, library, name));
  if (!variable.managed) return fail(hipErrorNotFound, "variable {} is not managed", in_quotes(name));
  return give_variable(address, bytes, variable);
}

Status hipLibraryGetUnifiedFunction(Call, void** function, hipLibrary_t library, const char* name) {
  TRY(check_variable_query(function, nullptr, name));
  TRY(library_of(library));
  return fail(hipErrorNotFound, "no function has one address on all devices");
}

Status hipKernelGetFunction(Call call, hipFunction_t* function, hipKernel_t kernel) {
  TRY(require(function));
  return give(function, TRY(TRY(kernel_of(kernel))->function(call.device()))->handle);
}

Status hipKernelGetLibrary(Call, hipLibrary_t* library, hipKernel_t kernel) {
  return give(library, TRY(kernel_of(kernel))->library->handle);
}

Status hipKernelGetName(Call, const char** name, hipKernel_t kernel) {
  return give(name, TRY(kernel_of(kernel))->name.c_str());
}

Status hipKernelGetParamInfo(Call call, hipKernel_t kernel, size_t index, size_t* offset, size_t* bytes) {
  TRY(require(offset));
  const Ref<Function> function = TRY(TRY(kernel_of(kernel))->function(call.device()));
  const std::vector<KernelInfo::Parameter>& parameters = function->info.parameters;
  if (index >= parameters.size()) return invalid("the kernel has {} parameters", parameters.size());
  if (bytes) *bytes = parameters[index].size;
  return give(offset, parameters[index].offset);
}

}  // namespace coxa::api
