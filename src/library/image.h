// Device code as programs hand it over: a bare code object or an offload bundle, in memory or in a file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "library/bytes.h"
#include "library/code_object.h"

namespace coxa {

class Image {
 public:
  explicit Image(SharedBytes file) : file_(std::move(file)) {}

  static Result<Image> read_file(const char* path);
  // An image in memory comes with no length, so its headers say how long it is. A length that runs off the caller's
  // pages is an error. borrow() is for bytes that outlive the image.
  static Result<Image> copy(const void* start);
  static Result<Image> borrow(const void* start);

  Result<std::vector<std::string>> targets() const;
  // The code that best fits a device's target. The failure names what is there and what is needed.
  Result<CodeObject> code_for(std::string_view target) const;

 private:
  SharedBytes file_;
};

// The bundle inside the wrapper that clang puts in a program. Anything else is returned as it is.
const void* unwrap_fat_binary(const void* image);

}  // namespace coxa
