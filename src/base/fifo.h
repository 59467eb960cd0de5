// A first-in, first-out queue that allocates only to grow, unlike std::deque.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace coxa {

template <class T>
class Fifo {
 public:
  bool empty() const { return head_ == tail_; }
  size_t size() const { return tail_ - head_; }
  T& operator[](size_t index) { return items_[(head_ + index) & mask_]; }
  T& front() { return (*this)[0]; }
  T& back() { return (*this)[size() - 1]; }

  void push(T item) {
    if (size() == items_.size()) [[unlikely]]
      grow();
    items_[tail_++ & mask_] = std::move(item);
  }
  T pop() { return std::move(items_[head_++ & mask_]); }

 private:
  void grow() {
    std::vector<T> larger(items_.empty() ? 16 : 2 * items_.size());
    const size_t count = size();
    for (size_t index = 0; index < count; ++index) larger[index] = pop();
    items_ = std::move(larger);
    mask_ = items_.size() - 1;
    head_ = 0;
    tail_ = count;
  }

  std::vector<T> items_;
  size_t mask_ = 0, head_ = 0, tail_ = 0;
};

}  // namespace coxa
