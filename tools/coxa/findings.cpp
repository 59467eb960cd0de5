#include "coxa/findings.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <fstream>

#include "base/log.h"

namespace coxa::tools {
namespace {

const std::map<std::string, const char*> kTitles = {
    {"out-of-bounds", "access out of bounds"},
    {"use-after-free", "use after free"},
    {"uninitialized", "use of memory that was never written"},
    {"race", "race"},
    {"leak", "memory never freed"},
};

std::string text(const Report& object, const char* key) { return object.value(key, std::string()); }
bool is_leak(const Report& finding) { return finding["kind"] == "leak"; }
std::string counted(uint64_t count, const char* noun) { return format("{} {}{}", count, noun, count == 1 ? "" : "s"); }

std::string position(const Report& frame) {
  static const std::string here = [] {
    char folder[PATH_MAX] = {};
    return std::string(getcwd(folder, sizeof folder) ? folder : "") + '/';
  }();
  std::string file = text(frame, "file");
  if (file.starts_with(here)) file.erase(0, here.size());
  return frame["line"] == 0 ? file : format("{}:{}", file, frame["line"].get<int>());
}

std::string stack_lines(const Report& frames) {
  std::string lines;
  for (const Report& frame : frames) {
    const std::string place = position(frame), function = text(frame, "function");
    lines += format("\n      {}{}{}", place, place.empty() || function.empty() ? "" : " in ", function);
  }
  return lines;
}

std::string coordinates(const Report& triple) {
  return format("({}, {}, {})", triple[0].get<uint64_t>(), triple[1].get<uint64_t>(), triple[2].get<uint64_t>());
}

std::string describe_access(const Report& access, bool with_launch) {
  if (!access.contains("kernel"))
    return format("{} by a copy or fill{}", text(access, "action"), stack_lines(access["queued_at"]));
  return format("{} of {} by thread {} of block {} in kernel {}{}{}", text(access, "action"),
                counted(access["bytes"], "byte"), coordinates(access["thread"]), coordinates(access["block"]),
                text(access, "kernel"), stack_lines(access["stack"]),
                with_launch ? "\n    launched by" + stack_lines(access["queued_at"]) : "");
}

std::string describe_memory(const Report& finding) {
  if (!finding.contains("memory")) return format("\n  {} is near no allocation", text(finding, "address"));
  const Report& memory = finding["memory"];
  const int64_t size = memory["size"], offset = memory.value("offset", int64_t{0});
  const std::string whole = memory.contains("name") ? format("{} {}, of {}", text(memory, "kind"), text(memory, "name"),
                                                             counted(size, "byte"))
                                                    : format("{} of {}", counted(size, "byte"), text(memory, "kind"));
  std::string lines;
  if (!is_leak(finding)) {
    lines = format("\n  {} is {} {} {}", text(finding, "address"),
                   counted(offset < 0      ? -offset
                           : offset < size ? offset
                                           : offset - size,
                           "byte"),
                   offset < 0      ? "before"
                   : offset < size ? "into"
                                   : "past the end of",
                   whole);
  }
  if (memory.contains("allocated_at")) lines += "\n    allocated by" + stack_lines(memory["allocated_at"]);
  if (memory.contains("freed_at")) lines += "\n    freed by" + stack_lines(memory["freed_at"]);
  return lines;
}

std::string describe(const Report& finding) {
  if (is_leak(finding)) {
    return format("note: {} of {} in {} never freed{}", counted(finding["total_bytes"], "byte"),
                  text(finding["memory"], "kind"), counted(finding["count"], "allocation"), describe_memory(finding));
  }
  const Report& accesses = finding["accesses"];
  const bool within_kernel = accesses.size() == 2 && accesses[0]["operation"] == accesses[1]["operation"];
  std::string lines =
      format("error: {}\n  {}", kTitles.at(finding["kind"]), describe_access(accesses[0], !within_kernel));
  if (accesses.size() == 2) lines += "\n  nothing orders it with the " + describe_access(accesses[1], true);
  return lines + describe_memory(finding);
}

// The same for findings that the same lines of source make, whichever instructions or processes they come from.
std::string source_of(const Report& finding) {
  std::vector<std::string> sides;
  for (const Report& access : finding["accesses"])
    sides.push_back(stack_lines(access.value("stack", access["queued_at"])));
  if (is_leak(finding)) sides.push_back(stack_lines(finding["memory"].value("allocated_at", Report::array())));
  std::ranges::sort(sides);
  return text(finding, "kind") + join(sides, "|");
}

// A pattern may leave out a file's folder and a function's parameters.
bool matches(const std::string& pattern, const std::string& name) {
  return std::ranges::any_of(std::array{pattern, "*/" + pattern, pattern + "(*", "* " + pattern + "(*"},
                             [&](const std::string& form) { return fnmatch(form.c_str(), name.c_str(), 0) == 0; });
}

}  // namespace

Result<Suppression> Suppression::parse(const std::string& text) {
  const size_t colon = text.find(':');
  const std::string kind = text.substr(0, colon);
  if (colon != text.npos && colon + 1 != text.size() && (kind == "*" || kTitles.contains(kind)))
    return Suppression{kind, text.substr(colon + 1)};
  return fail(EINVAL,
              "{} is no suppression: use KIND:PATTERN, where KIND is out-of-bounds, use-after-free, uninitialized, "
              "race, leak or *",
              in_quotes(text));
}

Result<std::vector<Suppression>> Suppression::read(const std::string& path) {
  std::ifstream file(path);
  std::vector<Suppression> suppressions;
  for (std::string line; std::getline(file >> std::ws, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (!line.empty() && !line.starts_with('#')) suppressions.push_back(TRY(parse(line)));
  }
  if (!file.eof()) return fail(errno, "cannot read {}: {}", in_quotes(path), std::strerror(errno));
  return suppressions;
}

bool Findings::is_suppressed(const Report& finding) const {
  std::vector<std::string> names;
  const auto add_frames = [&](const Report& frames) {
    for (const Report& frame : frames)
      names.insert(names.end(), {text(frame, "function"), text(frame, "file"), position(frame)});
  };
  for (const Report& access : finding["accesses"]) {
    names.push_back(text(access, "kernel"));
    add_frames(access.value("stack", access["queued_at"]));
  }
  if (is_leak(finding)) add_frames(finding["memory"].value("allocated_at", Report::array()));
  return std::ranges::any_of(suppressions_, [&](const Suppression& suppression) {
    return (suppression.kind == "*" || suppression.kind == text(finding, "kind")) &&
           std::ranges::any_of(names, [&](const std::string& name) { return matches(suppression.pattern, name); });
  });
}

void Findings::add(const std::string& line) {
  Report entry = Report::parse(line, nullptr, false);
  if (!entry.is_object()) return;  // cut short by the end of its process
  if (entry.contains("started")) {
    ++processes_;
    return;
  }
  const auto count_again = [&](size_t place, const char* field, uint64_t more) {
    if (place != SIZE_MAX) shown_[place][field] = shown_[place][field].get<uint64_t>() + more;
  };
  const std::string id = text(entry, "id");
  if (entry.contains("repeats"))
    return count_again(by_id_.try_emplace(id, SIZE_MAX).first->second, "count", entry["repeats"]);

  entry.erase("id");
  const auto [known, is_new] = by_source_.try_emplace(source_of(entry), SIZE_MAX);
  if (!is_new) {
    count_again(known->second, "count", entry["count"]);
    if (is_leak(entry)) count_again(known->second, "total_bytes", entry["total_bytes"]);
  } else if (is_suppressed(entry)) {
    ++suppressed_;
  } else {
    report("{}\n", describe(entry));
    known->second = shown_.size();
    shown_.push_back(std::move(entry));
  }
  by_id_[id] = known->second;
}

size_t Findings::errors() const { return shown_.size() - std::ranges::count_if(shown_, is_leak); }

std::string Findings::summary() const {
  if (processes_ == 0) return "nothing was checked: the program did not start this HIP runtime";
  uint64_t times = 0;
  bool lacks_lines = false;
  for (const Report& finding : shown_) {
    if (!is_leak(finding)) times += finding["count"].get<uint64_t>();
    for (const Report& access : finding["accesses"])
      lacks_lines |= access.contains("stack") &&
                     std::ranges::all_of(access["stack"], [](const Report& frame) { return frame["line"] == 0; });
  }
  std::string summary = errors() == 0 ? "no errors found"
                                      : format("{} found, seen {}", counted(errors(), "error"), counted(times, "time"));
  if (suppressed_ != 0) summary += format("; {} suppressed", suppressed_);
  return lacks_lines ? summary + ". Compile with -g to see source lines" : summary;
}

Report Findings::as_json() const {
  return {{"errors", errors()}, {"suppressed", suppressed_}, {"processes", processes_}, {"findings", shown_}};
}

}  // namespace coxa::tools
