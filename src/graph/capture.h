// A stream capture: the graph that it builds, and where each of its streams has got to in that graph.
#pragma once

#include <thread>

#include "graph/graph.h"

namespace coxa::graph {

class CapturedStream;

// Any thread may call anything.
class Capture : public RefCounted {
 public:
  // With a null `graph` it makes one, which it destroys if the capture fails.
  static Status begin(Stream& origin, hipStreamCaptureMode mode, Ref<Graph> graph, Nodes dependencies);
  // Once the call is in the right thread and stream, all its streams are plain again, whatever the result.
  Result<hipGraph_t> end(const Stream& stream);

  static bool any_in_progress() { return in_progress_.load(std::memory_order_acquire) != 0; }
  static std::vector<Ref<Capture>> all_in_progress();

  hipStreamCaptureStatus status() const { return status_; }
  void invalidate();
  // Whether any of its streams matches.
  bool includes(const std::function<bool(const Stream&)>& matches) const;
  // Whether it has a stream that this null stream would wait for.
  bool holds_up(const Stream& null_stream) const;
  // To the calling thread, which is in that mode.
  bool forbids_unsafe_calls(hipStreamCaptureMode thread_mode) const;

  const uint64_t id;
  const hipStreamCaptureMode mode;
  const std::thread::id thread = std::this_thread::get_id();
  const bool owns_graph;
  const Ref<Graph> graph;

 private:
  friend class CapturedStream;
  friend struct CapturedPlace;

  Capture(hipStreamCaptureMode mode, bool owns_graph, Ref<Graph> graph);

  // These need the lock.
  Status check_active() const;
  Status enrol(Stream& stream, Nodes dependencies);
  Status check_joined() const;
  void dissolve(bool succeeded);

  static inline constinit std::atomic<size_t> in_progress_ = 0;

  std::atomic<hipStreamCaptureStatus> status_ = hipStreamCaptureStatusActive;
  mutable std::mutex mutex_;                  // guards the streams' places too
  std::vector<Ref<CapturedStream>> streams_;  // the origin is first
  std::vector<hipGraphNode_t> set_aside_;     // the dependencies that the program took away from the origin
};

// Where an event was recorded in a capture.
struct CapturedPlace : RefCounted {
  // Null unless the event's last record was in a capture that is still in progress.
  static Ref<CapturedPlace> of(const Event& event);

  // Makes a stream that is in no capture part of this one, from here on.
  Status fork(Stream& stream) const;

  Ref<Capture> capture;
  std::vector<hipGraphNode_t> nodes;
};

// One stream's part in a capture. A failure to add to the graph invalidates the capture.
class CapturedStream final : public Recorder {
 public:
  CapturedStream(Capture& capture, Stream& stream) : capture(&capture), stream_(&stream) {}
  // Null unless the stream is being captured.
  static Ref<CapturedStream> of(const Stream& stream);

  Status record(Stream& stream, const Operation& operation) override;
  Status add(WorkResult work);
  Result<void*> allocate(const AllocationRequest& request);
  Status free(void* address);

  Status record_event(Event& event);
  Status wait_for(const CapturedPlace& place);

  // The nodes that the next one will depend on. They stay put until the next call on this stream.
  Nodes dependencies() const;
  Status update_dependencies(Nodes nodes, bool replace);

  // The stream is going away. If it is the origin, so does the capture.
  void abandon();

  const Ref<Capture> capture;

 private:
  friend class Capture;

  template <class AddNode>
  Status advance(AddNode add_node);
  void depend_on(Nodes nodes);

  Ref<Stream> stream_;  // null once it has left the capture
  std::vector<hipGraphNode_t> dependencies_;
};

}  // namespace coxa::graph
