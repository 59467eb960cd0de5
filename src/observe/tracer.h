// The protocol of hipRegisterTracerCallback, through which roctracer and its kin follow calls and devices' work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace coxa::observe {

using TracerCallback = int (*)(uint32_t domain, uint32_t operation, void* data);

// Any thread, at any time. Null removes it.
void set_tracer(TracerCallback callback);
bool has_tracer();

// The name of a kind of work in an activity record.
const char* activity_name(uint32_t kind);

// One argument of a call. After a pointer to an object, the tracer's record has room for a copy of that object.
struct TracerArgument {
  struct Shape {
    size_t size = 0, alignment = 1;
  };

  const void* value;
  Shape shape, pointee;
};

// Tells the tracer that a call begins, and at its own end that the call ends and what work has finished.
class TracerCall {
 public:
  // `id` is zero for a function that AMD's tracers do not know.
  TracerCall(uint32_t id, std::span<const TracerArgument> arguments);
  TracerCall(const TracerCall&) = delete;
  ~TracerCall();

 private:
  // AMD's layout since HIP 6. The largest arguments are those of hipGetDeviceProperties.
  struct Record {
    uint64_t correlation;
    uint32_t phase;
    alignas(8) std::byte arguments[1496];
    uint64_t tracers_own[3];
    void (*enter)(uint32_t id, Record* record);
    void (*exit)(uint32_t id, Record* record);
  };
  static_assert(offsetof(Record, arguments) == 16 && offsetof(Record, enter) == 1536);

  const uint32_t id_;
  uint64_t outer_correlation_ = 0;
  bool is_followed_ = false;
  Record record_ = {};
};

}  // namespace coxa::observe
