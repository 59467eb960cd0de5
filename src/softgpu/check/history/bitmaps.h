// Arrays of words with a bit for each byte of memory.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace coxa::check {

// Calls visit(word, mask) for each word that has bits of [begin, end), which is not empty.
template <class Visit>
[[gnu::always_inline]] inline void for_each_word(uint64_t begin, uint64_t end, Visit visit) {
  const uint64_t last = (end - 1) / 64;
  uint64_t mask = UINT64_MAX << begin % 64;
  for (uint64_t word = begin / 64; word < last; ++word, mask = UINT64_MAX) visit(word, mask);
  visit(last, mask & UINT64_MAX >> -end % 64);
}

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

// From calloc, so that the entries for a large allocation take no room until they are set.
template <class T>
using Zeroed = std::unique_ptr<T[], Free>;

template <class T>
Zeroed<T> make_zeroed(uint64_t count) {
  Zeroed<T> entries(static_cast<T*>(std::calloc(count, sizeof(T))));
  if (!entries && count != 0) throw std::bad_alloc();
  return entries;
}

}  // namespace coxa::check
