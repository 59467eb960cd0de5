// The host's pages that the cards can reach. They are pinned when a kernel or a copy first wants them.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "softgpu/device/translation.h"

namespace coxa::nvidia {

// Unpinning waits for every running kernel, so a pin that must go is only marked as stale, until the cards are idle.
// Any thread may call.
class Pins {
 public:
  // The addresses [begin, end) of a GPU, which the cards reach at `address + offset`.
  struct Range {
    uint64_t begin, end, offset;
  };

  // Some of `entry` around `address`, and if it can, up to `address + wanted`. Nothing if the pages cannot be pinned
  // now. A context must be current.
  std::optional<Range> pin(const softgpu::Translation& entry, uint64_t address, uint64_t wanted);

  // These pages of the host's are going, or others are taking their place.
  void forget(uint64_t address, uint64_t size);
  // Likewise, and a GPU has been given those that are there now.
  void renew(uint64_t address, uint64_t size);

  // It advances when a pin goes stale.
  uint32_t epoch() const { return epoch_; }
  bool has_stale() const { return has_stale_; }
  // Whether a stale pin keeps pages from being pinned that a GPU may want.
  bool is_blocking() const { return is_blocking_; }

  // Call it only while the cards are idle, with a context current.
  void drop_stale();

 private:
  struct Pin {
    uint64_t begin;
    uint64_t on_card;  // where `begin` is
    bool writable;
    std::optional<uint64_t> last_wanted;  // if its pages may go without our hearing of it
    bool is_stale = false;
  };

  bool mark_stale(uint64_t address, uint64_t size);
  bool add(uint64_t begin, uint64_t end, const softgpu::Translation& entry);

  std::mutex mutex_;
  std::map<uint64_t, Pin> pins_;  // by the host's address of their ends
  std::atomic<uint32_t> epoch_ = 1;
  std::atomic<bool> has_stale_ = false, is_blocking_ = false;
};

}  // namespace coxa::nvidia
