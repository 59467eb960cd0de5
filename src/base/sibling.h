// Coxa's other libraries, which are loaded only when needed.
#pragma once

#include <string_view>

namespace coxa {

// Opens the library of this name in the calling library's own folder, for good. On null, dlerror() says why.
void* open_sibling_library(std::string_view name);

}  // namespace coxa
