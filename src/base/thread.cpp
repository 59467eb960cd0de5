#include "base/thread.h"

#include <csignal>
#include <thread>

#include "base/host_tools.h"

namespace coxa {

// A thread inherits its mask, so it is never open to a signal.
std::error_code start_detached(const char* name, std::function<void()> body) {
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPROF}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  std::error_code failure;
  try {
    std::thread([name, body = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      const OwnThread own;
      body();
    }).detach();
  } catch (const std::system_error& error) {
    failure = error.code();
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return failure;
}

}  // namespace coxa
