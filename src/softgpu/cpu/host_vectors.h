// Code that loops over lanes is built for AVX2, and its hottest parts a second time for AVX-512.
#pragma once

#include "base/settings.h"

// For a function that may be called only if has_avx512(). What it inlines is built likewise.
#define COXA_AVX512 [[gnu::target("arch=x86-64-v4"), clang::min_vector_width(512)]]

namespace coxa::cpu {

inline bool has_avx512() {
  static const bool has = __builtin_cpu_supports("x86-64-v4") && !settings().avx2_only;
  return has;
}

}  // namespace coxa::cpu
