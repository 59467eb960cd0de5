// Lets card.py run many cases in one process. It does nothing unless TEST_BATCH holds a descriptor to report to.
//
// Each report is a line: "started NAME", then "passed", "skipped" or "failed". The process ends at the first failure,
// and with kNeedsOwnProcess as soon as a case forks or changes the environment. The linker's --wrap brings here only
// the test program's own calls, not those of the libraries.
#include <dlfcn.h>
#include <sys/types.h>

#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr int kNeedsOwnProcess = 75;  // as in card.py

int reports() {
  static const int descriptor = std::getenv("TEST_BATCH") ? std::atoi(std::getenv("TEST_BATCH")) : -1;
  return descriptor;
}

void needs_own_process() {
  if (reports() >= 0) std::_Exit(kNeedsOwnProcess);
}

class BatchListener : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;

  void testCaseStarting(const Catch::TestCaseInfo& info) override {
    if (reports() >= 0) dprintf(reports(), "started %s\n", info.name.c_str());
  }

  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    if (reports() < 0) return;
    std::fflush(nullptr);
    const Catch::Totals& totals = stats.totals;
    if (totals.testCases.failed > 0) {
      dprintf(reports(), "failed\n");
      std::_Exit(EXIT_FAILURE);
    }
    // Reading the thread's last error clears it for the next case.
    if (void* last_error = dlsym(RTLD_DEFAULT, "hipGetLastError")) reinterpret_cast<int (*)()>(last_error)();
    dprintf(reports(), totals.testCases.skipped > 0 || totals.assertions.total() == 0 ? "skipped\n" : "passed\n");
  }
};

}  // namespace

CATCH_REGISTER_LISTENER(BatchListener)

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" {

pid_t __real_fork();
int __real_setenv(const char* name, const char* value, int overwrite);
int __real_unsetenv(const char* name);

pid_t __wrap_fork() {
  needs_own_process();
  return __real_fork();
}

int __wrap_setenv(const char* name, const char* value, int overwrite) {
  const char* old = std::getenv(name);
  if (!old || (overwrite && std::strcmp(old, value) != 0)) needs_own_process();
  return __real_setenv(name, value, overwrite);
}

int __wrap_unsetenv(const char* name) {
  if (std::getenv(name)) needs_own_process();
  return __real_unsetenv(name);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
