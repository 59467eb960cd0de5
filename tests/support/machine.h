// Choosing the machine that a test runs on. Each case has a process of its own.
#pragma once

#include <cstdlib>
#include <string>

// Fixes the traits that a case cannot do without, and leaves the others to the strict seed. Call it before any HIP
// call.
inline void needs_machine(const std::string& traits) {
  const char* chosen = std::getenv("COXA_MACHINE");
  setenv("COXA_MACHINE", (chosen && *chosen ? chosen + ("," + traits) : traits).c_str(), 1);
}
