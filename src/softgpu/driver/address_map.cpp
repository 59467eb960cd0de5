#include "softgpu/driver/address_map.h"

#include <algorithm>
#include <array>
#include <mutex>

namespace coxa::softgpu {
namespace {

struct Translation {
  const AddressMap* map;
  uint64_t generation;
  isa::Region region;
};

constexpr int kCacheBits = 6;
thread_local std::array<Translation, 1 << kCacheBits> cache;

Translation& cache_entry(uint64_t address) {
  return cache[address / kfd::kPageSize * 0x9e37'79b9'7f4a'7c15 >> (64 - kCacheBits)];
}

}  // namespace

AddressMap::AddressMap(uint32_t gpu_index, const SvmRanges& svm) : gpu_index_(gpu_index), svm_(svm) {}

isa::Region AddressMap::look_up(uint64_t address) const {
  {
    const std::shared_lock lock(mutex_);
    const auto found = regions_.upper_bound(address);
    if (found != regions_.end() && found->second.begin <= address) return found->second;
  }
  return svm_.find(gpu_index_, address);
}

isa::Region AddressMap::find(uint64_t address) const {
  Translation& entry = cache_entry(address);
  const uint64_t current = generation;
  if (entry.map != this || entry.generation != current || address < entry.region.begin || address >= entry.region.end) {
    entry = {this, current, look_up(address)};
  }
  return entry.region;
}

bool AddressMap::insert(const isa::Region& region) {
  const std::scoped_lock lock(mutex_);
  const auto next = regions_.upper_bound(region.begin);
  if (next != regions_.end() && next->second.begin < region.end) return false;
  regions_.emplace_hint(next, region.end, region);
  return true;
}

void AddressMap::erase(uint64_t begin) {
  const std::scoped_lock lock(mutex_);
  regions_.erase(regions_.upper_bound(begin));
  drop_translations();
}

std::span<std::byte> AddressMap::reach(uint64_t address, uint64_t size, Access access) const {
  const isa::Region region = find(address);
  if (region.begin == region.end || (access == Access::write && !region.writable)) throw MemoryFault{address, access};
  return {pointer_to<std::byte>(address + region.host_offset), std::min(size, region.end - address)};
}

}  // namespace coxa::softgpu
