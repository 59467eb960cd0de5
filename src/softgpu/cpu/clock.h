// The host's time.
#pragma once

#include <cstdint>
#include <ctime>

namespace coxa::cpu {

// The clock that ROCR gives as the system's.
inline uint64_t system_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

}  // namespace coxa::cpu
