// Runs another program without copying this one: after a fork, the driver evicts the queues of a process that has
// managed or registered memory.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "rtc/scratch.h"

namespace coxa::rtc {

struct Command {
  std::vector<std::string> words;  // the first is the program's path
  std::string product;             // the file in the scratch folder that it writes, if it succeeds
  bool runs_in_scratch = false;    // and not in the caller's working directory
};

// Waits for the program, appends what it printed to `log`, and gives its product, which is empty if it failed. The
// scratch folder is its TMPDIR. Any thread.
Result<std::string> run_program(const Command& command, const Scratch& scratch, std::string& log);

// The absolute path of a file in the prefix that holds this library.
std::string in_prefix(std::string_view name);

}  // namespace coxa::rtc
