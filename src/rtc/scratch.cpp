#include "rtc/scratch.h"

#include <hip/hiprtc.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace coxa::rtc {

namespace fs = std::filesystem;

Result<Scratch> Scratch::create() {
  const char* temporary = std::getenv("TMPDIR");
  std::string pattern = fs::absolute(temporary && *temporary ? temporary : "/tmp") / "hiprtc-XXXXXX";
  if (mkdtemp(pattern.data())) return Scratch(std::move(pattern));
  return fail(HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE, "cannot create the folder {}: {}; set TMPDIR", in_quotes(pattern),
              std::strerror(errno));
}

Scratch::~Scratch() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

Status Scratch::write(std::string_view name, std::string_view bytes) const {
  const fs::path where = path(fs::path(name).lexically_normal().native());
  std::error_code ignored;  // opening the file reports it
  fs::create_directories(where.parent_path(), ignored);
  std::ofstream file(where, std::ios::binary);
  if (file << bytes << std::flush) return {};
  return fail(HIPRTC_ERROR_COMPILATION, "cannot write the file {}: {}", in_quotes(where.native()),
              std::strerror(errno));
}

std::string Scratch::take(std::string_view name) const {
  std::ifstream file(path(name), std::ios::binary);
  unlink(path(name).c_str());
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace coxa::rtc
