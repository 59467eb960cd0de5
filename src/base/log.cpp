#include "base/log.h"

#include <unistd.h>

#include <cerrno>

namespace coxa {

void write_log_line(std::string_view text) {
  const std::string line = coxa::format("coxa: {}\n", text);
  while (::write(STDERR_FILENO, line.data(), line.size()) < 0 && errno == EINTR) {
  }
}

}  // namespace coxa
