// coxa check.
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/checker.h"
#include "base/log.h"
#include "base/settings.h"
#include "coxa/check/findings.h"
#include "coxa/check/sarif.h"
#include "coxa/check/text_report.h"
#include "coxa/commands.h"
#include "coxa/follow.h"
#include "coxa/terminal.h"

namespace coxa::tools {
namespace {

// Short, so that a finding is printed beside the program's own output of that time.
constexpr std::chrono::milliseconds kReadingPeriod(50);

Result<std::set<const Kind*>> kinds_named(const std::vector<std::string>& names) {
  std::set<const Kind*> kinds;
  for (const std::string& name : names) {
    const std::vector<std::string> valid = promotable_kinds();
    if (std::ranges::find(valid, name) == valid.end())
      return fail(EINVAL, "--error takes any of {}, and not {}", join(valid, ", "), in_quotes(name));
    for (const Kind& kind : kKinds) {
      if (kind.severity == Severity::warning && (name == "all" || name == kind.name)) kinds.insert(&kind);
    }
  }
  return kinds;
}

Result<Suppressions> suppressions_of(const CheckOptions& options) {
  Suppressions suppressions;
  for (const std::string& text : options.suppressions) TRY(suppressions.add(text));
  for (const std::string& path : options.suppression_files) TRY(suppressions.add_file(path));
  return suppressions;
}

void note(const Suppression& suppression, std::string_view remark) {
  constexpr size_t kRoom = 40;
  report("note: {}: \"{}\" {}", cut_middle(printable(suppression.origin), kRoom),
         cut_middle(printable(suppression.text), kRoom), remark);
}

// One list often serves many programs, so only the first few are printed unless all are asked for.
Report note_unused(const Suppressions& suppressions, bool prints, bool verbose) {
  constexpr size_t kMostNotes = 5;
  Report unused = Report::array();
  size_t notes = 0;
  for (const Suppression& suppression : suppressions.all()) {
    if (suppression.has_matched) continue;
    unused.push_back({{"origin", suppression.origin}, {"suppression", suppression.text}});
    if (prints && suppression.flaw.empty() && (verbose || ++notes <= kMostNotes))
      note(suppression, "matched nothing in this run");
  }
  if (notes > kMostNotes) report("note: nor did {} more, which --verbose lists", notes - kMostNotes);
  return unused;
}

// Also called before the program runs, so that a bad path costs no run.
Status write_json(const std::string& path, const Report& contents) {
  if (path.empty()) return {};
  std::ofstream file(path);
  if (!contents.is_null()) file << contents.dump(2, ' ', false, Report::error_handler_t::replace) << '\n';
  return file.flush() ? Status() : fail(errno, "cannot write {}: {}", in_quotes(path), std::strerror(errno));
}

Result<int> check(const std::vector<std::string>& command, const CheckOptions& options) {
  if (settings().gpu_mode == GpuMode::hardware)
    return fail(EINVAL, "the checker needs a software GPU, and COXA_GPU is hardware");
  if (settings().gpu_mode != GpuMode::software) setenv("COXA_GPU", join(settings().software_gpus, ",").c_str(), 1);
  if (!options.sarif_path.empty() && options.sarif_path == options.json_path)
    return fail(EINVAL, "--json and --sarif both name {}", in_quotes(options.json_path));
  Suppressions suppressions = TRY(suppressions_of(options));
  Ownership ownership = TRY(Ownership::create(command.front(), options.own_folders, options.library_folders));
  Findings findings(suppressions, std::move(ownership), TRY(kinds_named(options.promoted_kinds)));
  for (const std::string& path : {options.json_path, options.sarif_path}) TRY(write_json(path, nullptr));
  for (const Suppression& suppression : suppressions.all()) {
    if (!suppression.flaw.empty()) note(suppression, "can match nothing: " + suppression.flaw);
  }

  const int status = TRY(run_and_follow(command, kCheckerLogVariable, kReadingPeriod, [&](std::string_view line) {
    const std::optional<Findings::News> news = findings.add(line);
    if (news && options.verbose) report("{}", describe_in_full(news->finding));
    if (news && !options.verbose && news->starts_group) report("{}", describe_briefly(news->finding));
  }));

  Report json = findings.as_json();
  json["unused_suppressions"] = note_unused(suppressions, findings.checked_anything(), options.verbose);
  json["program_status"] = status;
  report("{}", findings.summary());
  TRY(write_json(options.json_path, json));
  if (!options.sarif_path.empty()) TRY(write_json(options.sarif_path, as_sarif(findings, command.front())));
  return findings.errors() != 0 ? 1 : status;
}

}  // namespace

std::vector<std::string> promotable_kinds() {
  std::vector<std::string> names;
  for (const Kind& kind : kKinds) {
    if (kind.severity == Severity::warning) names.emplace_back(kind.name);
  }
  names.emplace_back("all");
  return names;
}

int check_program(const std::vector<std::string>& command, const CheckOptions& options) {
  const Result<int> status = check(command, options);
  if (!status.ok()) report("{}", status.status().message());
  return status.ok() ? *status : kUsageError;
}

}  // namespace coxa::tools
