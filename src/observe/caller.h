// The calling process and thread. Asking the system each time would add several calls to each observed launch.
#pragma once

#include <pthread.h>
#include <unistd.h>

namespace coxa::observe {

struct Caller {
  pid_t process = 0, thread = 0;
};

inline Caller caller() {
  static constinit thread_local Caller known;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { known = {}; });
  if (known.process == 0) known = {getpid(), gettid()};
  return known;
}

}  // namespace coxa::observe
