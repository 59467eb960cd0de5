// What HIPRTC would compile with, for `coxa info`. It is no part of HIPRTC's API, and changes with the two together.
#pragma once

#include <string>

namespace coxa::rtc {

struct ToolchainReport {
  std::string comgr_path, comgr_origin, comgr_version;  // empty if there is no usable comgr
  std::string comgr_error;                              // which then says why
  std::string compiler;                                 // "comgr", the path of a clang, or "none"
};

}  // namespace coxa::rtc

// The compiler is the one that gets a plain job for `target`; with no target, it is left empty.
extern "C" [[gnu::visibility("default")]] void coxa_toolchain_report(const char* target,
                                                                     coxa::rtc::ToolchainReport* report);
