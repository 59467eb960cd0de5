// Runs comgr, ROCm's in-process clang and lld. The only code that calls it.
#pragma once

#include <amd_comgr/amd_comgr.h>
#include <hip/hiprtc.h>

#include <string>
#include <vector>

#include "base/result.h"

namespace coxa::rtc {

struct Input {
  amd_comgr_data_kind_t kind;
  std::string name;  // a plain file name: comgr writes the bytes to disk under it
  std::string bytes;
};

// Each step appends what the tools said to the log, and fails with `failure`. Any thread; steps run one at a time.
class Toolchain {
 public:
  // `target` is a target ID such as gfx942:xnack-.
  Toolchain(std::string target, hiprtcResult failure, std::string& log)
      : target_(std::move(target)), failure_(failure), log_(log) {}

  // Both link the device libraries in.
  Result<std::string> compile_to_object(const std::string& source, const std::vector<std::string>& options);
  Result<std::string> compile_to_bitcode(const std::string& source, const std::vector<std::string>& options);

  Result<std::string> link_bitcode(const std::vector<Input>& inputs);
  Result<std::string> generate_object(const std::string& bitcode, const std::vector<std::string>& options);
  Result<std::string> link_code_object(const std::string& object);

 private:
  Result<std::string> run(amd_comgr_action_kind_t action, const std::vector<Input>& inputs,
                          const std::vector<std::string>& options, amd_comgr_data_kind_t product);

  std::string target_;
  hiprtcResult failure_;
  std::string& log_;
};

}  // namespace coxa::rtc
