#include "graph/capture.h"

#include <algorithm>
#include "graph/capture_gate.h"
#include "hsa/system.h"
#include "memory/pool.h"

namespace coxa::graph {
namespace {

struct InProgress {
  std::mutex mutex;  // taken after a capture's
  std::vector<Ref<Capture>> captures;
};

constinit std::atomic<uint64_t> captures_begun = 0;

}  // namespace

Capture::Capture(hipStreamCaptureMode mode, bool owns_graph, Ref<Graph> graph, std::unique_ptr<Recapture> recapture)
    : id(++captures_begun),
      mode(mode),
      owns_graph(owns_graph),
      graph(std::move(graph)),
      recapture_(std::move(recapture)) {}

Status Capture::begin(Stream& origin, hipStreamCaptureMode mode, Ref<Graph> graph, Nodes dependencies) {
  const bool owns_graph = !graph;
  if (owns_graph) graph = TRY(Graph::create());
  TRY(graph->check(dependencies));
  return Ref(new Capture(mode, owns_graph, std::move(graph)))->start(origin, dependencies);
}

Status Capture::begin_again(Stream& origin, hipStreamCaptureMode mode, const Ref<Graph>& graph,
                            const hipGraphRecaptureCallbackData& callback, Recapture::Describe describe) {
  const Ref capture(
      new Capture(mode, !graph->is_nested(), graph, std::make_unique<Recapture>(graph, callback, describe)));
  if (graph->captures > 0 || graph->recapturing.exchange(true))
    return fail(hipErrorIllegalState, "another capture is using the graph");
  capture->recapture_->start();
  TRY(capture->start(origin, {}));
  graph->release_objects();
  return {};
}

Status Capture::start(Stream& origin, Nodes dependencies) {
  const std::scoped_lock lock(mutex_);
  ++graph->captures;
  {
    InProgress& all = immortal<InProgress>();
    const std::scoped_lock list_lock(all.mutex);
    all.captures.emplace_back(this);
    Stream::gate = check_uncapturable_work;
  }
  Status enrolled = enrol(origin, dependencies);
  if (!enrolled.ok()) dissolve(recapture_ != nullptr);
  return enrolled;
}

Result<hipGraph_t> Capture::end(const Stream& stream) {
  const std::scoped_lock lock(mutex_);
  if (streams_.empty()) return fail(hipErrorIllegalState, "the stream is not being captured");
  if (streams_.front()->stream_.get() != &stream)
    return fail(hipErrorStreamCaptureUnmatched, "the capture began on another stream");
  if (mode != hipStreamCaptureModeRelaxed && thread != std::this_thread::get_id()) {
    return fail(hipErrorStreamCaptureWrongThread, "only a relaxed capture can be ended by another thread");
  }
  Status status = check_active();
  if (status.ok()) status = recapture_ ? recapture_->check_complete() : check_joined();
  dissolve(status.ok());
  if (!status.ok()) return status;
  return graph->handle();
}

std::vector<Ref<Capture>> Capture::all_in_progress() {
  if (!any_in_progress()) return {};
  InProgress& all = immortal<InProgress>();
  const std::scoped_lock lock(all.mutex);
  return all.captures;
}

void Capture::invalidate() {
  hipStreamCaptureStatus expected = hipStreamCaptureStatusActive;
  status_.compare_exchange_strong(expected, hipStreamCaptureStatusInvalidated);
}

bool Capture::includes(const std::function<bool(const Stream&)>& matches) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(streams_,
                             [&](const Ref<CapturedStream>& each) { return each->stream_ && matches(*each->stream_); });
}

Status Capture::check_active() const {
  if (status_ == hipStreamCaptureStatusActive) return {};
  return fail(hipErrorStreamCaptureInvalidated, "an earlier call spoiled the capture");
}

Status Capture::enrol(Stream& stream, Nodes dependencies) {
  Ref<CapturedStream> part = make_ref<CapturedStream>(*this, stream);
  part->depend_on(dependencies);
  if (!stream.begin_recording(part)) return fail(hipErrorIllegalState, "the stream is being captured already");
  streams_.push_back(std::move(part));
  return {};
}

Status Capture::check_joined() const {
  std::vector<hipGraphNode_t> forked, joined = set_aside_;
  for (const Ref<CapturedStream>& each : streams_) {
    std::vector<hipGraphNode_t>& list = each == streams_.front() ? joined : forked;
    list.insert(list.end(), each->dependencies_.begin(), each->dependencies_.end());
  }
  if (graph->precede(forked, joined)) return {};
  return fail(hipErrorStreamCaptureUnjoined, "a forked stream has work that the first stream did not wait for");
}

// The caller has a reference to the capture.
void Capture::dissolve(bool keep_graph) {
  status_ = hipStreamCaptureStatusNone;
  for (const Ref<CapturedStream>& each : std::exchange(streams_, {})) {
    if (const Ref<Stream> stream = std::move(each->stream_)) stream->end_recording();
  }
  --graph->captures;
  if (recapture_) graph->recapturing = false;
  if (owns_graph && !keep_graph) graph->close();
  InProgress& all = immortal<InProgress>();
  const std::scoped_lock lock(all.mutex);
  std::erase(all.captures, Ref(this));
  if (all.captures.empty()) Stream::gate = nullptr;
}

