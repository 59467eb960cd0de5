#include "coxa/devices.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>

namespace coxa::tools {

Status explained(const std::function<hipError_t()>& call, std::string* remarks) {
  const int original = dup(STDERR_FILENO), log = memfd_create("log", 0);
  dup2(log, STDERR_FILENO);
  const hipError_t error = call();
  dup2(original, STDERR_FILENO);
  std::string said(std::max<off_t>(lseek(log, 0, SEEK_END), 0), '\0');
  said.resize(std::max<ssize_t>(pread(log, said.data(), said.size(), 0), 0));
  close(log);
  close(original);

  constexpr std::string_view kTag = "coxa: ";
  const size_t last = error == hipSuccess ? std::string::npos : said.rfind(kTag);
  if (remarks) *remarks = said.substr(0, last);
  if (error == hipSuccess) return {};
  if (last != std::string::npos) said.erase(0, last + kTag.size());
  if (said.ends_with('\n')) said.pop_back();
  return {error, said.empty() ? hipGetErrorString(error) : said};
}

Result<std::vector<hipDeviceProp_t>> find_devices() {
  int count = 0;
  std::string remarks;  // such as of a ROCR that was passed over
  const Status started = explained([&] { return hipGetDeviceCount(&count); }, &remarks);
  std::fputs(remarks.c_str(), stderr);
  TRY(started);
  std::vector<hipDeviceProp_t> devices(count);
  for (int device = 0; device < count; ++device) {
    TRY(explained([&] { return hipGetDeviceProperties(&devices[device], device); }));
  }
  return devices;
}

}  // namespace coxa::tools
