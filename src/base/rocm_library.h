// Finding ROCR and comgr, which are opened at run time so that a machine with a GPU can use those that match it.
#pragma once

#include <dlfcn.h>

#include <span>
#include <string>

#include <functional>
#include "base/result.h"

namespace coxa {

// Whether the machine has AMD's driver. One that is there but cannot be opened is a failure, whose code is an errno.
Result<bool> has_amd_driver();
// Whether the settings, or the lack of a driver, call for the software GPU. It says so if that is a fallback.
Result<bool> wants_software_gpu();

// A library that stays loaded, and whose symbols no other object can bind to by accident.
struct RocmLibrary {
  enum class Origin { loaded, system, bundled };

  // Null if it has no such function.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle, name));
  }
  const char* origin_name() const;

  void* handle;
  std::string path;
  Origin origin;
};

// Takes a copy that the process has loaded already, or else one on LD_LIBRARY_PATH. Then, if the process is to run on
// an AMD GPU, it takes the system's: from ROCM_PATH, /opt/rocm, or the loader's folders. Coxa's own comes last.
// `sonames` has the preferred version first. A copy that cannot be loaded, or that `check` refuses, is passed over with
// a line on standard error. The last one's failure is returned instead.
using RocmCheck = std::function<Status(const RocmLibrary&)>;
Result<RocmLibrary> open_rocm_library(std::span<const char* const> sonames, const RocmCheck& check = nullptr);

}  // namespace coxa
