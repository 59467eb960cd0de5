#include "api/hiprtc_library.h"

#include <dlfcn.h>
#include <hip/hip_version.h>

#include "base/log.h"
#include "base/sibling.h"

namespace coxa::api {

void* find_in_hiprtc(const char* name) {
  // If the program has its own copy, its handles belong to that one.
  if (void* linked = dlsym(RTLD_NEXT, name)) return linked;
  static void* const library = open_sibling_library(coxa::format("libhiprtc.so.{}", HIP_VERSION_MAJOR));
  void* function = library ? dlsym(library, name) : nullptr;
  if (!function) report("{} needs libhiprtc, which could not be loaded", name);
  return function;
}

}  // namespace coxa::api
