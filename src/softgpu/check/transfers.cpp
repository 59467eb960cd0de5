#include "softgpu/check/transfers.h"

#include <algorithm>

#include "base/bits.h"

namespace coxa::check {
namespace {

constexpr uint64_t kLongestPart = kGiB;

// One side of a copy, within `extent`.
void check_side(Program& program, const User& copy, const Extent& extent, uint64_t address, uint32_t size,
                bool writes) {
  if (!extent.allocation) return;
  const AllocationInfo& info = extent.allocation->info;
  HappensBefore view(copy.operations, copy.operation, copy.predecessors);
  const Finding::Side side = {view.now, writes};
  History* history = extent.history();
  if (!history) {
    if (extent.in_arena && !extent.allocation->staging_may_reuse)
      program.findings.report({Finding::Kind::use_after_free, address, side}, info);
    return;
  }

  const Footprint print = Footprint::of_range(address, size);
  if (writes) history->written.add(address - info.address, size);
  if (extent.allocation->page_uses) program.host_guard.add_use(extent.allocation, copy.operation, writes, print);
  if (const auto lease = history->lease(copy, writes, nullptr)) {
    program.backlog.add(copy.operation, extent.allocation->history);
    program.backlog.limit();
    if (history->note(*lease, view.moment(), print)) return;
  }
  std::vector<Conflict> conflicts;
  history->shadow_for(copy, writes).check(view, writes, std::array{Run{address, size, 0}}, info.address, 1, conflicts);
  for (const Conflict& conflict : conflicts) {
    const Finding::Side earlier = {conflict.earlier, conflict.earlier_writes};
    if (!may_be_flag(side, earlier))
      program.findings.report({Finding::Kind::race, info.address + conflict.offset, side, earlier}, info);
  }
}

}  // namespace

void check_copy(Program& program, const User& copy, uint64_t to, uint64_t from, uint64_t size) {
  program.channels.open_store_channel(copy.operations, copy.operation, copy.predecessors);
  for (uint64_t part = 0; size != 0; to += part, from += part, size -= part) {
    const Extent target = program.allocations.find(to), source = program.allocations.find(from);
    part = std::min({size, target.end - to, source.end - from, kLongestPart});
    check_side(program, copy, source, from, part, false);
    check_side(program, copy, target, to, part, true);
    if (!source.history() || !target.history()) continue;
    target.history()->written.inherit(to - target.allocation->info.address, source.history()->written,
                                      from - source.allocation->info.address, part);
  }
}

void check_free(Program& program, const User& free, const Allocation& allocation, uint32_t host_stack) {
  program.allocations.free(allocation, host_stack);
  if (allocation.history->is_wholly_before(free.predecessors)) return;
  AllocationInfo info = allocation.info;
  info.freed_at = host_stack;
  HappensBefore view(free.operations, free.operation, free.predecessors);
  for (const Conflict& conflict : allocation.history->settle().unordered_accesses(view, 0, info.size)) {
    program.findings.report(
        {Finding::Kind::use_after_free, info.address + conflict.offset, {conflict.earlier, conflict.earlier_writes}},
        info);
  }
}

}  // namespace coxa::check
