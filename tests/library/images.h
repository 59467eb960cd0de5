// The images that CMakeLists.txt builds from kernels.hip. The tests' devices are a gfx942, a gfx1100 and a gfx90a.
#pragma once

#include <fstream>
#include <iterator>
#include <string>

#include "support/hip.h"
#include "support/paths.h"

constexpr int kGfx942 = 0, kGfx1100 = 1, kGfx90a = 2;

inline std::string image_path(const std::string& name) { return beside_program(name + ".co"); }

inline std::string read_image(const std::string& name) {
  std::ifstream file(image_path(name), std::ios::binary);
  REQUIRE(file);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline int read_int(const void* address) {
  int value = 0;
  OK(hipMemcpy(&value, address, sizeof(value), hipMemcpyDefault));
  return value;
}

inline hipError_t launch_alone(hipFunction_t function, unsigned shared_bytes = 0) {
  return hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, shared_bytes, nullptr, nullptr, nullptr);
}
