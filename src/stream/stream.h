// A stream: a timeline, the null stream's ordering, and the host work that takes turns with the device's.
#pragma once

#include <functional>

#include "base/handles.h"
#include "stream/operation.h"
#include "stream/timeline.h"

namespace coxa {

class Stream;
struct NullOrder;

// Takes a stream's work in place of the device while the stream is being captured.
class Recorder : public RefCounted {
 public:
  virtual Status record(Stream& stream, const Operation& operation) = 0;
};

// Any thread may call anything.
class Stream : public RefCounted {
 public:
  using Handle = hipStream_t;
  static constexpr HandleKind kKind = HandleKind::stream;

  enum class Kind { blocking, non_blocking, null };

  Stream(const Device& device, Kind kind, hsa::QueueOptions options = {});
  static Stream& null(const Device& device);

  const Device& device() const { return timeline_->device(); }
  Kind kind() const { return kind_; }
  Timeline& timeline() const { return *timeline_; }

  // Queues the operation behind the stream's earlier work, and behind what the null stream's rules add.
  Status submit(const Operation& operation);

  // Call these around anything else that counts as work under the null stream's rules.
  Status begin_work();
  void end_work();
  template <class Enqueue>
  Status as_work(Enqueue enqueue) {
    TRY(begin_work());
    Status status = enqueue();
    end_work();
    return status;
  }

  // On the null stream, these cover the device's blocking streams too.
  Status synchronize();
  Result<bool> query();

  // The parts that operations are made of. They know nothing of the null stream.
  //
  // The launch must be valid. `keep` stays alive until it has retired.
  Status dispatch(const Launch& launch, std::span<const RefCounted* const> keep = {});
  // Runs `task` on a background thread once the stream's earlier work is done, or a GPU has faulted.
  // A stream's tasks run one at a time and in order, and may block.
  Status after_work(std::function<void()> task);
  // The same, and later work waits for the task's marker. The task reaches it, or makes it the completion signal of
  // some other engine.
  Status hand_over(std::function<void(const Ref<Marker>& done)> task);
  // The same, and later work waits until the task returns.
  Status call_on_host(std::function<void()> task);

  // Null unless the stream is being captured.
  Ref<Recorder> recorder() const;
  // False if it is being captured already.
  bool begin_recording(Ref<Recorder> recorder);
  void end_recording();

  // A non-blocking stream that lasts as long as this one and has its priority, for a branch of a graph launched here.
  // One device and number always give one stream.
  Stream& branch(const Device& on, size_t number);
  std::mutex graph_mutex;  // held while a graph is queued, so that the parts of two never mix

  Handle handle = nullptr;                                      // null for the null stream
  std::atomic<hsa::Waiting> waiting = hsa::Waiting::automatic;  // in synchronize()

 private:
  struct HostTask {
    Ref<Marker> after;
    std::function<void()> run;
    Ref<Marker> then_reach;
  };

  struct Branch {
    size_t number;
    Ref<Stream> stream;
  };

  Status take_turn(HostTask task, const Ref<Marker>& done);
  void post(HostTask task);
  void run_host_tasks();

  const Kind kind_;
  const Ref<Timeline> timeline_;
  NullOrder& null_order_;
  std::atomic<uint64_t> null_work_seen_ = 0;

  std::atomic<bool> recording_ = false;
  mutable SpinLock recorder_lock_;
  Ref<Recorder> recorder_;

  SpinLock branches_lock_;
  std::vector<Branch> branches_;

  std::mutex host_mutex_;  // taken before the timeline's, so that tasks line up as their markers do
  Fifo<HostTask> host_tasks_;
  bool running_host_tasks_ = false;
};

// Runs a module's constructors or destructors, outside the program's streams, and returns when they are done.
Status run_module_kernel(const Ref<Function>& function);

// Waits for all work on a device, that of destroyed streams included.
Status synchronize_device(const Device& device);

}  // namespace coxa
