// A stream: a timeline, the null stream's ordering, and the host work that takes turns with the device's.
#pragma once

#include <functional>

#include "base/handles.h"
#include "base/settings.h"
#include "stream/operation.h"
#include "stream/timeline.h"

namespace coxa {

class Stream;

// Takes a stream's work in place of the device while the stream is being captured.
class Recorder : public RefCounted {
 public:
  virtual Status record(Stream& stream, const Operation& operation) = 0;
  virtual void invalidate() = 0;
  // The stream is going away.
  virtual void abandon() = 0;
};

// Any thread may call anything.
class Stream : public RefCounted {
 public:
  using Handle = hipStream_t;
  static constexpr HandleKind kKind = HandleKind::stream;

  enum class Kind { blocking, non_blocking, null };

  Stream(const Device& device, Kind kind, hsa::QueueOptions options = {}, hsa::Queue* own = nullptr);
  static Stream& null(const Device& device);

  const Device& device() const { return timeline_->device(); }
  Kind kind() const { return kind_; }
  Timeline& timeline() const { return *timeline_; }

  // The capture gate. All work passes it, as do the program's waits and queries. It is open while no stream is being
  // captured; otherwise graph/capture_gate.h has the rules, and a refusal spoils the captures that caused it.
  static inline constinit std::atomic<Status (*)(Stream&)> gate = nullptr;
  Status pass_gate() {
    const auto rules = gate.load(std::memory_order_acquire);
    return rules ? rules(*this) : Status();
  }

  // Records the operation if the stream is being captured, and otherwise runs it.
  Status submit(const Operation& operation);
  // Queues it behind the stream's earlier work, and behind what the null stream's rules add.
  Status run(const Operation& operation);
  // Call this around any other work. That cannot be captured.
  template <class Enqueue>
  Status as_work(Enqueue enqueue) {
    TRY(pass_gate());
    return in_null_order(enqueue);
  }
  // The same for what has passed the gate in its own way, as a wait for an event does.
  template <class Enqueue>
  Status in_null_order(Enqueue enqueue) {
    TRY(begin_work());
    Status status = enqueue();
    end_work();
    return status;
  }
  // Calls `enqueue` between the waits that a setting asks for.
  template <class Enqueue>
  Status serialized(Serialization waits, Enqueue enqueue) {
    if (waits.before) TRY(timeline_->synchronize());
    TRY(enqueue());
    return waits.after ? timeline_->synchronize() : Status();
  }
  // For a stream that nobody will wait on again. It leaves any capture, and retires unasked.
  void close();
  // Drops what its work so far has retained, once that is done.
  void retire_unasked();

  // On the null stream, these cover the device's blocking streams too.
  Status synchronize();
  Result<bool> query();

  // The parts that operations are made of. They know nothing of the null stream.
  //
  // The launch must be valid. `keep` stays alive until it has retired.
  Status dispatch(const Launch& launch, std::span<const RefCounted* const> keep = {});
  // Runs `task` on a worker once the stream's earlier work is done, or a GPU has faulted. It may block.
  Status after_work(std::function<void()> task);
  // The same, and later work waits until someone completes the marker.
  Status hand_over(std::function<void(const Ref<Marker>& done)> task);
  // The same, and later work waits until the task returns.
  Status call_on_host(std::function<void()> task);
  // The same, for a task that runs a function of the program's. It is told whether a GPU has faulted.
  Status call_program(std::function<void(const Status& health)> task);
  Status call_program(const HostCall& call);

  // Null unless the stream is being captured.
  Ref<Recorder> recorder() const {
    if (!recording_.load(std::memory_order_acquire)) [[likely]]
      return nullptr;
    const std::scoped_lock lock(recorder_lock_);
    return recorder_;
  }
  // False if it is being captured already.
  bool begin_recording(Ref<Recorder> recorder);
  void end_recording();

  // A non-blocking stream that lasts as long as this one and has its priority, for a branch of a graph launched here.
  // One device and number always give one stream.
  Stream& branch(const Device& on, size_t number);
  std::mutex graph_mutex;  // held while a graph is queued, so that the parts of two never mix

  Handle handle = nullptr;                                      // null for the null stream
  std::atomic<hsa::Waiting> waiting = hsa::Waiting::automatic;  // in synchronize()
  std::atomic<bool> detached = false;                           // its execution context is gone

 private:
  struct Branch {
    size_t number;
    Ref<Stream> stream;
  };

  Status begin_work();
  void end_work();

  const Kind kind_;
  const bool may_serialize_;
  const Ref<Timeline> timeline_;
  std::atomic<uint64_t> null_work_seen_ = 0;

  std::atomic<bool> recording_ = false;
  mutable SpinLock recorder_lock_;
  Ref<Recorder> recorder_;

  SpinLock branches_lock_;
  std::vector<Branch> branches_;
};

// Runs a module's constructors or destructors, outside the program's streams, and returns when they are done.
Status run_module_kernel(const Ref<Function>& function);

// Waits for all work on a device, that of destroyed streams included.
Status synchronize_device(const Device& device);
// Waits for the work of every device that can access the memory.
Status wait_for_users(const Allocation& allocation);

}  // namespace coxa
