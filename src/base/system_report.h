// What the runtime found as it started, for `coxa info`. It is no part of HIP, and changes with the two together.
#pragma once

#include <string>
#include <vector>

namespace coxa {

struct SystemReport {
  // A GPU that the driver lists, and that the program cannot have.
  struct LeftOut {
    std::string target, pci, reason;
  };

  std::string rocr_path;  // empty if none could be opened
  std::string rocr_origin;
  std::string rocr_version;  // of AMD's extensions, which is what ROCR tells; empty if it did not start
  std::vector<LeftOut> left_out;
};

}  // namespace coxa

// Constant once the first HIP call has returned.
extern "C" [[gnu::visibility("default")]] const coxa::SystemReport* coxa_system_report();
