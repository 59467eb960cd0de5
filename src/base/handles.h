// The opaque handles that programs hold. A handle is decoded, never dereferenced, so a stale, foreign or null one
// simply finds nothing.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "base/ref.h"
#include "base/spin_lock.h"

namespace coxa {

// A handle's top byte. It is never zero, so no handle equals an address.
enum class HandleKind : uint8_t {
  stream = 0x41,
  event,
  context,
  library,
  kernel,
  module,
  function,
  link,
  array,
  memory_pool,
  physical_memory,
  graph,
  graph_node,
  graph_executable,
  user_object,
  program,
  external_memory,
  execution_context,
  resource_descriptor,
};

inline HandleKind kind_of(const void* handle) { return HandleKind(reinterpret_cast<uintptr_t>(handle) >> 56); }

// Any thread. Slots never move, and erase() empties a slot under that slot's lock, so a racing
// destroy either wins outright or leaves find()'s caller with a live reference.
class HandleTable {
 public:
  void* insert(HandleKind kind, Ref<RefCounted> object);
  Ref<RefCounted> erase(const void* handle);
  std::vector<Ref<RefCounted>> objects() const;

  Ref<RefCounted> find(const void* handle) const {
    Slot* slot = slot_of(handle);
    if (!slot) return nullptr;
    const std::scoped_lock lock(slot->lock);
    return slot->tag == tag_of(handle) ? slot->object : nullptr;
  }

 private:
  struct Slot {
    Ref<RefCounted> object;
    uint32_t tag = 0;  // the live handle's upper half: its kind, then 24 bits of generation
    SpinLock lock;
  };
  static constexpr uint32_t kSlotsPerPage = 4096;
  static constexpr uint32_t kPages = 16384;

  static uint32_t tag_of(const void* handle) { return reinterpret_cast<uintptr_t>(handle) >> 32; }
  static uint32_t index_of(const void* handle) { return reinterpret_cast<uintptr_t>(handle); }
  Slot& at(uint32_t index) const { return pages_[index / kSlotsPerPage][index % kSlotsPerPage]; }
  Slot* slot_of(const void* handle) const {
    return index_of(handle) < size_.load(std::memory_order_acquire) ? &at(index_of(handle)) : nullptr;
  }

  std::atomic<uint32_t> size_ = 0;  // publishes pages_
  std::array<Slot*, kPages> pages_ = {};
  SpinLock free_lock_;
  std::vector<uint32_t> free_;
};

// The live handles of T, which names its `Handle` type and its `kKind`.
template <class T>
class Handles {
 public:
  using Handle = typename T::Handle;

  static Handle insert(Ref<T> object) { return static_cast<Handle>(table().insert(T::kKind, std::move(object))); }
  // Both give null for a handle that is not live.
  static Ref<T> find(const void* handle) { return typed(table().find(handle)); }
  static Ref<T> erase(const void* handle) { return typed(table().erase(handle)); }

  static std::vector<Ref<T>> all() {
    std::vector<Ref<T>> objects;
    for (Ref<RefCounted>& object : table().objects()) objects.push_back(typed(std::move(object)));
    return objects;
  }

 private:
  static Ref<T> typed(Ref<RefCounted> object) { return Ref<T>::adopt(static_cast<T*>(object.release())); }
  static HandleTable& table() {
    // Zero-filled static storage: untouched pages cost nothing, and no destructor runs at exit.
    [[clang::no_destroy]] static constinit HandleTable instance;
    return instance;
  }
};

}  // namespace coxa
