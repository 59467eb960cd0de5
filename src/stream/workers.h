// Threads for work that may block for as long as it likes. Any thread may call.
#pragma once

#include <functional>

#include "base/result.h"

namespace coxa {

// A detached thread that takes no signals.
Status start_thread(const char* name, std::function<void()> body);

// A few workers share all tasks. Another starts only when all have been in their tasks for a while, so there are about
// as many as there are tasks that block. If none can be made, the task waits until one can.
void run_on_worker(std::function<void()> task);

}  // namespace coxa
