#include "stream/word_poller.h"

#include <thread>

#include "hsa/fault.h"
#include "memory/address_map.h"
#include "stream/builtin_kernels.h"

namespace coxa {

Status WordPoller::wait(Stream& stream, const MemoryWord& word) {
  const auto pending = std::make_shared<Pending>(word, AddressMap::find(word.address));
  if (!pending->allocation->on_host || pending->allocation->kind == MemoryKind::mapped)
    pending->copy = TRY(ArgumentBlock::allocate(device_, word.bytes, 1, ArgumentBlock::uncached));
  return stream.hand_over([this, pending](const Ref<Marker>& done) {
    pending->done = done;
    std::unique_lock lock(mutex_);
    arrived_.push_back(pending);
    if (std::exchange(polling_, true)) return;
    lock.unlock();
    poll();
  });
}

Status WordPoller::fetch(Stream& stream, std::span<const std::shared_ptr<Pending>> pending) {
  for (const std::shared_ptr<Pending>& each : pending) {
    if (!each->copy.data()) continue;
    const uint64_t word = each->allocation->for_device(address_of(each->word.address));
    const kernels::Word job = {word, address_of(each->copy.data()), 0, MemoryWord::Action::read, each->word.bytes};
    const BuiltinLaunch builtin = TRY(word_launch(device_, job));
    TRY(stream.timeline().write([&](Timeline::Writer& writer) -> Status {
      const Launch launch = builtin.launch();
      const hsa::Packet packet = TRY(writer.encode(launch));
      return writer.write(std::span(&packet, 1)), Status();
    }));
  }
  const Ref<Marker> fetched = TRY(stream.timeline().mark());
  if (fetched) TRY(fetched->wait());
  stream.timeline().retire();
  return hsa::health();
}

void WordPoller::poll() {
  using Clock = std::chrono::steady_clock;
  const auto stream = make_ref<Stream>(device_, Stream::Kind::non_blocking);
  std::vector<std::shared_ptr<Pending>> waiting;
  for (Clock::time_point last_change = Clock::now();;) {
    {
      const std::scoped_lock lock(mutex_);
      if (!arrived_.empty()) last_change = Clock::now();
      std::ranges::move(std::exchange(arrived_, {}), std::back_inserter(waiting));
      polling_ = !waiting.empty();
      if (!polling_) return;
    }
    // After a failure that does not stick, the next round tries again.
    const bool fetched = fetch(*stream, waiting).ok();
    const size_t met = std::erase_if(waiting, [&](const std::shared_ptr<Pending>& each) {
      const auto& [action, bytes, address, value, mask] = each->word;
      void* word = each->copy.data() ? each->copy.data() : address;
      const uint64_t seen = bytes == 4 ? std::atomic_ref(*static_cast<uint32_t*>(word)).load()
                                       : std::atomic_ref(*static_cast<uint64_t*>(word)).load();
      const bool ends = fetched ? is_met(action, seen, value, bytes == 4 ? uint32_t(mask) : mask) : !hsa::health().ok();
      if (ends) each->done->complete();
      return ends;
    });
    if (met > 0) last_change = Clock::now();
    std::this_thread::sleep_for(hsa::Signal::poll_period(Clock::now() - last_change));
  }
}

}  // namespace coxa
