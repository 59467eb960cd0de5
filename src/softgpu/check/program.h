// All that the checker knows of the program.
#pragma once

#include "base/settings.h"
#include "softgpu/check/allocations.h"
#include "softgpu/check/channels.h"
#include "softgpu/check/findings.h"
#include "softgpu/check/host_guard.h"
#include "softgpu/check/order.h"
#include "softgpu/check/sites.h"

namespace coxa::check {

// Any thread may use any part.
struct Program {
  explicit Program(const char* log_path) : findings(log_path, order.operations(), sites) {}

  Order order;
  Allocations allocations;
  Sites sites;
  Channels channels;
  Findings findings;
  Backlog backlog;
  HostGuard host_guard{order, sites, findings};
  const bool has_several_gpus = settings().software_gpus.size() > 1;
};

// A plain store and a flag never race, since on some targets, and in LDS, a flag's own store looks plain.
inline bool may_be_flag(const Finding::Side& one, const Finding::Side& other) {
  const auto pairs = [](const Finding::Side& store, const Finding::Side& flag) {
    return store.writes && store.stamp.manner() == Manner::plain && flag.stamp.manner() == Manner::flag;
  };
  return pairs(one, other) || pairs(other, one);
}

}  // namespace coxa::check
