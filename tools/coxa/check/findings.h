// The findings of one run, as its processes log them: folded, suppressed, grouped by cause and counted.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coxa/check/finding.h"
#include "coxa/check/ownership.h"
#include "coxa/check/suppressions.h"
#include "coxa/output.h"

namespace coxa::tools {

// The findings of one kind that the same lines of the user's make, through any instantiations and libraries.
struct Group {
  Finding first;  // with the counts of all
  size_t findings = 0;
};

class Findings {
 public:
  // `promoted` has the kinds of warning that are errors.
  Findings(Suppressions& suppressions, Ownership ownership, std::set<const Kind*> promoted)
      : suppressions_(suppressions), ownership_(std::move(ownership)), promoted_(std::move(promoted)) {}

  struct News {
    Finding finding;
    bool starts_group = false;
  };
  // Takes one line of the log. Returns its finding, unless that is known or suppressed.
  std::optional<News> add(std::string_view line);

  bool checked_anything() const { return processes_ != 0; }
  size_t errors() const { return tally(Severity::error).findings; }
  const std::vector<Group>& groups() const { return groups_; }
  std::string summary() const;
  Report as_json() const;

 private:
  struct Kept {
    Report entry;
    size_t group = 0;
  };
  struct Tally {
    size_t findings = 0, groups = 0;
    uint64_t times = 0;
  };

  News keep(Report entry, Finding finding);
  void count_again(std::optional<size_t> place, uint64_t times, uint64_t leaked_bytes);
  Tally tally(Severity severity) const;

  Suppressions& suppressions_;
  Ownership ownership_;
  const std::set<const Kind*> promoted_;
  std::vector<Kept> kept_;
  std::vector<Group> groups_;
  size_t suppressed_ = 0, suppressed_warnings_ = 0, processes_ = 0;
  bool lacks_lines_ = false;
  // Places in `kept_`; none for what is suppressed.
  std::map<std::string, std::optional<size_t>> by_stacks_, by_id_;
  std::map<std::string, size_t> by_cause_;  // places in `groups_`
};

}  // namespace coxa::tools
