// The checker's findings, as the program's processes log them: folded by source line, suppressed, and put into words.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "coxa/output.h"

namespace coxa::tools {

// Silences findings of one kind, or "*", that have a kernel, function or FILE:LINE which matches the pattern.
struct Suppression {
  std::string kind;
  std::string pattern;

  // From "KIND:PATTERN".
  static Result<Suppression> parse(const std::string& text);
  // One on each line. Blank lines and those that start with # are skipped.
  static Result<std::vector<Suppression>> read(const std::string& path);
};

class Findings {
 public:
  explicit Findings(std::vector<Suppression> suppressions) : suppressions_(std::move(suppressions)) {}

  // Takes one line of the log, and prints what is new in it.
  void add(const std::string& line);

  size_t errors() const;
  std::string summary() const;
  Report as_json() const;

 private:
  bool is_suppressed(const Report& finding) const;

  const std::vector<Suppression> suppressions_;
  std::vector<Report> shown_;
  size_t suppressed_ = 0;
  size_t processes_ = 0;
  // Places in `shown_`, or SIZE_MAX for what is suppressed.
  std::map<std::string, size_t> by_source_, by_id_;
};

}  // namespace coxa::tools
