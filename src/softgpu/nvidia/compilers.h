// The threads that compile kernels. None may run while the process's exit destroys the driver's compiler beneath it.
#pragma once

#include <functional>

namespace coxa::nvidia {

// Call it on the thread that starts the GPUs, which is likely the one that will exit.
void await_compilers_at_exit();

// Runs `work` on a thread of its own, at most one for each core at a time.
void start_compiler(const std::function<void()>& work);

}  // namespace coxa::nvidia
