// coxa trace.
#include "base/trace.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/log.h"
#include "coxa/commands.h"
#include "coxa/follow.h"
#include "coxa/timeline.h"

namespace coxa::tools {
namespace {

void print_summary(const Report& summary, const std::string& path) {
  constexpr size_t kRows = 8;
  for (const char* part : {"calls", "work"}) {
    const Report& rows = summary[part];
    if (!rows.empty()) report("{:>12} {:>9}  {}", "microseconds", "count", part);
    for (size_t index = 0; index < std::min(rows.size(), kRows); ++index) {
      const Report& row = rows[index];
      report("{:>12} {:>9}  {}", row["microseconds"].get<uint64_t>(), row["count"].get<uint64_t>(),
             row["name"].get<std::string>());
    }
  }
  if (summary["calls"].empty()) report("the program made no call to this HIP runtime");
  report("wrote {}", in_quotes(path));
}

Result<int> run_traced(const std::vector<std::string>& command, const std::string& path, bool json) {
  std::ofstream file(path);
  Timeline timeline(file);
  const auto flush = [&] {
    return file.flush() ? Status() : fail(errno, "cannot write {}: {}", in_quotes(path), std::strerror(errno));
  };
  TRY(flush());
  const int status =
      TRY(run_and_follow(command, trace::kLogVariable, [&](const std::string& line) { timeline.add(line); }));
  const Report summary = timeline.finish();
  TRY(flush());
  json ? print_json(summary, stderr) : print_summary(summary, path);
  return status;
}

}  // namespace

int trace_program(const std::vector<std::string>& command, const std::string& path, bool json) {
  const Result<int> status = run_traced(command, path, json);
  if (!status.ok()) report("{}", status.status().message());
  return status.ok() ? *status : kUsageError;
}

}  // namespace coxa::tools
