// Bounds-checked reading of untrusted binary data.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/bits.h"

namespace coxa {

using Bytes = std::span<const std::byte>;

// Bytes, and whatever keeps them alive. That is nothing for bytes inside a loaded program.
struct SharedBytes {
  Bytes bytes;
  std::shared_ptr<const void> owner;

  static SharedBytes own(std::vector<std::byte> data) {
    auto owner = std::make_shared<const std::vector<std::byte>>(std::move(data));
    return {*owner, owner};
  }
};

inline std::optional<Bytes> slice(Bytes bytes, uint64_t offset, uint64_t size) {
  if (!fits(offset, size, bytes.size())) return std::nullopt;
  return bytes.subspan(offset, size);
}

template <class T>
std::optional<T> read_at(Bytes bytes, uint64_t offset) {
  if (!fits(offset, sizeof(T), bytes.size())) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

}  // namespace coxa
