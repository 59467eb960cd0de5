// Sorts a caller's options into those for HIPRTC itself and those for clang.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace coxa::rtc {

struct Options {
  std::string target;            // the one asked for, or else the current device's
  bool relocatable = false;      // -fgpu-rdc: stop at bitcode
  bool built_in_headers = true;  // off with --hiprtc-no-builtin-header
  bool shows_toolchain = false;  // --coxa-show-toolchain
  std::vector<std::string> clang;

  static Result<Options> parse(std::span<const char* const> given);
};

}  // namespace coxa::rtc
