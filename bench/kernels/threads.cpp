#include "threads.h"

#include <sched.h>

namespace bench {
namespace {

constexpr int kSpins = 100'000;

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

Threads::Threads() : shares_(usable_cores()) {
  for (size_t thread = 1; thread < shares_.size(); ++thread) helpers_.emplace_back(&Threads::help, this, thread);
}

Threads::~Threads() {
  body_ = nullptr;
  ++round_;
  round_.notify_all();
}

void Threads::for_each(int parts, const std::function<void(int)>& body) {
  body_ = &body;
  for (int thread = 0; thread < count(); ++thread) {
    shares_[thread].next.store(parts * thread / count(), std::memory_order_relaxed);
    shares_[thread].end = parts * (thread + 1) / count();
  }
  busy_ = count() - 1;
  ++round_;
  round_.notify_all();
  take_parts(0);
  while (busy_ != 0) __builtin_ia32_pause();
}

void Threads::take_parts(int thread) {
  for (size_t step = 0; step < shares_.size(); ++step) {
    Share& share = shares_[(thread + step) % shares_.size()];
    while (share.next < share.end) {
      if (const int part = share.next++; part < share.end) (*body_)(part);
    }
  }
}

void Threads::help(int thread) {
  for (uint32_t done = 0;; ++done) {
    for (int spin = 0; spin < kSpins && round_ == done; ++spin) __builtin_ia32_pause();
    round_.wait(done);
    if (!body_) return;
    take_parts(thread);
    --busy_;
  }
}

}  // namespace bench
