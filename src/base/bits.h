// Alignment, masks and overflow arithmetic.
#pragma once

#include <cstdint>
#include <optional>

namespace coxa {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

constexpr uint64_t divide_up(uint64_t value, uint64_t unit) { return value / unit + (value % unit != 0); }
constexpr uint64_t align_down(uint64_t value, uint64_t unit) { return value - value % unit; }
constexpr uint64_t align_up(uint64_t value, uint64_t unit) { return align_down(value + unit - 1, unit); }

constexpr uint64_t low_bits(uint64_t count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

// Whether [offset, offset + length) lies within `size` bytes. No sum can wrap.
constexpr bool fits(uint64_t offset, uint64_t length, uint64_t size) {
  return offset <= size && length <= size - offset;
}

constexpr std::optional<uint64_t> checked_product(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return std::nullopt;
  return product;
}

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <class T = void>
T* pointer_to(uint64_t address) {
  return reinterpret_cast<T*>(address);
}

}  // namespace coxa
