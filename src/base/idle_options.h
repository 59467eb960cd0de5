// Compiler options that only AMD's clang knows, or knew, and that change no result. hipcc and HIPRTC drop them.
#pragma once

#include <string_view>

namespace coxa {

// How many words such an option takes up here: none, one, or two with `next`.
constexpr int idle_option_words(std::string_view option, std::string_view next) {
  if (option == "-mllvm") return next.find("-amdgpu-coerce-illegal-types") <= 1 ? 2 : 0;
  if (option == "-Xclang") return next == "-fallow-half-arguments-and-returns" ? 2 : 0;
  if (option == "-parallel-jobs") return next.empty() ? 0 : 2;
  for (const std::string_view idle : {"-famd-opt", "-fno-amd-opt", "-hip-pch", "-use-staticlib", "-use-sharedlib",
                                      "-flegacy-pass-manager", "-fno-experimental-new-pass-manager"}) {
    if (option == idle) return 1;
  }
  return option.starts_with("-parallel-jobs=") || option.starts_with("--hipcc-") ? 1 : 0;
}

}  // namespace coxa
