// The values that a stream submits, a capture records and a graph node holds.
#pragma once

#include <variant>

#include "stream/kernels/arguments.h"
#include "stream/launch.h"
#include "stream/transfer.h"

namespace coxa {

struct HostCall {
  hipHostFn_t function = nullptr;
  void* data = nullptr;
};

// Changes a word of memory, or waits until it meets a condition.
struct MemoryWord {
  using Action = kernels::WordAction;

  Action action = Action::write;
  uint32_t bytes = 4;  // or 8
  void* address = nullptr;
  uint64_t value = 0;
  uint64_t mask = UINT64_MAX;

  bool waits() const { return action < Action::write; }
};

using Operation = std::variant<Launch, Copy, Fill, HostCall, MemoryWord>;

}  // namespace coxa
