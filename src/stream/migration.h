// Moving and discarding managed pages in stream order. Both are hints, so a capture leaves them out.
#pragma once

#include "hsa/host_pages.h"
#include "memory/host_memory.h"
#include "stream/stream.h"

namespace coxa {

struct ManagedRange {
  // Otherwise its pages stay where they are, and prefetches and discards do nothing.
  bool migrates() const { return !allocation || coxa::migrates(*allocation); }
  bool takes_advice() const { return !allocation || coxa::takes_advice(*allocation); }

  hsa::SharedPages pages;
  Ref<Allocation> allocation;  // null for the program's own pages
};

Status prefetch_in_order(Stream& stream, const ManagedRange& range, uint64_t agent);
// The whole pages within the ranges lose their contents and give their memory back.
Status discard_in_order(Stream& stream, std::vector<ManagedRange> ranges);

}  // namespace coxa
