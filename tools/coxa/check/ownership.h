// Tells the user's source files from those of libraries, by how the folders around them look. No library is known by
// name, but for HIP's own headers.
//
// A file is in the nearest project above it: a folder with a repository or a licence. The user's files are those of
// the working folder's project, and those in no project. Installed headers are always a library's.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "coxa/check/finding.h"

namespace coxa::tools {

class Ownership {
 public:
  // The user's word on these files and folders is final, and the deepest counts.
  static Result<Ownership> create(const std::string& program, const std::vector<std::string>& own,
                                  const std::vector<std::string>& libraries);

  // Sets `path` and `is_own` in all of its frames.
  void judge(Finding& finding);

 private:
  struct Package {
    std::string root;  // empty for none
    bool is_installed = false;
  };

  std::string locate(const Frame& frame) const;
  Package package_of(const std::filesystem::path& folder);
  Package package_of(const Frame& frame);
  std::set<std::string> own_projects(const std::vector<Stack*>& stacks);
  std::optional<bool> declared_own(const std::string& path) const;

  std::vector<std::filesystem::path> bases_;  // where a relative path may start
  std::map<std::string, bool> declared_;
  std::map<std::string, Package> packages_;  // by folder
};

}  // namespace coxa::tools
