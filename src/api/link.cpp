// Linking device code at run time. libhiprtc does the work, and is loaded at the first use.
#include <dlfcn.h>
#include <hip/hiprtc.h>
#include <unistd.h>

#include "api/entry.h"
#include "base/log.h"
#include "base/quirks.h"
#include "base/sibling.h"

namespace coxa::api {
namespace {

hipError_t to_hip(hiprtcResult result) {
  switch (result) {
    case HIPRTC_SUCCESS:
      return hipSuccess;
    case HIPRTC_ERROR_OUT_OF_MEMORY:
      return hipErrorOutOfMemory;
    case HIPRTC_ERROR_LINKING:
    case HIPRTC_ERROR_COMPILATION:
      return hipErrorInvalidImage;
    case HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE:  // no compiler, or no temporary folder
      return hipErrorOperatingSystem;
    default:
      return hipErrorInvalidValue;
  }
}

template <class Signature, class... Args>
Status call_hiprtc(const char* name, Args... args) {
  auto* function = reinterpret_cast<Signature*>(find_in_hiprtc(name));
  if (!function) return fail(hipErrorSharedObjectInitFailed, "libhiprtc is missing");
  return to_hip(function(args...));
}

#define COXA_HIPRTC(function, ...) call_hiprtc<decltype(function)>(#function, __VA_ARGS__)

struct Link : RefCounted {
  using Handle = hipLinkState_t;
  static constexpr HandleKind kKind = HandleKind::link;

  ~Link() override {
    if (state) (void)COXA_HIPRTC(hiprtcLinkDestroy, state);
  }

  hiprtcLinkState state = nullptr;
};

Result<Ref<Link>> link_of(hipLinkState_t handle, hipError_t if_null = hipErrorInvalidValue) {
  return resolve<Link>(handle, "link", handle ? hipErrorInvalidHandle : if_null);
}

}  // namespace

void* find_in_hiprtc(const char* name) {
  // If the program has its own copy, its handles belong to that one.
  if (void* linked = dlsym(RTLD_NEXT, name)) return linked;
  static void* const library = open_sibling_library(coxa::format("libhiprtc.so.{}", HIP_VERSION_MAJOR));
  void* function = library ? dlsym(library, name) : nullptr;
  if (!function) report("{} needs libhiprtc, which could not be loaded", name);
  return function;
}

Status hipLinkCreate(Call, unsigned int optionCount, hipJitOption* options, void** optionValues, hipLinkState_t* link) {
  TRY(require(link));
  const auto made = make_ref<Link>();
  TRY(COXA_HIPRTC(hiprtcLinkCreate, optionCount, options, optionValues, &made->state));
  return give(link, Handles<Link>::insert(made));
}

Status hipLinkAddData(Call, hipLinkState_t link, hipJitInputType type, void* data, size_t bytes, const char* name,
                      unsigned int optionCount, hipJitOption* options, void** optionValues) {
  if (!data || bytes == 0) return fail(hipErrorInvalidImage, "the input is empty");
  return COXA_HIPRTC(hiprtcLinkAddData, TRY(link_of(link, hipErrorInvalidHandle))->state, type, data, bytes, name,
                     optionCount, options, optionValues);
}

Status hipLinkAddFile(Call, hipLinkState_t link, hipJitInputType type, const char* path, unsigned int optionCount,
                      hipJitOption* options, void** optionValues) {
  const Ref<Link> found = TRY(link_of(link, hipErrorInvalidHandle));
  TRY(require(path));
  if (access(path, R_OK) != 0) return fail(quirk::kUnreadableLinkInput, "cannot read the file {}", in_quotes(path));
  return COXA_HIPRTC(hiprtcLinkAddFile, found->state, type, path, optionCount, options, optionValues);
}

Status hipLinkComplete(Call, hipLinkState_t link, void** image, size_t* bytes) {
  TRY(require(image, bytes));
  return COXA_HIPRTC(hiprtcLinkComplete, TRY(link_of(link))->state, image, bytes);
}

Status hipLinkDestroy(Call, hipLinkState_t link) {
  TRY(link_of(link));
  Handles<Link>::erase(link);
  return {};
}

}  // namespace coxa::api
