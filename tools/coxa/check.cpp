// coxa check.
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/checker.h"
#include "base/log.h"
#include "base/settings.h"
#include "coxa/commands.h"
#include "coxa/findings.h"
#include "coxa/follow.h"

namespace coxa::tools {
namespace {

Result<std::vector<Suppression>> suppressions_of(const CheckOptions& options) {
  std::vector<Suppression> suppressions;
  for (const std::string& text : options.suppressions) suppressions.push_back(TRY(Suppression::parse(text)));
  for (const std::string& path : options.suppression_files)
    std::ranges::move(TRY(Suppression::read(path)), std::back_inserter(suppressions));
  return suppressions;
}

// Also called before the program runs, so that a bad path costs no run.
Status write_json(const std::string& path, const Report& contents) {
  if (path.empty()) return {};
  std::ofstream file(path);
  if (!contents.is_null()) file << contents.dump(2) << '\n';
  return file.flush() ? Status() : fail(errno, "cannot write {}: {}", in_quotes(path), std::strerror(errno));
}

Result<int> check(const std::vector<std::string>& command, const CheckOptions& options) {
  if (settings().gpu_mode == GpuMode::hardware)
    return fail(EINVAL, "the checker needs a software GPU, and COXA_GPU is hardware");
  if (settings().gpu_mode != GpuMode::software) setenv("COXA_GPU", join(settings().software_gpus, ",").c_str(), 1);
  Findings findings(TRY(suppressions_of(options)));
  TRY(write_json(options.json_path, nullptr));
  const int status =
      TRY(run_and_follow(command, kCheckerLogVariable, [&](const std::string& line) { findings.add(line); }));
  report("{}", findings.summary());
  Report json = findings.as_json();
  json["program_status"] = status;
  TRY(write_json(options.json_path, json));
  return findings.errors() != 0 ? 1 : status;
}

}  // namespace

int check_program(const std::vector<std::string>& command, const CheckOptions& options) {
  const Result<int> status = check(command, options);
  if (!status.ok()) report("{}", status.status().message());
  return status.ok() ? *status : kUsageError;
}

}  // namespace coxa::tools
