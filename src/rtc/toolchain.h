// The steps from source to a code object, which comgr and the prefix's clang both offer.
#pragma once

#include <hip/hiprtc.h>

#include <string>
#include <vector>

#include "base/result.h"

namespace coxa::rtc {

using Words = std::vector<std::string>;

// One translation unit of LLVM's.
struct Module {
  std::string name;   // a plain file name, for the tools and their messages
  std::string bytes;  // bitcode, or LLVM's text form
};

// Each step appends what the tools said to the log, and fails with `failure`. One thread uses a toolchain.
class Toolchain {
 public:
  // `target` is a target ID such as gfx942:xnack-.
  Toolchain(std::string target, hiprtcResult failure, std::string& log)
      : target_(std::move(target)), failure_(failure), log_(log) {}
  Toolchain(const Toolchain&) = delete;
  virtual ~Toolchain() = default;

  // Both link the device libraries in.
  virtual Result<std::string> compile_to_object(const std::string& source, const Words& options) = 0;
  virtual Result<std::string> compile_to_bitcode(const std::string& source, const Words& options) = 0;

  // Merges the modules, of which there is at least one, and generates their code.
  virtual Result<std::string> generate_object(const std::vector<Module>& modules, const Words& options) = 0;
  virtual Result<std::string> link_code_object(const std::string& object) = 0;

 protected:
  const std::string& target() const { return target_; }

  // Ends a step, whose product is empty if it failed.
  Result<std::string> conclude(std::string product, const std::string& said) {
    log_ += said;
    if (!product.empty()) return product;
    if (!said.empty()) return Status(failure_);
    return fail(failure_, "the compiler gave neither a result nor a message; check the options and the inputs");
  }

 private:
  std::string target_;
  hiprtcResult failure_;
  std::string& log_;
};

}  // namespace coxa::rtc
