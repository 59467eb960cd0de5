#include "softgpu/cpu/core_claim.h"

#include <sched.h>

#include <atomic>

#include "softgpu/cpu/clock.h"

namespace coxa::cpu {
namespace {

// On a crowded machine there may be no better place.
constexpr uint64_t kNanosecondsBetweenMoves = 2'000'000;

struct alignas(64) Core {
  std::atomic<int> claims;
};
Core cores[CPU_SETSIZE];

int current_core() { return static_cast<unsigned>(sched_getcpu()) % CPU_SETSIZE; }

void move_to_free_core() {
  thread_local uint64_t next_move = 0;
  const uint64_t now = system_nanoseconds();
  cpu_set_t allowed;
  if (now < next_move || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  next_move = now + kNanosecondsBetweenMoves;
  cpu_set_t unclaimed = allowed;
  for (int core = 0; core < CPU_SETSIZE; ++core)
    if (CPU_ISSET(core, &allowed) && cores[core].claims != 0) CPU_CLR(core, &unclaimed);
  if (sched_setaffinity(0, sizeof unclaimed, &unclaimed) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

CoreClaim::CoreClaim(bool may_move) : core_(current_core()) {
  if (may_move && cores[core_].claims != 0) {
    move_to_free_core();
    core_ = current_core();
  }
  ++cores[core_].claims;
}

CoreClaim::~CoreClaim() { --cores[core_].claims; }

}  // namespace coxa::cpu
