// A stream capture: the graph that it builds, and where each of its streams has got to in that graph.
#pragma once

#include <memory>
#include <thread>

#include "graph/recapture.h"

namespace coxa::graph {

class CapturedStream;

// Any thread may call anything.
class Capture : public RefCounted {
 public:
  // With a null `graph` it makes one, which it destroys if the capture fails.
  static Status begin(Stream& origin, hipStreamCaptureMode mode, Ref<Graph> graph, Nodes dependencies);
  // It destroys the graph if it fails later, unless that is a node's.
  static Status begin_again(Stream& origin, hipStreamCaptureMode mode, const Ref<Graph>& graph,
                            const hipGraphRecaptureCallbackData& callback, Recapture::Describe describe);
  // Once the call is in the right thread and stream, all its streams are plain again, whatever the result.
  Result<hipGraph_t> end(const Stream& stream);

  static bool any_in_progress() { return Stream::gate.load(std::memory_order_acquire) != nullptr; }
  static std::vector<Ref<Capture>> all_in_progress();
  // Null unless the event's last record was in a capture that is still in progress.
  static Ref<Capture> of(const Event& event);

  // Of an event that was recorded here: what it stands for, and making a stream that is in no capture go on from it.
  std::vector<hipGraphNode_t> nodes_before(const Event& event);
  Status fork(Stream& stream, const Event& event);

  hipStreamCaptureStatus status() const { return status_; }
  void invalidate();
  // Whether any of its streams matches.
  bool includes(const std::function<bool(const Stream&)>& matches) const;

  const uint64_t id;
  const hipStreamCaptureMode mode;
  const std::thread::id thread = std::this_thread::get_id();
  const bool owns_graph;
  const Ref<Graph> graph;

 private:
  friend class CapturedStream;

  Capture(hipStreamCaptureMode mode, bool owns_graph, Ref<Graph> graph, std::unique_ptr<Recapture> recapture = nullptr);
  Status start(Stream& origin, Nodes dependencies);

  // These need the lock.
  Status check_active() const;
  Status enrol(Stream& stream, Nodes dependencies);
  Status check_joined() const;
  void dissolve(bool keep_graph);

  const std::unique_ptr<Recapture> recapture_;  // null unless it is one
  std::atomic<hipStreamCaptureStatus> status_ = hipStreamCaptureStatusActive;
  mutable std::mutex mutex_;                  // guards the streams' dependencies too
  std::vector<Ref<CapturedStream>> streams_;  // the origin is first
  std::vector<hipGraphNode_t> set_aside_;     // the dependencies that the program took away from the origin
  std::unordered_map<const Event*, std::vector<hipGraphNode_t>> events_;
};

// One stream's part in a capture. A failure to add to the graph invalidates the capture.
class CapturedStream final : public Recorder {
 public:
  CapturedStream(Capture& capture, Stream& stream) : capture(&capture), stream_(&stream) {}
  // Null unless the stream is being captured.
  static Ref<CapturedStream> of(const Stream& stream) {
    return Ref<CapturedStream>::adopt(static_cast<CapturedStream*>(stream.recorder().release()));
  }

  Status record(Stream& stream, const Operation& operation) override;
  Status add(WorkResult work);
  // The pool lends its device and its access.
  Result<void*> allocate(const Pool& pool, size_t bytes);
  Status free(void* address);

  Status record_event(Event& event);

  // The nodes that the next one will depend on. They stay put until the next call on this stream.
  Nodes dependencies() const;
  Status update_dependencies(Nodes nodes, bool replace);

  void invalidate() override { capture->invalidate(); }
  // If it is the origin, the capture goes too.
  void abandon() override;

  const Ref<Capture> capture;

 private:
  friend class Capture;

  template <class AddNode>
  Status advance(AddNode add_node);
  Result<hipGraphNode_t> advance_to_next(hipGraphNodeType type);  // in a recapture
  void depend_on(Nodes nodes);

  Ref<Stream> stream_;  // null once it has left the capture
  std::vector<hipGraphNode_t> dependencies_;
};

}  // namespace coxa::graph
