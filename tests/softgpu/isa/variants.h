// The kinds of wave that code is tested on, and how to run a kernel on each.
#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace coxa::tests {

// Sets of variants.
constexpr unsigned kGfx90a = 1;
constexpr unsigned kGfx942 = 2;
constexpr unsigned kGfx950 = 4;
constexpr unsigned kGfx11 = 8 | 16;
constexpr unsigned kGfx12 = 32 | 64;
constexpr unsigned kWave32 = 8 | 32;
constexpr unsigned kRdnaWave64 = 16 | 64;
constexpr unsigned kFromGfx942 = kGfx942 | kGfx950;
constexpr unsigned kCdna = kGfx90a | kFromGfx942;
constexpr unsigned kRdna = kGfx11 | kGfx12;
constexpr unsigned kBeforeGfx12 = kCdna | kGfx11;
constexpr unsigned kAll = kCdna | kRdna;

struct Variant {
  unsigned bit;
  const char* name;
  const char* target;
  int device;  // or none, if our ROCR does not know the target
  unsigned lanes;
};

constexpr int kNoDevice = -1;

constexpr std::array<Variant, 7> kVariants = {{{kGfx90a, "gfx90a", "gfx90a", 0, 64},
                                               {kGfx942, "gfx942", "gfx942", 1, 64},
                                               {kGfx950, "gfx950", "gfx950", kNoDevice, 64},
                                               {kGfx11 & kWave32, "gfx1100", "gfx1100", 2, 32},
                                               {kGfx11 & kRdnaWave64, "gfx1100-wave64", "gfx1100", 2, 64},
                                               {kGfx12 & kWave32, "gfx1201", "gfx1201", 3, 32},
                                               {kGfx12 & kRdnaWave64, "gfx1201-wave64", "gfx1201", 3, 64}}};

// TEST_VARIANT, if it is set, names the only one to run. The process then has that GPU alone.
bool is_chosen(const Variant& variant);

struct Grid {
  unsigned blocks_x, blocks_y, threads;
};

// Runs a kernel whose one argument points to a copy of `data`, and copies that back.
void run_kernel(const Variant& variant, const std::string& code_object, const std::string& kernel, Grid grid,
                void* data, size_t bytes);

// The same on an engine alone, with no ROCR and no driver. The kernel gets no hidden arguments. Gives what went
// wrong, if anything.
[[gnu::visibility("default")]] std::string run_on_bare_engine(const Variant& variant, const std::string& code_object,
                                                              const std::string& kernel, Grid grid, void* data,
                                                              size_t bytes);

}  // namespace coxa::tests
