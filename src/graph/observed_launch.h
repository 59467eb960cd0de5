// One launch of a graph, as observers see it: each item follows its dependencies, whichever lanes carry them.
#pragma once

#include "graph/outline.h"

namespace coxa::graph {

// The stream's later work follows the whole graph once this is destroyed.
class ObservedLaunch {
 public:
  ObservedLaunch(const Outline& outline, const Stream& stream);
  ~ObservedLaunch();

  // Calls `enqueue`, whose work on that lane is the item's.
  Status queue(uint32_t item, Stream& lane, const std::function<Status()>& enqueue);

 private:
  const Frontier& frontier_of(uint32_t item);
  void enter(uint32_t item);

  const Outline& outline_;
  const Frontier& stream_;
  std::vector<Frontier> frontiers_;
  std::vector<bool> entered_;
};

}  // namespace coxa::graph
