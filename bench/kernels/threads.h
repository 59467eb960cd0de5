// Threads that wait for parallel loops, as OpenMP's do: they spin for a while between two, and then sleep.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace bench {

class Threads {
 public:
  // As many as the process has cores, the caller among them.
  Threads();
  ~Threads();

  int count() const { return static_cast<int>(helpers_.size()) + 1; }

  // Calls body(part) for each part. A thread takes the same run of them every time, and then helps the others.
  void for_each(int parts, const std::function<void(int)>& body);

 private:
  struct alignas(64) Share {
    std::atomic<int> next;
    int end;
  };

  void help(int thread);
  void take_parts(int thread);

  const std::function<void(int)>* body_ = nullptr;  // null tells the helpers to end
  std::vector<Share> shares_;
  alignas(64) std::atomic<uint32_t> round_ = 0;  // its store publishes the body and the shares
  alignas(64) std::atomic<int> busy_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace bench
