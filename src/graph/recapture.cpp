#include "graph/recapture.h"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace coxa::graph {
namespace {

Status mismatch(const char* why) { return fail(hipErrorGraphRecaptureFailure, "{}", why); }

auto fields(const Place& place) { return std::tuple(place.start(), place.pitch, place.rows, place.array); }
auto fields(const MemoryWord& word) { return std::tie(word.action, word.bytes, word.address, word.value, word.mask); }

bool same(const KernelWork& one, const KernelWork& other) {
  const Launch &a = one.launch, &b = other.launch;
  return std::tie(a.function, a.blocks, a.block, a.remainder, a.shared_bytes) ==
             std::tie(b.function, b.blocks, b.block, b.remainder, b.shared_bytes) &&
         std::ranges::all_of(a.function->info.parameters, [&](const auto& each) {
           return std::memcmp(&a.packed_arguments[each.offset], &b.packed_arguments[each.offset], each.size) == 0;
         });
}
bool same(const CopyWork& one, const CopyWork& other) {
  const Copy &a = one.copy, &b = other.copy;
  return fields(a.to) == fields(b.to) && fields(a.from) == fields(b.from) && a.box == b.box && a.kind == b.kind;
}
bool same(const FillWork& one, const FillWork& other) {
  const Fill &a = one.fill, &b = other.fill;
  return a.to.start() == b.to.start() && (a.box.height == 1 || a.to.pitch == b.to.pitch) &&
         std::tie(a.box, a.value, a.element_bytes) == std::tie(b.box, b.value, b.element_bytes);
}
bool same(const HostWork& a, const HostWork& b) {
  return a.call.function == b.call.function && a.call.data == b.call.data;
}
bool same(const RecordWork& a, const RecordWork& b) { return a.event == b.event; }
bool same(const WaitWork& a, const WaitWork& b) { return a.event == b.event; }
bool same(const WordsWork& a, const WordsWork& b) {
  return std::ranges::equal(a.words, b.words, [](const auto& x, const auto& y) { return fields(x) == fields(y); });
}

// A kernel's attributes do not count.
template <class... Kinds>
bool same_as_any_of(const Work& a, const Work& b) {
  return ((a.as<Kinds>() && b.as<Kinds>() && same(*a.as<Kinds>(), *b.as<Kinds>())) || ...);
}

}  // namespace

Result<hipGraphNode_t> Recapture::take_next(Nodes dependencies, hipGraphNodeType type) {
  if (stopped_) return mismatch("an earlier call ended the recapture");
  if (taken_ == nodes_.size()) return mismatch("the graph has no more nodes");
  const hipGraphNode_t node = nodes_[taken_];
  if (TRY(graph_->work(node))->type != type) return mismatch("the graph's next node is of another type");
  std::vector ours = TRY(graph_->neighbours(node, Topology::incoming));
  std::vector theirs(dependencies.begin(), dependencies.end());
  std::ranges::sort(ours);
  std::ranges::sort(theirs);
  if (ours != theirs) return mismatch("the graph's next node has other dependencies");
  ++taken_;
  return node;
}

Status Recapture::check_complete() const {
  if (spoilt_) return mismatch("a memory node was captured with other parameters");
  if (taken_ == nodes_.size()) return {};
  return fail(hipErrorGraphRecaptureFailure, "only {} of the graph's {} nodes were captured", taken_, nodes_.size());
}

// Whether the program agrees.
bool Recapture::ask(hipGraphNode_t node, const Work& old, const hipGraphNodeParams& fresh,
                    hipGraphRecaptureStatus status) const {
  if (!callback_.callbackFunc) return true;
  std::vector<void*> arguments;
  const hipGraphNodeParams original = describe_(old, arguments);
  return callback_.callbackFunc(callback_.userData, node, &original, &fresh, status) == hipSuccess;
}

Status Recapture::update(hipGraphNode_t node, Ref<const Work> fresh) {
  const Ref<const Work> old = TRY(graph_->work(node));
  graph_->refused_edit.store(hipSuccess);
  if (!same_as_any_of<KernelWork, CopyWork, FillWork, HostWork, RecordWork, WaitWork, WordsWork>(*old, *fresh)) {
    std::vector<void*> arguments;
    const bool fits = fresh->may_replace(*old) == hipGraphExecUpdateSuccess;
    if (!ask(node, *old, describe_(*fresh, arguments),
             fits ? hipGraphRecaptureEligibleForUpdate : hipGraphRecaptureIneligibleForUpdate)) {
      stopped_ = true;
      return mismatch("the callback refused the change");
    }
  }
  TRY(graph_->set_work(node, std::move(fresh)));
  const hipError_t refusal = graph_->refused_edit;
  return refusal == hipSuccess ? Status() : fail(refusal, "the callback tried to add or destroy a node");
}

Status Recapture::spoil(hipGraphNode_t node, const Work& old, const hipGraphNodeParams& fresh) {
  spoilt_ = stopped_ = true;
  ask(node, old, fresh, hipGraphRecaptureError);
  return mismatch("the parameters of a memory node are fixed");
}

Result<void*> Recapture::repeat_allocation(hipGraphNode_t node, const AllocationRequest& request) {
  const Ref<const Work> work = TRY(graph_->work(node));
  const AllocationWork& old = *work->as<AllocationWork>();
  if (old.params.bytesize == request.params.bytesize && old.block()->suits(request)) return old.params.dptr;
  return spoil(node, old, {.type = old.type, .alloc = request.params});
}

Status Recapture::repeat_free(hipGraphNode_t node, void* address) {
  const Ref<const Work> old = TRY(graph_->work(node));
  if (old->as<FreeWork>()->block()->address() == address) return {};
  return spoil(node, *old, {.type = old->type, .free = {address}});
}

}  // namespace coxa::graph
