// The driver's events, on which ROCR's blocked waits and handler threads sleep.
#pragma once

#include <mutex>
#include <vector>

#include "base/result.h"
#include "softgpu/device/kfd.h"

namespace coxa::softgpu {

// Any thread may call.
class Events {
 public:
  Status create(kfd::CreateEvent& args);
  Status destroy(uint32_t id);
  Status reset(uint32_t id);
  Status wait(kfd::WaitEvents& args);

  // False if there is no such event.
  bool raise(uint32_t id);

  // A wave's interrupt carries only the low byte of an id, so this raises every signal event that fits. Waiters check
  // their signals again, so the extra ones are harmless.
  void raise_by_low_byte(uint32_t payload);

  void raise_memory_fault(const kfd::MemoryException& fault);

 private:
  struct Waiter;
  struct Watch {
    Waiter* waiter;
    kfd::AwaitedEvent* awaited;
  };
  struct Event {
    bool live = false;
    bool auto_reset = false;
    bool signaled = false;
    kfd::EventType type = kfd::EventType::signal;
    uint64_t age = 1;  // grows at each raise, so that a waiter can tell what it has missed
    kfd::MemoryException fault{};
    std::vector<Watch> watches;
  };

  // All of these need the lock.
  Event* find(uint32_t id);
  static void signal(Event& event);
  static void deliver(const Event& event, const Watch& watch);
  static void watch(Event& event, const Watch& watch);

  std::mutex mutex_;
  std::vector<Event> signals_ = std::vector<Event>(1);  // by id, which is also the mailbox slot; 0 is not used
  std::vector<Event> others_;                           // by id less the number of slots
};

}  // namespace coxa::softgpu
