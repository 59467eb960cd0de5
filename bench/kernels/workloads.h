// The benchmark's problems: their data, how each is launched, and the same work in native C++.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bench {

using Bytes = std::vector<std::byte>;

// Every kernel takes its output, which starts as zeros, then its inputs, then `n`.
struct Workload {
  enum class Number : uint8_t { u32, f32, f64 };

  std::array<uint32_t, 2> grid;  // in blocks
  std::array<uint32_t, 2> block;
  int n;
  std::vector<Bytes> inputs;
  Number output;
  size_t output_count;

  // The native version is `parts` calls, which threads share out.
  int parts;
  void (*native)(const Workload& work, void* out, int part);

  size_t output_bytes() const { return output_count * (output == Number::f64 ? 8 : 4); }
};

struct Problem {
  const char* name;  // also of its kernel
  Workload (*make)();
};

std::span<const Problem> problems();

}  // namespace bench
