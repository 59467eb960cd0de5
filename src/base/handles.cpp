#include "base/handles.h"

#include <new>

#include "base/bits.h"

namespace coxa {

void* HandleTable::insert(HandleKind kind, Ref<RefCounted> object) {
  uint32_t index = 0;
  {
    const std::scoped_lock lock(free_lock_);
    if (free_.empty()) {
      index = size_.load(std::memory_order_relaxed);
      if (index == kPages * kSlotsPerPage) throw std::bad_alloc();
      if (index % kSlotsPerPage == 0) pages_[index / kSlotsPerPage] = new Slot[kSlotsPerPage];
      size_.store(index + 1, std::memory_order_release);
    } else {
      index = free_.back();
      free_.pop_back();
    }
  }
  Slot& slot = at(index);
  const std::scoped_lock lock(slot.lock);
  slot.tag = static_cast<uint32_t>(kind) << 24 | ((slot.tag + 1) & 0xffffff);
  slot.object = std::move(object);
  return pointer_to(uint64_t{slot.tag} << 32 | index);
}

Ref<RefCounted> HandleTable::erase(const void* handle) {
  Slot* slot = slot_of(handle);
  if (!slot) return nullptr;
  Ref<RefCounted> object;
  {
    const std::scoped_lock lock(slot->lock);
    if (slot->tag == tag_of(handle)) object = std::move(slot->object);
  }
  if (object) {
    const std::scoped_lock lock(free_lock_);
    free_.push_back(index_of(handle));
  }
  return object;
}

std::vector<Ref<RefCounted>> HandleTable::objects() const {
  std::vector<Ref<RefCounted>> live;
  for (uint32_t index = 0; index < size_.load(std::memory_order_acquire); ++index) {
    const std::scoped_lock lock(at(index).lock);
    if (at(index).object) live.push_back(at(index).object);
  }
  return live;
}

}  // namespace coxa
