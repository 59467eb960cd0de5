// Zeroed memory that takes up room only where it is touched.
#pragma once

#include <sys/mman.h>

#include <cstddef>

namespace coxa::cpu {

class LazyMemory {
 public:
  LazyMemory() = default;
  LazyMemory(const LazyMemory&) = delete;
  LazyMemory& operator=(const LazyMemory&) = delete;
  ~LazyMemory() { release(); }

  // Makes room for `bytes`, losing the contents if it must grow. False if the host has none.
  bool reserve(size_t bytes) {
    if (bytes <= size_) return true;
    release();
    void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return false;
    madvise(mapping, bytes, MADV_NOHUGEPAGE);
    data_ = mapping;
    size_ = bytes;
    return true;
  }

  template <class T>
  T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void release() {
    if (data_) munmap(data_, size_);
    data_ = nullptr;
    size_ = 0;
  }

  void* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace coxa::cpu
