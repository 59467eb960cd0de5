#include "softgpu/isa/global_sync.h"

#include <algorithm>

#include "base/text.h"

namespace coxa::isa {

std::optional<uint64_t> GlobalSync::ask(GlobalSyncRequest request, uint64_t ticket) {
  using enum GlobalSyncRequest::Operation;
  const std::scoped_lock lock(mutex_);
  Resource& resource = resources_[request.resource];
  if (!resource.initialised && request.operation != initialise) return std::nullopt;
  if (ticket != 0) return ticket <= resource.last_let_go ? 0 : ticket;

  switch (request.operation) {
    case initialise:
      resource.initialised = true;
      resource.count = request.value;
      break;
    case barrier:
      if (resource.count-- != 0) return ++resource.last_ticket;
      // The last wave sets the count for the next round.
      resource.count = request.value;
      resource.last_let_go = resource.last_ticket;
      break;
    case acquire:
      if (resource.count == 0) return ++resource.last_ticket;
      --resource.count;
      break;
    case release: {
      const uint64_t woken = std::min<uint64_t>(request.value, resource.last_ticket - resource.last_let_go);
      resource.last_let_go += woken;
      resource.count += request.value - woken;
      break;
    }
    case release_all:
      resource.last_let_go = resource.last_ticket;
      break;
  }
  return 0;
}

std::optional<uint64_t> ask(GlobalSync* unit, GlobalSyncRequest request, uint64_t ticket, std::string& problem) {
  const std::optional<uint64_t> answer = unit ? unit->ask(request, ticket) : std::nullopt;
  if (answer) return answer;
  problem = unit ? format("no ds_gws_init has set the count of global wave sync resource {},", request.resource)
                 : "it uses the global wave sync unit, which only the cooperative queue is given,";
  return std::nullopt;
}

}  // namespace coxa::isa
