// The user's list of findings to leave out.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "coxa/check/finding.h"

namespace coxa::tools {

// Silences findings of one kind, or of all, that have a kernel, function, file or FILE:LINE which matches.
struct Suppression {
  std::string origin;  // FILE:LINE, or the option's name
  std::string text;
  const Kind* kind = nullptr;  // null for all
  // The pattern to the letter, and what its author meant if that may differ.
  std::vector<std::string> readings;
  std::string flaw;  // why it can match nothing, if so
  bool has_matched = false;
};

class Suppressions {
 public:
  // From "KIND:PATTERN".
  Status add(const std::string& text);
  // One on each line, with comments that start at #.
  Status add_file(const std::string& path);

  bool hides(const Finding& finding);
  const std::vector<Suppression>& all() const { return all_; }

 private:
  std::vector<Suppression> all_;
};

}  // namespace coxa::tools
