// Large pageable copies, with the pages locked a piece at a time. One core cannot fill a fast link through a buffer.
#include <map>

#include "hsa/host_pages.h"
#include "memory/address_map.h"
#include "stream/staging.h"
#include "stream/state.h"

namespace coxa {
namespace {

constexpr size_t kMinBytes = 4 * kMiB, kPieceBytes = 32 * kMiB;

// ROCR knows a locked range by its address, so unlocking the second of two that overlap may undo the first.
class Piece {
 public:
  Piece(uint64_t start, size_t size, const Device& device) {
    Claims& claims = immortal<Claims>();
    {
      const std::scoped_lock lock(claims.mutex);
      const auto next = claims.by_end.upper_bound(start);
      if ((next != claims.by_end.end() && next->second < start + size) || AddressMap::find(start)) return;
      claims.by_end[end_ = start + size] = start;
    }
    const MemoryPools& pools = device.host_pools;
    Result<hsa::LockedPages> locked =
        hsa::LockedPages::lock(pointer_to(start), size, pools.coarse ? pools.coarse : pools.uncached);
    if (locked.ok()) pages.emplace(*std::move(locked));
  }
  Piece(const Piece&) = delete;
  ~Piece() {
    if (done) (void)done->wait();  // a fault sticks by itself
    pages.reset();
    const std::scoped_lock lock(immortal<Claims>().mutex);
    immortal<Claims>().by_end.erase(end_);
  }

  std::optional<hsa::LockedPages> pages;  // none if they cannot be locked
  Ref<Marker> done;

 private:
  struct Claims {
    std::mutex mutex;
    std::map<uint64_t, uint64_t> by_end;
  };

  uint64_t end_ = 0;
};

}  // namespace

Result<size_t> copy_locked_in_place(Stream& stream, const LocatedCopy& copy) {
  const Device& device = stream.device();
  const bool to_device = copy.from.pageable();
  const Operand &host = to_device ? copy.from : copy.to, &other = to_device ? copy.to : copy.from;
  // An observer of memory knows only the runtime's.
  if (!copy.contiguous() || copy.bytes() < kMinBytes || !host.pageable() || other.pageable() ||
      other.allocation->on_host || !other.open_to(device, to_device) || memory_observer) {
    return 0;
  }
  std::array<std::optional<Piece>, 2> pieces;  // one is locked while the other is copied
  size_t copied = 0;
  for (size_t index = 0; copied < copy.bytes(); ++index) {
    const size_t size = std::min(kPieceBytes, copy.bytes() - copied);
    Piece& piece = pieces[index % 2].emplace(host.rows.start + copied, size, device);
    if (!piece.pages) break;
    hsa::EngineCopy part = {other.for_device().start + copied, device.agent, piece.pages->device_address,
                            device.host_agent, size};
    if (!to_device) part = {part.from, part.from_agent, part.to, part.to_agent, size};
    piece.done = TRY(device.state<StreamState>().engines.start(stream.timeline(), part, nullptr));
    if (!piece.done) break;
    copied += size;
  }
  for (std::optional<Piece>& piece : pieces) piece.reset();
  TRY(hsa::health());
  return copied;
}

}  // namespace coxa
