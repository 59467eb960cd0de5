// The values that a stream submits, a capture records and a graph node holds.
#pragma once

#include <variant>

#include "stream/launch.h"
#include "stream/transfer.h"

namespace coxa {

struct HostCall {
  hipHostFn_t function = nullptr;
  void* data = nullptr;
};

// Changes a word of memory, or waits until it meets a condition.
struct MemoryWord {
  // The conditions, on the word after masking: at least `value`; equal to it; shares a set bit with it; a bit is clear
  // in both; at most `value`; not equal to it.
  enum class Action : uint32_t {
    wait_at_least,
    wait_equal,
    wait_and,
    wait_nor,
    wait_at_most,
    wait_unequal,
    write,
    add,
    subtract
  };

  Action action = Action::write;
  uint32_t bytes = 4;  // or 8
  void* address = nullptr;
  uint64_t value = 0;
  uint64_t mask = UINT64_MAX;
};

using Operation = std::variant<Launch, Copy, Fill, HostCall, MemoryWord>;

}  // namespace coxa
