// Coxa's other libraries, which are loaded only when needed.
#pragma once

#include <string>
#include <string_view>

namespace coxa {

// The absolute path of the folder that holds the calling library.
std::string own_library_folder();

// Opens the library of this name in that folder, for good. On null, dlerror() says why.
void* open_sibling_library(std::string_view name);

}  // namespace coxa
