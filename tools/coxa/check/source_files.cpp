#include "coxa/check/source_files.h"

#include <filesystem>
#include <fstream>
#include <string_view>

namespace coxa::tools {

const std::string& working_folder() {
  std::error_code removed;
  static const std::string folder = std::filesystem::current_path(removed);
  return folder;
}

bool is_within(const std::string& path, const std::string& folder) {
  return !folder.empty() && (path == folder || path.starts_with(folder.ends_with('/') ? folder : folder + '/'));
}

std::string from_working_folder(const std::string& path) {
  const std::string here = working_folder() + '/';
  return here != "/" && path.starts_with(here) ? path.substr(here.size()) : path;
}

std::string source_line(const std::string& path, uint32_t line) {
  constexpr uintmax_t kLargestSource = 32 << 20;
  constexpr size_t kLongestLine = 1000;
  // Only a regular file has a size, so no pipe or device is opened.
  std::error_code unfit;
  const uintmax_t size = std::filesystem::file_size(path, unfit);
  if (unfit || size == 0 || size > kLargestSource || line == 0) return {};
  std::string contents(size, '\0');
  contents.resize(std::ifstream(path).read(contents.data(), std::ssize(contents)).gcount());

  std::string_view rest = contents;
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  for (; line > 1; --line) {
    const size_t end = rest.find_first_of("\r\n");
    if (end == rest.npos) return {};
    rest.remove_prefix(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  rest = rest.substr(0, rest.find_first_of("\r\n"));
  rest = rest.substr(0, rest.find_last_not_of(" \t") + 1);
  return rest.empty() ? "" : std::string(rest.substr(rest.find_first_not_of(" \t"), kLongestLine));
}

}  // namespace coxa::tools
