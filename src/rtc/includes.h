// The headers that one compilation sees: the built-in ones and the caller's.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "rtc/options.h"
#include "rtc/scratch.h"

namespace coxa::rtc {

struct SourceFile {
  std::string name;
  std::string text;

  // The text, marked so that messages and debug information call it by its name.
  std::string labelled() const;
};

// Writes the headers out, and returns the clang options that find them and include HIP's ahead of the source.
Result<std::vector<std::string>> prepare_includes(const Scratch& scratch, const std::string& source,
                                                  const std::vector<SourceFile>& headers, const Options& options);

}  // namespace coxa::rtc
