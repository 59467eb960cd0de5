// One finding, as read from a line of the checker's log.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coxa/check/kinds.h"
#include "coxa/output.h"

namespace coxa::tools {

struct Frame {
  std::string function;
  std::string file;  // with no line, it is an offset into a binary, or empty for a function of HIP
  uint32_t line = 0;
  std::string folder;  // that the compiler ran in, if the file's path is relative

  // Ownership sets these.
  std::string path;     // the file, as found on this machine
  bool is_own = false;  // it is the user's, and no library's

  // FILE:LINE, relative to the working folder if it is in there.
  std::string place() const;
};

using Stack = std::vector<Frame>;  // innermost first

// Null if it has none.
const Frame* first_own(const Stack& stack);

struct Access {
  enum class By : uint8_t { kernel, transfer, host };

  By by = By::kernel;
  std::string action, kernel;
  std::optional<uint64_t> operation, bytes;
  std::array<uint64_t, 3> thread = {}, block = {};
  Stack in_kernel, on_host;

  // The one that made the access, and not the one that launched its kernel.
  const Stack& stack() const { return by == By::kernel ? in_kernel : on_host; }
  // The user's nearest line, in the kernel or else on the host. Null if there is none.
  const Frame* own_line() const;
};

struct Finding {
  struct Memory {
    std::string kind, name;
    int64_t size = 0, offset = 0;
    Stack allocated_at, freed_at;
  };
  // Where bits that were never written decided something.
  struct Use {
    std::string as;
    Stack stack;
  };

  // None if the entry is not a finding of a known kind.
  static std::optional<Finding> read(const Report& entry);

  const Kind* kind = nullptr;
  Severity severity = Severity::error;
  uint64_t count = 0, leaked_bytes = 0;
  std::string address, detail;
  std::vector<Access> accesses;
  std::optional<Memory> memory;
  std::optional<Use> use;

  bool is_leak() const { return kind->name == "leak"; }
  // The user's line that its report starts with. Null if there is none.
  const Frame* own_line() const;
  std::vector<Stack*> stacks();
};

}  // namespace coxa::tools
