// Starting the threads that our libraries keep for themselves.
#pragma once

#include <functional>
#include <system_error>

namespace coxa {

// The thread is detached, and takes none of the program's signals. Gives the reason if it cannot be made.
std::error_code start_detached(const char* name, std::function<void()> body);

}  // namespace coxa
