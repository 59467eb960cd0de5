// The headers that one compilation sees: the built-in ones and the caller's.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "rtc/options.h"

namespace coxa::rtc {

struct SourceFile {
  std::string name;
  std::string text;

  // The text, marked so that messages and debug information call it by its name.
  std::string labelled() const;
};

// A temporary folder that holds them for as long as this lives.
class Includes {
 public:
  Includes() = default;
  Includes(const Includes&) = delete;
  ~Includes();

  // Writes the headers out, and returns the clang options that find them and include HIP's ahead of the source.
  Result<std::vector<std::string>> prepare(const std::string& source, const std::vector<SourceFile>& headers,
                                           const Options& options);

 private:
  Status write(const std::string& name, std::string_view text) const;

  std::string folder_;
};

}  // namespace coxa::rtc
