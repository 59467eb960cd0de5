// CHECK(call) ends the program with a message if a HIP call fails.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>

inline void check_call(hipError_t result, const char* call) {
  if (result == hipSuccess) return;
  std::fprintf(stderr, "%s: %s\n", call, hipGetErrorString(result));
  std::exit(1);
}

#define CHECK(...) check_call((__VA_ARGS__), #__VA_ARGS__)
