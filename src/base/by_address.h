// Live objects whose handles have to be real addresses, because programs or kernels read what lies there.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "base/ref.h"

namespace coxa {

// Any thread. An address is looked up, never dereferenced.
template <class T>
class ByAddress {
 public:
  static void insert(const void* address, Ref<T> object) {
    const std::scoped_lock lock(live().mutex);
    live().objects.emplace(address, std::move(object));
  }
  // Both give null for an address that is not live.
  static Ref<T> find(const void* address) {
    const std::scoped_lock lock(live().mutex);
    const auto found = live().objects.find(address);
    return found == live().objects.end() ? nullptr : found->second;
  }
  static Ref<T> erase(const void* address) {
    const std::scoped_lock lock(live().mutex);
    const auto entry = live().objects.extract(address);
    return entry ? entry.mapped() : nullptr;
  }

  static std::vector<Ref<T>> all() {
    const std::scoped_lock lock(live().mutex);
    std::vector<Ref<T>> objects;
    for (const auto& [address, object] : live().objects) objects.push_back(object);
    return objects;
  }

 private:
  struct Live {
    std::mutex mutex;
    std::map<const void*, Ref<T>> objects;
  };
  static Live& live() { return immortal<Live>(); }
};

}  // namespace coxa
