// A temporary folder, which goes with all that is in it when this does.
#pragma once

#include <string>
#include <utility>

#include "base/result.h"

namespace coxa::rtc {

class Scratch {
 public:
  static Result<Scratch> create();
  Scratch(Scratch&& other) noexcept : folder_(std::exchange(other.folder_, {})) {}
  ~Scratch();

  // Absolute, so no tool takes a path in it for an option.
  const std::string& folder() const { return folder_; }
  std::string path(std::string_view name) const { return format("{}/{}", folder_, name); }

  // Creates the folders in `name` too.
  Status write(std::string_view name, std::string_view bytes) const;
  // Reads a file and removes it. A missing one is empty.
  std::string take(std::string_view name) const;

 private:
  explicit Scratch(std::string folder) : folder_(std::move(folder)) {}

  std::string folder_;
};

}  // namespace coxa::rtc
