#include "stream/copy_engines.h"

namespace coxa {

bool CopyEngines::is_open_to(const Timeline& timeline) {
  constexpr size_t kMaxWaiting = 4096;  // ROCR blocks when an engine's ring is full
  while (!awaited_.empty() && awaited_.front()->reached()) awaited_.pop();
  return awaited_.empty() || (waiting_timeline_ == timeline.id() && awaited_.size() < kMaxWaiting);
}

Result<Ref<Marker>> CopyEngines::start(const Timeline& timeline, const hsa::EngineCopy& copy, const Ref<Marker>& after,
                                       CopyEngines* peer) {
  const std::array<CopyEngines*, 2> both = {std::min(this, peer), std::max(this, peer)};
  const std::span used = std::span(both).subspan(peer ? 0 : 1);
  std::array<std::unique_lock<std::mutex>, 2> locks;
  for (size_t index = 0; index < used.size(); ++index) {
    locks[index] = std::unique_lock(used[index]->mutex_);
    if (!used[index]->is_open_to(timeline)) return nullptr;
  }
  Ref<Marker> done = TRY(Marker::create(timeline.device(), Marker::Waking::yes, Marker::Source::queued));
  done->is_own_work = true;
  done->engines = this;
  notify(&Observer::engine_copy, timeline.frontier.joined(), copy.to, copy.from, copy.size);
  TRY(copy.start(after ? &after->signal() : nullptr, done->signal()));
  for (CopyEngines* engines : used) {
    // A copy behind another copy waits for nothing that the first does not.
    const bool follows_copy = after && after->engines == engines;
    if (!after || (follows_copy && engines->awaited_.empty())) continue;
    engines->waiting_timeline_ = timeline.id();
    engines->awaited_.push(follows_copy ? engines->awaited_.back() : after);
  }
  return done;
}

}  // namespace coxa
