#include "memory/managed_pages.h"

#include <hip/hip_runtime_api.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "base/bits.h"
#include "hsa/virtual_memory.h"

namespace coxa {
namespace {

constexpr size_t kHugePageBytes = 2 * kMiB;
constexpr size_t kLeastBlocksInSlab = 16;

void* map_pages(void* at, size_t size) {
  return mmap(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

// `size` is whole pages.
Result<Owned> map_aligned(size_t size, size_t alignment) {
  const size_t slack = alignment - hsa::kPageBytes;
  void* const mapped = map_pages(nullptr, size + slack);
  if (mapped == MAP_FAILED) return fail(hipErrorOutOfMemory, "the host has no room for {} bytes", size);
  const uint64_t start = align_up(address_of(mapped), alignment), before = start - address_of(mapped);
  if (before != 0) munmap(mapped, before);
  if (before != slack) munmap(pointer_to(start + size), slack - before);
  return Owned(start, size, [](uint64_t at, size_t all) { munmap(pointer_to(at), all); });
}

struct OwnMapping : RefCounted {
  explicit OwnMapping(Owned pages) : pages(std::move(pages)) {}
  const Owned pages;
};

}  // namespace

// Its blocks keep it, so it goes with the last of them.
struct ManagedPages::Slab : OwnMapping {
  Slab(Owned mapped, size_t capacity) : OwnMapping(std::move(mapped)), capacity(capacity) {
    for (size_t end = pages.size(); end != 0; end -= capacity) vacant.push_back(pages.address() + end - capacity);
  }

  const size_t capacity;
  std::vector<uint64_t> vacant;  // the lock guards these two
  size_t taken = 0;
};

struct ManagedPages::Carved : RefCounted {
  Carved(ManagedPages& source, Ref<Slab> slab, uint64_t address)
      : source(source), slab(std::move(slab)), address(address) {}

  // Fresh pages over the old ones give the memory back and leave the slab one mapping. Nothing short of that makes the
  // driver forget where they were prefetched to. If it fails, the block is not used again.
  ~Carved() override {
    const bool renewed = map_pages(pointer_to(address), slab->capacity) != MAP_FAILED;
    const std::scoped_lock lock(source.mutex_);
    std::set<Slab*>& with_room = source.with_room_[slab->capacity];
    if (--slab->taken == 0) {
      with_room.erase(slab.get());
    } else if (renewed) {
      slab->vacant.push_back(address);
      with_room.insert(slab.get());
    }
  }

  ManagedPages& source;
  const Ref<Slab> slab;
  const uint64_t address;
};

Result<ManagedPages::Block> ManagedPages::take(size_t size) {
  if (size >> 47) return fail(hipErrorOutOfMemory, "the host has no room for {} bytes", size);
  if (size >= kHugePageBytes) {
    const auto own = make_ref<OwnMapping>(TRY(map_aligned(align_up(size, hsa::kPageBytes), kHugePageBytes)));
    madvise(pointer_to(own->pages.address()), own->pages.size(), MADV_HUGEPAGE);
    return Block{pointer_to(own->pages.address()), own};
  }
  // What rounding adds is only addresses.
  const size_t capacity = std::bit_ceil(std::max(size, hsa::kPageBytes));
  const std::scoped_lock lock(mutex_);
  std::set<Slab*>& with_room = with_room_[capacity];
  const size_t slab_bytes = std::max(kHugePageBytes, kLeastBlocksInSlab * capacity);
  const Ref<Slab> slab = with_room.empty() ? make_ref<Slab>(TRY(map_aligned(slab_bytes, hsa::kPageBytes)), capacity)
                                           : Ref(*with_room.begin());
  const uint64_t address = slab->vacant.back();
  Block block = {pointer_to(address), make_ref<Carved>(*this, slab, address)};
  ++slab->taken;
  slab->vacant.pop_back();
  if (slab->vacant.empty()) {
    with_room.erase(slab.get());
  } else {
    with_room.insert(slab.get());
  }
  return block;
}

}  // namespace coxa
