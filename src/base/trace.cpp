#include "base/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/log.h"
#include "base/time.h"

namespace coxa::trace {

void open_log() {
  const char* path = std::getenv(kLogVariable);
  if (!path || !*path) return;
  log_file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (!active()) report("cannot open the trace's log, {}: {}", in_quotes(path), std::strerror(errno));
}

uint64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

std::string json_string(std::string_view text) {
  std::string escaped = "\"";
  for (const unsigned char byte : text) {
    const bool plain = byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
    escaped += plain ? std::string(1, byte) : format("\\u{:04x}", byte);
  }
  return escaped + '"';
}

void write(std::string_view fields) {
  const std::string line = format("{{\"process\":{},{}}}\n", getpid(), fields);
  // One write for each line keeps those of several threads and processes apart.
  while (::write(log_file, line.data(), line.size()) < 0 && errno == EINTR) {
  }
}

uint64_t take_numbers(uint64_t count) {
  static constinit std::atomic<uint64_t> next = 1;
  return next.fetch_add(count);
}

void link(uint64_t number, std::span<const uint64_t> after) {
  std::string listed;
  for (const uint64_t each : after) listed += format("{}{}", listed.empty() ? "" : ",", each);
  write(format(R"("link":{},"after":[{}])", number, listed));
}

void Point::follow(const Point& before) {
  const uint64_t theirs = before.get();
  if (theirs == 0 || theirs == get()) return;
  const uint64_t both = take_numbers(1);
  link(both, std::array{number_.exchange(both), theirs});
}

}  // namespace coxa::trace
