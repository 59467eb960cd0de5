// Threads for work that may block for as long as it likes.
#pragma once

#include <functional>

namespace coxa {

// Starts `task` at once, on a resting thread or a new one. The threads take no signals, and end after a short rest.
void run_in_background(std::function<void()> task);

}  // namespace coxa
