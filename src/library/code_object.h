// Checked machine code for one target, with its kernels and variables.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "library/bytes.h"
#include "library/metadata.h"

namespace coxa {

struct VariableInfo {
  std::string name;
  uint64_t size = 0;
  // For a managed variable, the symbol `name` is a pointer that the runtime aims at the value.
  bool managed = false;
  Bytes initial_value;  // zeros follow it
};

struct CodeObject {
  SharedBytes file;
  Metadata metadata;
  std::vector<VariableInfo> variables;

  static Result<CodeObject> parse(SharedBytes file);

  // For gfx9 or gfx10. Data that looks like one of the unit's instructions counts as one, which costs only time.
  bool may_use_global_wave_sync(uint32_t major) const;
  // Code that cannot do so makes no hostcall. Data counts here too.
  bool may_interrupt_host(uint32_t major) const;
};

}  // namespace coxa
