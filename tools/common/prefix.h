// The prefix that the running tool is installed in, and its toolchain.
#pragma once

#include <string>
#include <vector>

namespace coxa::tools {

// The folder above the running program's own, so that a prefix can be moved.
std::string prefix();

// HIP's version as AMD's tools print it: major.minor.patch-hash.
std::string hip_version();

// The folder of the prefix's real clang, and of the one to run: HIP_CLANG_PATH, or else that one.
std::string own_clang_folder();
std::string clang_folder();

// An environment variable's value; empty if it is not set.
std::string environment(const char* name);

// Replaces this process with the command. Returns only if that fails, having said why, with a shell's exit status.
int execute(const std::vector<std::string>& command);

}  // namespace coxa::tools
