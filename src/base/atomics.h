// What std::atomic lacks before C++26.
#pragma once

#include <atomic>
#include <type_traits>

namespace coxa {

// Unlike a read-modify-write, this writes nothing where the entry is already high enough.
template <class T>
void raise_to(std::atomic<T>& entry, std::type_identity_t<T> value) {
  for (T seen = entry; seen < value && !entry.compare_exchange_weak(seen, value);) continue;
}

}  // namespace coxa
