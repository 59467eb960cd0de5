#include "graph/observed_launch.h"

namespace coxa::graph {
namespace {

// Other work only orders the rest. A conditional node's bodies are launches of their own.
std::optional<Operation> operation_of(const Work& work) {
  if (const auto* kernel = work.as<KernelWork>()) return kernel->launch;
  if (const auto* copy = work.as<CopyWork>()) return copy->copy;
  if (const auto* fill = work.as<FillWork>()) return fill->fill;
  if (const auto* host = work.as<HostWork>()) return host->call;
  if (const auto* words = work.as<WordsWork>(); words && !words->words.empty()) return words->words.front();
  return std::nullopt;
}

}  // namespace

ObservedLaunch::ObservedLaunch(const Outline& outline, const Stream& stream)
    : outline_(outline),
      stream_(stream.timeline().frontier.joined()),
      frontiers_(outline.items.size()),
      entered_(outline.items.size()) {}

ObservedLaunch::~ObservedLaunch() {
  for (uint32_t item = 0; item < frontiers_.size(); ++item) frontier_of(item);
  for (const Frontier& frontier : frontiers_) stream_.follow(frontier);
}

Status ObservedLaunch::queue(uint32_t item, Stream& lane, const std::function<Status()>& enqueue) {
  const Frontier::Scope scope(frontier_of(item));
  const std::optional<Operation> operation = operation_of(*outline_.items[item].work);
  return operation ? lane.timeline().observe(*operation, enqueue) : enqueue();
}

// Items that queue nothing are in no step, so they are entered through those that depend on them.
const Frontier& ObservedLaunch::frontier_of(uint32_t wanted) {
  for (std::vector<uint32_t> stack = {wanted}; !stack.empty();) {
    const uint32_t item = stack.back();
    const size_t depth = stack.size();
    if (!entered_[item]) {
      for (const uint32_t dependency : outline_.dependencies_of(outline_.items[item]))
        if (!entered_[dependency]) stack.push_back(dependency);
      if (stack.size() != depth) continue;
      enter(item);
    }
    stack.pop_back();
  }
  return frontiers_[wanted];
}

void ObservedLaunch::enter(uint32_t index) {
  const Outline::Item& item = outline_.items[index];
  const Frontier& frontier = frontiers_[index];
  entered_[index] = true;
  if (item.dependency_count == 0) frontier.follow(stream_);
  for (const uint32_t dependency : outline_.dependencies_of(item)) frontier.follow(frontiers_[dependency]);
  if (const auto* allocation = item.work->as<AllocationWork>()) {
    notify(&Observer::allocate_in_order, frontier, address_of(allocation->params.dptr), allocation->params.bytesize);
  } else if (const auto* free = item.work->as<FreeWork>()) {
    notify(&Observer::free_in_order, frontier, address_of(free->block()->address()));
  }
}

}  // namespace coxa::graph
