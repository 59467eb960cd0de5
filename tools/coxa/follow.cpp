#include "coxa/follow.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/log.h"
#include "coxa/commands.h"

namespace coxa::tools {
namespace {

class Log {
 public:
  explicit Log(const LineReader& reader) : reader_(reader) {}

  bool is_open() const { return file_ >= 0; }
  std::string path() const { return format("/proc/{}/fd/{}", getpid(), file_); }

  void read_new_lines() {
    char buffer[1 << 16];
    // It stops at what is there now, so that a program that writes without pause still gets its signals.
    const off_t start = read_;
    struct stat log = {};
    fstat(file_, &log);
    for (ssize_t size = 0; read_ < log.st_size && (size = read(file_, buffer, sizeof buffer)) > 0; read_ += size) {
      std::string_view rest = unread_.append(buffer, size);
      for (size_t end = 0; (end = rest.find('\n')) != rest.npos; rest.remove_prefix(end + 1))
        reader_(rest.substr(0, end));
      unread_.erase(0, unread_.size() - rest.size());
    }
    // The log is in memory, so what has been read is given back.
    if (read_ != start) fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, read_);
  }

 private:
  const LineReader& reader_;
  const int file_ = memfd_create("coxa-log", MFD_CLOEXEC);
  off_t read_ = 0;
  std::string unread_;
};

}  // namespace

Result<int> run_and_follow(const std::vector<std::string>& command, const char* variable,
                           std::chrono::milliseconds period, const LineReader& reader) {
  const timespec pause = {period.count() / 1000, period.count() % 1000 * 1'000'000};
  Log log(reader);
  sigset_t awaited, original;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&awaited, signal);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &original);
  setenv(variable, log.path().c_str(), 1);
  const pid_t child = log.is_open() ? fork() : -1;
  if (child < 0) return fail(errno, "cannot start the program: {}", std::strerror(errno));
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &original, nullptr);
    _exit(run_program(command));
  }

  int status = 0;
  for (bool running = true; running; log.read_new_lines()) {
    siginfo_t sent = {};
    // The terminal's signals have reached the program already.
    if (const int signal = sigtimedwait(&awaited, &sent, &pause);
        signal > 0 && signal != SIGCHLD && sent.si_code != SI_KERNEL)
      kill(child, signal);
    running = waitpid(child, &status, WNOHANG) == 0;
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  report("the program ended on a signal: {}", strsignal(WTERMSIG(status)));
  return 128 + WTERMSIG(status);
}

}  // namespace coxa::tools
