#include "memory/quarantine.h"

#include <mutex>

#include "base/fifo.h"
#include "base/ref.h"

namespace coxa {
namespace {

constexpr size_t kQuarantineBytes = 256 * kMiB;

struct Quarantine {
  struct Held {
    size_t bytes = 0;
    std::function<void()> release;
  };

  void shrink_to(size_t limit) {
    for (std::unique_lock lock(mutex); bytes > limit; lock.lock()) {
      Held oldest = held.pop();
      bytes -= oldest.bytes;
      lock.unlock();
      std::exchange(oldest.release, nullptr)();
    }
  }

  std::mutex mutex;
  Fifo<Held> held;
  size_t bytes = 0;
};

}  // namespace

void quarantine(size_t bytes, std::function<void()> release) {
  Quarantine& kept = immortal<Quarantine>();
  kept.shrink_to(kQuarantineBytes);
  const std::scoped_lock lock(kept.mutex);
  kept.held.push({bytes, std::move(release)});
  kept.bytes += bytes;
}

void empty_quarantine() {
  if (checker) immortal<Quarantine>().shrink_to(0);
}

}  // namespace coxa
