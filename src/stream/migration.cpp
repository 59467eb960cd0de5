#include "stream/migration.h"

#include <sys/mman.h>

#include "hsa/virtual_memory.h"

namespace coxa {

Status prefetch_in_order(Stream& stream, const ManagedRange& range, uint64_t agent) {
  if (stream.recorder()) return {};
  if (!range.migrates()) return stream.pass_gate();
  const Ref<Marker> done = TRY(Marker::create(stream.device(), Marker::Waking::yes, Marker::Source::other));
  const auto prefetch = [&](Timeline::Writer& writer) -> Status {
    const Ref<Marker> after = TRY(writer.mark_if_busy(Audience::host));
    TRY(range.pages.prefetch(agent, after ? &after->signal() : nullptr, done->signal()));
    writer.add_outside_work(done);
    if (after) writer.retain(*after);
    return {};
  };
  return stream.as_work([&] { return stream.timeline().write(prefetch); });
}

Status discard_in_order(Stream& stream, std::vector<ManagedRange> ranges) {
  std::erase_if(ranges, [](const ManagedRange& range) { return !range.migrates(); });
  if (stream.recorder()) return {};
  if (ranges.empty()) return stream.pass_gate();
  return stream.as_work([&] {
    return stream.call_on_host([ranges = std::move(ranges)] {
      for (const ManagedRange& range : ranges) {
        const uint64_t start = address_of(range.pages.start);
        const uint64_t first = align_up(start, hsa::kPageBytes),
                       end = align_down(start + range.pages.size, hsa::kPageBytes);
        if (first < end) madvise(pointer_to(first), end - first, MADV_DONTNEED);
      }
    });
  });
}

}  // namespace coxa
