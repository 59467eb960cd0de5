// The kinds of finding that the checker logs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace coxa::tools {

enum class Severity : uint8_t { error, warning, note };

// SARIF's levels have the same names.
constexpr const char* name_of(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

struct Kind {
  std::string_view name;
  Severity severity;  // unless --error names it
  std::string_view title, meaning, remedy;
};

inline constexpr Kind kKinds[] = {
    {"out-of-bounds", Severity::error, "access out of bounds",
     "A kernel, copy or fill reaches outside the memory that it was given.",
     "Compare the index with the size of the allocation, above all in a grid's last block."},
    {"use-after-free", Severity::error, "use after free",
     "Memory is used after it was freed, or nothing orders the use before a stream-ordered free.",
     "Free it after its last use, on the same stream or after an event that follows that use."},
    {"uninitialized", Severity::error, "use of memory that was never written",
     "A value from memory that nothing has written decides a branch, an address or an output.",
     "Write the memory first. Neither hipMalloc nor __shared__ clears it."},
    {"race", Severity::error, "race", "Nothing orders two accesses to the same bytes, and one of them writes.",
     "Put a barrier, an event or a wait between them, or make both atomic."},
    {"barrier", Severity::warning, "barrier that part of a block skips",
     "Some threads of a block wait at a barrier that others do not reach.",
     "Move the barrier to where every thread of the block passes it."},
    {"fence", Severity::warning, "missing fence",
     "A flag hands data from one thread to another with no fence beside it.",
     "Release before setting the flag and acquire after reading it, as __threadfence() does."},
    {"scope", Severity::warning, "scope too narrow",
     "The scope of an atomic or a fence leaves out a thread that relies on it.",
     "Use a scope that holds both threads: the device's between blocks, and the system's between devices."},
    {"host-access", Severity::warning, "host access to memory in use",
     "The host touches managed or pinned memory that queued work is using.",
     "Wait for the stream, or for an event after the work, before the host touches the memory."},
    {"leak", Severity::note, "memory never freed", "Device memory is still allocated when the program ends.",
     "Free it, or suppress the note if it is meant to last."},
};

// Null if there is none.
inline const Kind* find_kind(std::string_view name) {
  const Kind* kind = std::ranges::find(kKinds, name, &Kind::name);
  return kind == std::end(kKinds) ? nullptr : kind;
}

}  // namespace coxa::tools
