#include "base/sibling.h"

#include <dlfcn.h>

#include <array>
#include <climits>

namespace coxa {

std::string own_library_folder() {
  // The loader's idea of the origin is absolute, so it survives a change of the working directory.
  Dl_info self = {};
  void* link_map = nullptr;
  std::array<char, PATH_MAX> origin = {};
  dladdr1(reinterpret_cast<void*>(&own_library_folder), &self, &link_map, RTLD_DL_LINKMAP);
  dlinfo(link_map, RTLD_DI_ORIGIN, origin.data());
  return origin.data();
}

void* open_sibling_library(std::string_view name) {
  return dlopen(own_library_folder().append("/").append(name).c_str(), RTLD_NOW | RTLD_NODELETE);
}

}  // namespace coxa
