#include "graph/any_memory.h"

#include "graph/capture.h"
#include "memory/address_map.h"
#include "memory/ipc.h"
#include "stream/pooled_memory.h"

namespace coxa::graph {

Result<Ref<Allocation>> allocate_on(Stream& stream, Pool& pool, size_t size) {
  const Ref<CapturedStream> part = CapturedStream::of(stream);
  if (!part) [[likely]]
    return allocate_in_order(pool, stream, size);
  return AddressMap::find(TRY(part->allocate(pool, size)));
}

Status free_on(Stream& stream, Allocation& allocation) {
  if (const Ref<CapturedStream> part = CapturedStream::of(stream)) return part->free(pointer_to(allocation.address));
  if (allocation.kind == MemoryKind::graph) return MemoryBooks::get().free(pointer_to(allocation.address), &stream);
  if (Pool* pool = Pool::to_take_back(allocation)) [[likely]]
    return check_freed(TRY(free_in_order(*pool, allocation, stream)));
  TRY(stream.pass_gate());
  TRY(stream.synchronize());
  return free_now(allocation);
}

Status free_now(Allocation& allocation) {
  const MemoryKind kind = allocation.kind;
  // From HIP 7 on, as in CUDA, the program must have waited for a pool's work.
  if (kind == MemoryKind::pooled) return shrinking_pools(check_freed(allocation.pool->free(allocation, nullptr, 0)));
  const bool is_plain = kind == MemoryKind::device || kind == MemoryKind::pinned || kind == MemoryKind::managed ||
                        kind == MemoryKind::external;
  if (!is_plain && kind != MemoryKind::graph && !(kind == MemoryKind::imported && allocation.pool)) {
    return invalid("the memory at {:#x} is not this call's to free", allocation.address);
  }
  TRY(wait_for_users(allocation));
  if (kind == MemoryKind::graph) return MemoryBooks::get().free(pointer_to(allocation.address), nullptr);
  return check_freed(is_plain ? release(allocation) : close_memory(allocation));
}

}  // namespace coxa::graph