Ref<Capture> Capture::of(const Event& event) {
  if (event.capture.load(std::memory_order_relaxed) == 0) [[likely]]
    return nullptr;
  for (const Ref<Capture>& capture : all_in_progress()) {
    if (capture->id == event.capture) return capture;
  }
  return nullptr;
}

std::vector<hipGraphNode_t> Capture::nodes_before(const Event& event) {
  const std::scoped_lock lock(mutex_);
  return events_[&event];
}

Status Capture::fork(Stream& stream, const Event& event) {
  const std::scoped_lock lock(mutex_);
  TRY(check_active());
  if (stream.kind() != Stream::Kind::null) return enrol(stream, events_[&event]);
  invalidate();
  return fail(hipErrorStreamCaptureImplicit, "the null stream cannot join a capture");
}

template <class AddNode>
Status CapturedStream::advance(AddNode add_node) {
  const std::scoped_lock lock(capture->mutex_);
  TRY(capture->check_active());
  Result<hipGraphNode_t> node = add_node(*capture->graph);
  if (!node.ok()) {
    capture->invalidate();
    return std::move(node).status();
  }
  dependencies_.assign(1, *node);
  return {};
}

Status CapturedStream::record(Stream& stream, const Operation& operation) { return add(make_work(stream, operation)); }

Result<hipGraphNode_t> CapturedStream::advance_to_next(hipGraphNodeType type) {
  const std::scoped_lock lock(capture->mutex_);
  TRY(capture->check_active());
  dependencies_.assign(1, TRY(capture->recapture_->take_next(dependencies_, type)));
  return dependencies_.front();
}

Status CapturedStream::add(WorkResult work) {
  if (capture->recapture_ && work.ok()) {
    const hipGraphNode_t node = TRY(advance_to_next((*work)->type));
    return capture->recapture_->update(node, *std::move(work));
  }
  return advance(
      [&](Graph& graph) -> Result<hipGraphNode_t> { return graph.add(dependencies_, TRY(std::move(work))); });
}

Result<void*> CapturedStream::allocate(const Pool& pool, size_t bytes) {
  if (!Pool::is_on_device(pool.properties)) return fail(hipErrorNotSupported, "a graph allocates only device memory");
  AllocationRequest request = {.sharing = {&pool.device()}};
  std::vector<hipMemAccessDesc> access;
  for (const Device& device : hsa::devices()) {
    const hipMemAccessFlags flags = pool.access(device);
    request.allow(device, flags);
    if (flags != hipMemAccessFlagsProtNone) access.push_back({{hipMemLocationTypeDevice, device.index}, flags});
  }
  request.params = {pool.properties, access.data(), access.size(), bytes};
  request.params.poolProps.handleTypes = hipMemHandleTypeNone;
  if (capture->recapture_)
    return capture->recapture_->repeat_allocation(TRY(advance_to_next(AllocationWork::kType)), request);
  void* address = nullptr;
  TRY(advance([&](Graph& graph) { return graph.add_allocation(dependencies_, request, &address); }));
  return address;
}

Status CapturedStream::free(void* address) {
  if (capture->recapture_) return capture->recapture_->repeat_free(TRY(advance_to_next(FreeWork::kType)), address);
  TRY(MemoryBooks::get().find(address));  // a wrong pointer is the caller's error, and no harm to the capture
  return advance([&](Graph& graph) { return graph.add_free(dependencies_, address); });
}

Status CapturedStream::record_event(Event& event) {
  const std::scoped_lock lock(capture->mutex_);
  TRY(capture->check_active());
  capture->events_[&event] = dependencies_;
  event.capture = capture->id;
  return {};
}

Nodes CapturedStream::dependencies() const {
  const std::scoped_lock lock(capture->mutex_);
  return dependencies_;
}

Status CapturedStream::update_dependencies(Nodes nodes, bool replace) {
  // The program may be passing back the very array that dependencies() gave it.
  const std::vector copy(nodes.begin(), nodes.end());
  const std::scoped_lock lock(capture->mutex_);
  TRY(capture->check_active());
  TRY(capture->graph->check(copy));
  if (replace) {
    std::vector<hipGraphNode_t>& set_aside = capture->set_aside_;
    if (capture->streams_.front().get() == this)
      set_aside.insert(set_aside.end(), dependencies_.begin(), dependencies_.end());
    dependencies_.clear();
  }
  depend_on(copy);
  return {};
}

void CapturedStream::depend_on(Nodes nodes) {
  for (const hipGraphNode_t node : nodes) {
    if (std::ranges::find(dependencies_, node) == dependencies_.end()) dependencies_.push_back(node);
  }
}

void CapturedStream::abandon() {
  const std::scoped_lock lock(capture->mutex_);
  if (!stream_) return;
  if (capture->streams_.front().get() == this) return capture->dissolve(false);
  std::exchange(stream_, nullptr)->end_recording();
}

}  // namespace coxa::graph
