// The kinds of wave that code is tested on, and how to run a kernel on each.
#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace coxa::tests {

// Sets of variants.
constexpr unsigned kGfx90a = 1;
constexpr unsigned kGfx942 = 2;
constexpr unsigned kWave32 = 4;
constexpr unsigned kRdnaWave64 = 8;
constexpr unsigned kCdna = kGfx90a | kGfx942;
constexpr unsigned kRdna = kWave32 | kRdnaWave64;
constexpr unsigned kAll = kCdna | kRdna;

struct Variant {
  unsigned bit;
  const char* name;
  const char* target;
  int device;
  unsigned lanes;
};

constexpr std::array<Variant, 4> kVariants = {{{kGfx90a, "gfx90a", "gfx90a", 0, 64},
                                               {kGfx942, "gfx942", "gfx942", 1, 64},
                                               {kWave32, "gfx1100", "gfx1100", 2, 32},
                                               {kRdnaWave64, "gfx1100-wave64", "gfx1100", 2, 64}}};

struct Grid {
  unsigned blocks_x, blocks_y, threads;
};

// Runs a kernel whose one argument points to a copy of `data`, and copies that back.
void run_kernel(const Variant& variant, const std::string& code_object, const std::string& kernel, Grid grid,
                void* data, size_t bytes);

}  // namespace coxa::tests
