#include "coxa/devices.h"

#include <sys/mman.h>
#include <unistd.h>

namespace coxa::tools {

Status explained(const std::function<hipError_t()>& call) {
  const int original = dup(STDERR_FILENO), log = memfd_create("log", 0);
  dup2(log, STDERR_FILENO);
  const hipError_t error = call();
  dup2(original, STDERR_FILENO);
  std::string said(std::max<off_t>(lseek(log, 0, SEEK_END), 0), '\0');
  said.resize(std::max<ssize_t>(pread(log, said.data(), said.size(), 0), 0));
  close(log);
  close(original);
  if (error == hipSuccess) return {};

  constexpr std::string_view kTag = "coxa: ";
  if (const size_t last = said.rfind(kTag); last != std::string::npos) said.erase(0, last + kTag.size());
  if (said.ends_with('\n')) said.pop_back();
  return {error, said.empty() ? hipGetErrorString(error) : said};
}

Result<std::vector<hipDeviceProp_t>> find_devices() {
  int count = 0;
  TRY(explained([&] { return hipGetDeviceCount(&count); }));
  std::vector<hipDeviceProp_t> devices(count);
  for (int device = 0; device < count; ++device) {
    TRY(explained([&] { return hipGetDeviceProperties(&devices[device], device); }));
  }
  return devices;
}

}  // namespace coxa::tools
