// The global wave sync unit (GWS): barriers and semaphores for waves of different workgroups.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>

#include "softgpu/isa/ir.h"

namespace coxa::isa {

// Any thread may call. What a thread wrote before a request is visible to the threads of the waves that it lets go.
class GlobalSync {
 public:
  static constexpr uint32_t kResources = 64;

  // Zero if the wave may go on. Otherwise a ticket, with which it must ask again; the first time, `ticket` is zero.
  // Nothing if the resource has not been initialised.
  std::optional<uint64_t> ask(GlobalSyncRequest request, uint64_t ticket);

 private:
  // Waves are let go in the order in which they came.
  struct Resource {
    bool initialised = false;
    uint64_t count = 0;  // the waves that a barrier still awaits before its last, or that a semaphore will let pass
    uint64_t last_ticket = 0;
    uint64_t last_let_go = 0;
  };

  std::mutex mutex_;
  std::array<Resource, kResources> resources_;
};

// Likewise for a queue's unit, which it may lack. With no answer, `problem` says why.
std::optional<uint64_t> ask(GlobalSync* unit, GlobalSyncRequest request, uint64_t ticket, std::string& problem);

}  // namespace coxa::isa
