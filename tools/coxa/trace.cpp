// coxa trace.
#include "base/trace.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <ranges>

#include "base/log.h"
#include "coxa/commands.h"
#include "coxa/follow.h"
#include "coxa/names.h"
#include "coxa/output.h"
#include "coxa/terminal.h"
#include "coxa/timeline.h"

namespace coxa::tools {
namespace {

// Long, since each reading may push the program's threads onto one core for some time after it.
constexpr std::chrono::milliseconds kReadingPeriod(500);

void print_summary(const Timeline::Totals& totals, const std::string& path) {
  constexpr size_t kRows = 8, kNameColumns = 90;
  for (const auto& [part, rows] : {std::pair{"calls", &totals.calls}, {"work", &totals.work}}) {
    if (!rows->empty()) report("{:>12} {:>9}  {}", "microseconds", "count", part);
    for (const auto& [name, count, nanoseconds] : std::views::take(*rows, kRows)) {
      const std::string shown = printable(name.size() > kNameColumns ? short_name(name) : name);
      report("{:>12} {:>9}  {}", nanoseconds / 1000, count, cut_middle(shown, kNameColumns));
    }
  }
  if (totals.calls.empty()) report("the program made no call to this HIP runtime");
  report("wrote {}", in_quotes(path));
}

Report listed(const std::vector<Timeline::Total>& totals) {
  Report rows = Report::array();
  for (const auto& [name, count, nanoseconds] : totals)
    rows.push_back({{"name", name}, {"count", count}, {"microseconds", nanoseconds / 1000}});
  return rows;
}

Result<int> run_traced(const std::vector<std::string>& command, const std::string& path, bool json) {
  std::ofstream file(path);
  Timeline timeline(file);
  const auto flush = [&] {
    return file.flush() ? Status() : fail(errno, "cannot write {}: {}", in_quotes(path), std::strerror(errno));
  };
  TRY(flush());
  const int status = TRY(
      run_and_follow(command, trace::kLogVariable, kReadingPeriod, [&](std::string_view line) { timeline.add(line); }));
  const Timeline::Totals totals = timeline.finish();
  TRY(flush());
  json ? print_json({{"calls", listed(totals.calls)}, {"work", listed(totals.work)}}, stderr)
       : print_summary(totals, path);
  return status;
}

}  // namespace

int trace_program(const std::vector<std::string>& command, const std::string& path, bool json) {
  const Result<int> status = run_traced(command, path, json);
  if (!status.ok()) report("{}", status.status().message());
  return status.ok() ? *status : kUsageError;
}

}  // namespace coxa::tools
