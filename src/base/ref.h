// Shared ownership with the count inside the object, so that a reference is one word and can be made from `this`.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace coxa {

class RefCounted {
 public:
  RefCounted() = default;
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;

  void add_reference() const { references_.fetch_add(1, std::memory_order_relaxed); }
  // Cheaper, for an object that nothing refers to yet.
  void start_references(uint32_t count) const { references_.store(count, std::memory_order_relaxed); }
  void drop_reference() const {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) const_cast<RefCounted*>(this)->dispose();
  }
  // Whether the caller's reference is the only one.
  bool is_unique() const { return references_.load(std::memory_order_acquire) == 1; }

 protected:
  virtual ~RefCounted() = default;
  // Runs when the last reference goes. Pooled types return to their pool instead.
  virtual void dispose() { delete this; }

 private:
  mutable std::atomic<uint32_t> references_ = 0;
};

template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  explicit Ref(T* object) : object_(object) {
    if (object_) object_->add_reference();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  template <class U>
    requires std::is_convertible_v<U*, T*>
  Ref(Ref<U> other) : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->drop_reference();
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref&) const = default;

  // Gives up the reference without dropping it; adopt() takes it back.
  T* release() { return std::exchange(object_, nullptr); }
  static Ref adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  // The first reference to a new object.
  static Ref first(T* object) {
    object->start_references(1);
    return adopt(object);
  }

 private:
  T* object_ = nullptr;
};

template <class T, class... Args>
Ref<T> make_ref(Args&&... args) {
  return Ref<T>(new T(std::forward<Args>(args)...));
}

// The process's one T. It is never destroyed, since static destructors and detached threads may still need it.
template <class T>
T& immortal() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace coxa
