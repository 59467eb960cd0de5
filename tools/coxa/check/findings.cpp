#include "coxa/check/findings.h"

#include <algorithm>

#include "base/log.h"
#include "coxa/names.h"
#include "coxa/terminal.h"

namespace coxa::tools {
namespace {

// The same whichever of two accesses came first.
std::string key_of(const Finding& finding, std::string (*key_of_side)(const Access&)) {
  std::vector<std::string> sides;
  for (const Access& access : finding.accesses) sides.push_back(key_of_side(access));
  if (finding.is_leak())
    sides.push_back(key_of_side({.by = Access::By::host, .on_host = finding.memory->allocated_at}));
  std::ranges::sort(sides);
  return format("{}\n{}", finding.kind->name, join(sides, "\n"));
}

// The same for findings with the same stacks, whichever instructions or processes they come from.
std::string stacks_of(const Access& access) {
  std::string key;
  for (const Frame& frame : access.stack()) key += format("{}:{} {}|", frame.file, frame.line, frame.function);
  return key;
}

// All the user's lines count, so that the callers of one accessor or allocator stay apart. Of a kernel that is all a
// library's, only the line that launched it does.
std::string cause_of(const Access& access) {
  std::string key;
  for (const Frame& frame : access.stack()) key += frame.is_own ? frame.place() + '|' : "";
  if (!key.empty()) return key;
  // An offset says that there is no debug information, and not that the code is a library's.
  const bool has_lines = std::ranges::any_of(access.in_kernel, &Frame::line);
  if (const Frame* own = has_lines ? access.own_line() : nullptr) return own->place();
  for (const Frame& frame : access.stack()) key += format("{} {}|", frame.place(), short_name(frame.function));
  return key;
}

}  // namespace

std::optional<Findings::News> Findings::add(std::string_view line) {
  Report entry = Report::parse(line, nullptr, false);
  if (!entry.is_object()) return std::nullopt;  // cut short by the end of its process
  if (entry.contains("started")) {
    ++processes_;
    return std::nullopt;
  }
  const std::string id = entry["id"].dump();
  entry.erase("id");
  if (entry.contains("repeats") && entry["repeats"].is_number_unsigned()) {
    count_again(by_id_[id], entry["repeats"], 0);
    return std::nullopt;
  }
  std::optional<Finding> finding = Finding::read(entry);
  if (!finding) {
    report("{}", cut_end("cannot read this line of the checker's log: " + printable(line), kScreenColumns - 6));
    return std::nullopt;
  }
  if (promoted_.contains(finding->kind)) finding->severity = Severity::error;

  std::optional<News> news;
  const auto [known, is_new] = by_stacks_.try_emplace(key_of(*finding, stacks_of));
  if (is_new) ownership_.judge(*finding);
  if (!is_new) {
    count_again(known->second, finding->count, finding->leaked_bytes);
  } else if (suppressions_.hides(*finding)) {
    ++(finding->severity == Severity::warning ? suppressed_warnings_ : suppressed_);
  } else {
    known->second = kept_.size();
    news = keep(std::move(entry), *std::move(finding));
  }
  by_id_[id] = known->second;
  return news;
}

Findings::News Findings::keep(Report entry, Finding finding) {
  const auto [known, is_new] = by_cause_.try_emplace(key_of(finding, cause_of), groups_.size());
  if (is_new) groups_.push_back({finding});
  Group& group = groups_[known->second];
  ++group.findings;
  if (!is_new) {
    group.first.count += finding.count;
    group.first.leaked_bytes += finding.leaked_bytes;
  }
  for (const Access& access : finding.accesses)
    lacks_lines_ |= access.by == Access::By::kernel && std::ranges::none_of(access.in_kernel, &Frame::line);

  entry["count"] = finding.count;
  if (finding.is_leak()) entry["total_bytes"] = finding.leaked_bytes;
  entry["severity"] = name_of(finding.severity);
  entry["group"] = known->second;
  if (const Frame* own = finding.own_line())
    entry["location"] = {{"function", short_name(own->function)}, {"file", own->path}, {"line", own->line}};
  kept_.push_back({std::move(entry), known->second});
  return {std::move(finding), is_new};
}

void Findings::count_again(std::optional<size_t> place, uint64_t times, uint64_t leaked_bytes) {
  if (!place) return;
  auto& [entry, group] = kept_[*place];
  Finding& first = groups_[group].first;
  first.count += times;
  first.leaked_bytes += leaked_bytes;
  entry["count"] = entry["count"].get<uint64_t>() + times;
  if (first.is_leak()) entry["total_bytes"] = entry["total_bytes"].get<uint64_t>() + leaked_bytes;
}

Findings::Tally Findings::tally(Severity severity) const {
  Tally total;
  for (const auto& [first, findings] : groups_) {
    if (first.severity == severity) total = {total.findings + findings, total.groups + 1, total.times + first.count};
  }
  return total;
}

std::string Findings::summary() const {
  if (!checked_anything()) return "nothing was checked: the program did not start this HIP runtime";
  const auto grouping = [](const Tally& some) {
    return some.groups == some.findings ? "" : " at " + counted(some.groups, "place");
  };
  const Tally errors = tally(Severity::error), warnings = tally(Severity::warning);
  std::string summary = errors.findings == 0 ? "no errors found"
                                             : format("{} found{}, seen {}", counted(errors.findings, "error"),
                                                      grouping(errors), counted(errors.times, "time"));
  if (warnings.findings != 0) summary += format("; {}{}", counted(warnings.findings, "warning"), grouping(warnings));
  if (suppressed_ + suppressed_warnings_ != 0) summary += format("; {} suppressed", suppressed_ + suppressed_warnings_);
  return lacks_lines_ ? summary + ". Compile with -g to see source lines" : summary;
}

// Warnings have keys of their own, so that they change nothing for a script that does not know them.
Report Findings::as_json() const {
  Report findings = Report::array(), warnings = Report::array();
  for (const auto& [entry, group] : kept_)
    (groups_[group].first.severity == Severity::warning ? warnings : findings).push_back(entry);
  return {{"errors", errors()},      {"suppressed", suppressed_},       {"suppressed_warnings", suppressed_warnings_},
          {"processes", processes_}, {"findings", std::move(findings)}, {"warnings", std::move(warnings)}};
}

}  // namespace coxa::tools
