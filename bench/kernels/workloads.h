// The benchmark's problems: their data, how each is launched, and the same work in native C++.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <vector>

namespace bench {

// The library of devices calls it too.
[[gnu::visibility("default")]] void* allocate_aligned(size_t size, std::align_val_t alignment);

// The native versions get memory that is aligned for their vectors, as the devices do.
template <class T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  T* allocate(size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T), kAlignment)); }
  void deallocate(T* memory, size_t) { operator delete(memory, kAlignment); }
  bool operator==(const AlignedAllocator&) const = default;
};
using Bytes = std::vector<std::byte, AlignedAllocator<std::byte>>;

// Every kernel takes its workload's buffers, and then `n`.
struct Launch {
  const char* kernel;
  std::array<uint32_t, 2> grid;  // in blocks
  std::array<uint32_t, 2> block;
  int n;
};

class Threads;

struct Workload {
  enum class Number : uint8_t { u32, f32, f64 };

  std::vector<Launch> launches;
  Number output;
  std::vector<Bytes> buffers;  // the first is the output, which starts as zeros
  void (*native)(Threads& threads, std::span<Bytes> buffers, int n);
};

struct Problem {
  const char* name;
  Workload (*make)();
  Workload (*make_large)();  // one that fills a real GPU, or null
};

std::span<const Problem> problems();

// Integers must be equal. Floats may differ by `slack` times 1e-5 of the largest expected magnitude, and doubles 1e-13.
bool agree(Workload::Number number, const Bytes& expected, const Bytes& found, double slack = 1);

}  // namespace bench
