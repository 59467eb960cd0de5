// An execution context: a share of a device's compute units, and the streams that run on it.
#pragma once

#include <hip/api/execution_context.h>

#include "stream/event.h"
#include "stream/unit_set.h"

namespace coxa {

// Any thread may call anything. A device's primary context has all its units, and covers all its streams, those of
// other contexts too.
class ExecutionContext : public RefCounted {
 public:
  using Handle = hipExecutionCtx_t;
  static constexpr HandleKind kKind = HandleKind::execution_context;

  enum class Kind { primary, green };

  ExecutionContext(const Device& device, const UnitSet& units, Kind kind);

  // The stream has a handle. A green context gives it its own mask.
  Result<Ref<Stream>> create_stream(Stream::Kind kind, hsa::QueueOptions options);

  // These cover the work so far of all its streams, destroyed ones included.
  Status record(Event& event);
  Status synchronize();
  // All later work waits, in streams that are yet to be made too.
  Status wait_for(Event& event);

  // Its streams take no more work, and their captures are spoilt. What they have still runs.
  void close();

  const Device& device;
  const UnitSet units;
  const bool is_primary;
  const uint64_t id;

 private:
  Status pass_gates() const;
  bool covers(const Timeline& timeline) const { return is_primary || timeline.context == id; }
  std::vector<Ref<Stream>> streams() const;
  std::vector<Ref<Timeline>> busy_timelines() const;
  Status pass_on_waits(Stream& stream);

  // Neither runs anything. The first waits for the others' work, and the second for the events that they must.
  const Ref<Stream> gathering_, waiting_;
  std::atomic<bool> has_waited_ = false;
};

}  // namespace coxa
