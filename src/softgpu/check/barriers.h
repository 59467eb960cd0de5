// Whether all of a workgroup's threads come to each of its barriers. The hardware counts only waves, lets a barrier
// open once the others have ended, and does not tell one barrier from another. So code that skips one seldom hangs.
#pragma once

#include <optional>

#include "softgpu/check/findings.h"
#include "softgpu/cpu/wave.h"

namespace coxa::check {

// Only the thread that runs the workgroup may call.
class Barriers {
 public:
  void begin(const cpu::Group& group);
  // `now` has the barrier's site.
  void arrive(const cpu::Wave& wave, Stamp now);
  // Every wave has arrived or ended.
  std::optional<Finding> open();

 private:
  uint32_t threads_ = 0;
  uint32_t arrived_ = 0;   // at the first's barrier
  uint32_t left_out_ = 0;  // of the waves that came, since they were not active
  Stamp first_, elsewhere_;
};

}  // namespace coxa::check
