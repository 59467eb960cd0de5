#include "coxa/check/ownership.h"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <utility>

#include "coxa/check/source_files.h"

namespace coxa::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRepositories[] = {".git", ".hg"};
constexpr std::string_view kLicences[] = {"LICENSE", "LICENCE", "COPYING"};
constexpr std::string_view kBuildFiles[] = {"CMakeLists.txt", "Makefile", "makefile",   "GNUmakefile",
                                            "meson.build",    "BUILD",    "BUILD.bazel"};
constexpr std::string_view kUnitEndings[] = {".hip", ".cu", ".cpp", ".cc", ".cxx", ".c", ".C", ".f90", ".F90"};

bool is_among(std::string_view name, const auto& list) { return std::ranges::find(list, name) != std::end(list); }

// A file that is compiled, and not included.
bool is_unit(const fs::path& file) { return is_among(file.extension().native(), kUnitEndings); }

bool is_present(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code failed;
  for (fs::directory_iterator entry(folder, failed); !failed && entry != fs::directory_iterator();
       entry.increment(failed))
    names.push_back(entry->path().filename());
  return names;
}

bool is_project(const fs::path& folder) {
  return std::ranges::any_of(names_in(folder), [](const std::string& name) {
    std::string stem = name.substr(0, name.find_first_of(".-_"));
    for (char& c : stem) c = std::toupper(static_cast<unsigned char>(c));
    return is_among(name, kRepositories) || (is_among(stem, kLicences) && !is_unit(name) && !name.ends_with(".h"));
  });
}

// An `include` with nothing beside it that could build it. /usr has a `src`, but a `share` as well.
bool holds_installed_headers(const fs::path& folder) {
  if (folder.filename() != "include") return false;
  const std::vector<std::string> beside = names_in(folder.parent_path());
  const bool can_build = std::ranges::any_of(beside, [](const std::string& name) {
    return is_among(name, kBuildFiles) || is_among(name, kRepositories) || is_unit(name);
  });
  return !can_build && (!is_among("src", beside) || is_among("share", beside));
}

// They are a project's files where that project is Coxa, or has it in its tree.
bool is_hip_header(const Frame& frame) { return frame.path.find("/include/hip/") != std::string::npos; }

}  // namespace

Result<Ownership> Ownership::create(const std::string& program, const std::vector<std::string>& own,
                                    const std::vector<std::string>& libraries) {
  Ownership ownership;
  std::error_code error;
  for (const auto* list : {&own, &libraries}) {
    for (const std::string& given : *list) {
      const fs::path absolute = fs::absolute(given, error);
      const fs::path path = error ? absolute : fs::weakly_canonical(absolute, error);
      if (error) return fail(error.value(), "cannot use the folder {}: {}", in_quotes(given), error.message());
      ownership.declared_[path.has_filename() ? path : path.parent_path()] = list == &own;
    }
  }
  // A build that has moved is most likely in the working folder, or in one that holds the program.
  ownership.bases_.emplace_back(working_folder());
  for (fs::path folder = fs::canonical(program, error); folder.has_relative_path();)
    ownership.bases_.push_back(folder = folder.parent_path());
  return ownership;
}

std::string Ownership::locate(const Frame& frame) const {
  const std::string& file = frame.file;
  std::error_code missing;
  if (const fs::path found = fs::canonical(fs::path(frame.folder) / file, missing); !missing) return found;
  for (const fs::path& base : bases_) {
    if (file.starts_with('/')) break;
    if (const fs::path found = fs::canonical(base / file, missing); !missing) return found;
  }
  return fs::path(file).lexically_normal();
}

Ownership::Package Ownership::package_of(const fs::path& folder) {
  if (!folder.is_absolute() || !folder.has_relative_path()) return {};
  if (const auto known = packages_.find(folder); known != packages_.end()) return known->second;
  const Package package = holds_installed_headers(folder) ? Package{folder, true}
                          : is_project(folder)            ? Package{folder, false}
                                                          : package_of(folder.parent_path());
  return packages_[folder] = package;
}

Ownership::Package Ownership::package_of(const Frame& frame) {
  if (is_hip_header(frame)) return {.is_installed = true};
  if (is_present(frame.path)) return package_of(fs::path(frame.path).parent_path());
  return {.is_installed = frame.path.find("/include/") != std::string::npos};
}

// The working folder's, unless the finding has nothing of it, as when the build is outside the source's tree. Then they
// are the projects of main(), which a test framework may supply, and of the nearest file that is no header.
std::set<std::string> Ownership::own_projects(const std::vector<Stack*>& stacks) {
  const Package here = package_of(working_folder());
  std::set<std::string> projects;
  bool has_unit = false;
  for (const Stack* stack : stacks) {
    for (const Frame& frame : *stack) {
      const Package package = package_of(frame);
      if (frame.line == 0 || package.is_installed || package.root.empty()) {
        has_unit |= frame.line != 0 && is_unit(frame.path);
      } else if (package.root == here.root) {
        return {here.root};
      } else if (frame.function == "main" || (is_unit(frame.path) && !std::exchange(has_unit, true))) {
        projects.insert(package.root);
      }
    }
  }
  return projects;
}

std::optional<bool> Ownership::declared_own(const std::string& path) const {
  // A folder sorts before those in it.
  for (const auto& [folder, is_own] : std::views::reverse(declared_)) {
    if (is_within(path, folder)) return is_own;
  }
  return std::nullopt;
}

void Ownership::judge(Finding& finding) {
  const std::vector<Stack*> stacks = finding.stacks();
  std::vector<Frame*> frames;
  for (Stack* stack : stacks) {
    for (Frame& frame : *stack) {
      if (frame.line == 0) continue;
      frame.path = locate(frame);
      frames.push_back(&frame);
    }
  }
  const std::set<std::string> projects = own_projects(stacks);
  // A file that is not on this machine is a packaged library's, unless the user's are missing too.
  for (const bool may_be_missing : {false, true}) {
    for (Frame* frame : frames) {
      const Package package = package_of(*frame);
      const bool seems_own = !package.is_installed && (package.root.empty() || projects.contains(package.root)) &&
                             (may_be_missing || is_present(frame->path));
      frame->is_own = declared_own(frame->path).value_or(seems_own);
    }
    if (std::ranges::any_of(frames, &Frame::is_own)) return;
  }
}

}  // namespace coxa::tools
