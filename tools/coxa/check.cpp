// coxa check. The checker in each of the program's processes appends to one log, which this process follows.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>

#include "base/checker.h"
#include "base/log.h"
#include "base/settings.h"
#include "coxa/commands.h"
#include "coxa/findings.h"

namespace coxa::tools {
namespace {

constexpr timespec kPollPeriod = {0, 50'000'000};

class Log {
 public:
  explicit Log(Findings& findings) : findings_(findings) {}

  bool is_open() const { return file_ >= 0; }
  std::string path() const { return format("/proc/{}/fd/{}", getpid(), file_); }

  void read_new_lines() {
    char buffer[1 << 16];
    for (ssize_t size = 0; (size = read(file_, buffer, sizeof buffer)) > 0;) unread_.append(buffer, size);
    size_t start = 0;
    for (size_t end = 0; (end = unread_.find('\n', start)) != std::string::npos; start = end + 1)
      findings_.add(unread_.substr(start, end - start));
    unread_.erase(0, start);
  }

 private:
  Findings& findings_;
  const int file_ = memfd_create("coxa-check", MFD_CLOEXEC);
  std::string unread_;
};

// Returns its status as a shell gives it. A signal that would end this process goes to the program, so that the
// findings are still summed up.
Result<int> run_and_follow(const std::vector<std::string>& command, Log& log) {
  sigset_t awaited, original;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&awaited, signal);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &original);
  setenv(kCheckerLogVariable, log.path().c_str(), 1);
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
    if (const int signal = sigtimedwait(&awaited, &sent, &kPollPeriod);
        signal > 0 && signal != SIGCHLD && sent.si_code != SI_KERNEL)
      kill(child, signal);
    running = waitpid(child, &status, WNOHANG) == 0;
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  report("the program ended on a signal: {}", strsignal(WTERMSIG(status)));
  return 128 + WTERMSIG(status);
}

Result<std::vector<Suppression>> suppressions_of(const CheckOptions& options) {
  std::vector<Suppression> suppressions;
  for (const std::string& text : options.suppressions) suppressions.push_back(TRY(Suppression::parse(text)));
  for (const std::string& path : options.suppression_files)
    std::ranges::move(TRY(Suppression::read(path)), std::back_inserter(suppressions));
  return suppressions;
}

// Also called before the program runs, so that a bad path costs no run.
Status write_json(const std::string& path, const Report& contents) {
  if (path.empty()) return {};
  std::ofstream file(path);
  if (!contents.is_null()) file << contents.dump(2) << '\n';
  return file.flush() ? Status() : fail(errno, "cannot write {}: {}", in_quotes(path), std::strerror(errno));
}

Result<int> check(const std::vector<std::string>& command, const CheckOptions& options) {
  if (settings().gpu_mode == GpuMode::hardware)
    return fail(EINVAL, "the checker needs a software GPU, and COXA_GPU is hardware");
  setenv("COXA_GPU", join(settings().software_gpus, ",").c_str(), 1);
  Findings findings(TRY(suppressions_of(options)));
  TRY(write_json(options.json_path, nullptr));
  Log log(findings);
  const int status = TRY(run_and_follow(command, log));
  report("{}", findings.summary());
  Report json = findings.as_json();
  json["program_status"] = status;
  TRY(write_json(options.json_path, json));
  return findings.errors() != 0 ? 1 : status;
}

}  // namespace

int check_program(const std::vector<std::string>& command, const CheckOptions& options) {
  const Result<int> status = check(command, options);
  if (!status.ok()) report("{}", status.status().message());
  return status.ok() ? *status : kUsageError;
}

}  // namespace coxa::tools
