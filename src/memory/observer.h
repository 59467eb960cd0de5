// The part of the observers' interface (stream/observer.h) that the layers below streams call.
#pragma once

#include <functional>
#include <span>

#include "memory/allocation.h"

namespace coxa {

// Any thread may call, under any of the runtime's locks.
class MemoryObserver {
 public:
  virtual void listed(const Allocation&) {}
  virtual void unlisted(const Allocation&) {}
  virtual void exported(const Allocation&) {}
  // An arena holds only the program's allocations.
  virtual void add_arena(uint64_t /*address*/, uint64_t /*size*/) {}
  virtual void remove_arena(uint64_t /*address*/) {}
  // `base` is what loading added to the code object's addresses.
  virtual void loaded(uint64_t /*base*/, std::span<const std::byte> /*file*/) {}
  virtual void unloaded(uint64_t /*base*/) {}

  // An observer of memory knows an allocation by its addresses. So it asks for a gap after each, and keeps freed memory
  // from being used again: it calls `release` once much more has been freed, or when memory is short.
  virtual size_t gap_after(size_t /*size*/) const { return 0; }
  virtual void quarantine(size_t /*bytes*/, std::function<void()> release) { std::exchange(release, nullptr)(); }
  virtual void empty_quarantine() {}

 protected:
  ~MemoryObserver() = default;
};

// Null unless one of the observers watches memory. It is set before the runtime has a device, and never changes.
inline constinit MemoryObserver* memory_observer = nullptr;

inline size_t with_gap(size_t size) {
  return memory_observer ? std::max(size, size + memory_observer->gap_after(size)) : size;
}

// An arena that lasts as long as this object.
class ObservedArena {
 public:
  ObservedArena(uint64_t address, uint64_t size) : address_(address) {
    if (memory_observer) memory_observer->add_arena(address, size);
  }
  ObservedArena(const ObservedArena&) = delete;
  ~ObservedArena() {
    if (memory_observer) memory_observer->remove_arena(address_);
  }

 private:
  const uint64_t address_;
};

}  // namespace coxa
