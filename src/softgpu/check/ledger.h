// A table that only grows, so that its entries can be read with no lock.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

namespace coxa::check {

// Entry 0 is blank, and stands for none. Adding needs the owner's lock, and whatever hands an entry's index to another
// thread publishes the entry.
template <class T>
class Ledger {
 public:
  Ledger() { add({}); }

  uint32_t size() const { return size_; }
  T& operator[](uint32_t index) const { return chunks_[index / kChunk][index % kChunk]; }

  uint32_t add(T entry) {
    if (size_ % kChunk == 0) chunks_[size_ / kChunk] = std::make_unique_for_overwrite<T[]>(kChunk);
    (*this)[size_] = std::move(entry);
    return size_++;
  }

 private:
  static constexpr uint32_t kChunk = 1 << 16;

  std::array<std::unique_ptr<T[]>, (uint64_t{1} << 32) / kChunk> chunks_;
  uint32_t size_ = 0;
};

}  // namespace coxa::check
