// Finds the device code in a file.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "library/code_object.h"

namespace coxa::tools {

// The images in a file, as the runtime would get them: the file itself if it is a code object or a bundle, and
// otherwise a bundle for each translation unit of a program, library or object file.
Result<std::vector<SharedBytes>> read_images(const std::string& path);

// An image's code, for each of its targets.
Result<std::vector<CodeObject>> code_objects_of(const SharedBytes& image);

}  // namespace coxa::tools
