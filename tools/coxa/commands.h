// The subcommands of the coxa tool. Each returns the exit status.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace coxa::tools {

constexpr int kUsageError = 2;

// Becomes the program, so its status and signals are its own.
int run_program(const std::vector<std::string>& command);

struct CheckOptions {
  std::string json_path, sarif_path;  // empty for none
  std::vector<std::string> suppressions, suppression_files;
  std::vector<std::string> promoted_kinds;
  std::vector<std::string> own_folders, library_folders;
  bool verbose = false;
};

// What --error takes: each kind of warning, and "all".
std::vector<std::string> promotable_kinds();

// 1 if the checker reports an error; otherwise the program's status.
int check_program(const std::vector<std::string>& command, const CheckOptions& options);

// Writes the timeline to `path` and sums it up. The status is the program's.
int trace_program(const std::vector<std::string>& command, const std::string& path, bool json);

// 0 if there is a GPU; otherwise 1.
int show_info(bool json);

// 0 if the file's device code could be read, whether or not it runs here; otherwise 1.
int inspect_file(const std::string& path, bool json);

struct PtxOptions {
  std::string kernel;           // empty for all
  std::vector<uint32_t> block;  // empty for a usual one
  uint32_t card = 90;           // its compute capability
};

// 0 if every kernel was translated; otherwise 1.
int print_ptx(const std::string& path, const std::string& gpu, const PtxOptions& options);

}  // namespace coxa::tools
