#include "softgpu/driver/address_map.h"

#include <algorithm>
#include <array>
#include <mutex>

namespace coxa::softgpu {
namespace {

struct Recent {
  const AddressMap* map;
  uint64_t generation;
  Translation translation;
};

constexpr int kRecentBits = 6;
thread_local std::array<Recent, 1 << kRecentBits> recents;

Recent& recent_for(uint64_t address) {
  return recents[address / kfd::kPageSize * 0x9e37'79b9'7f4a'7c15 >> (64 - kRecentBits)];
}

}  // namespace

AddressMap::AddressMap(const GpuModel& gpu, const SvmRanges& svm)
    : gpu_index_(gpu.index), link_has_atomics_(gpu.machine.atomics), svm_(svm) {
  if (gpu.strict_seed) kernel_cache_.emplace([this](uint64_t address) { return translate(address); });
}

Translation AddressMap::look_up(uint64_t address) const {
  std::shared_lock lock(mutex_);
  const auto found = regions_.upper_bound(address);
  const bool is_buffer = found != regions_.end() && found->second.region.begin <= address;
  Translation translation = is_buffer ? found->second : Translation();
  lock.unlock();
  if (!is_buffer) translation.region = svm_.find(gpu_index_, address);
  translation.region.system_atomics = link_has_atomics_ || !translation.on_host || translation.cached;
  return translation;
}

Translation AddressMap::translate(uint64_t address) const {
  Recent& recent = recent_for(address);
  const isa::Region& region = recent.translation.region;
  const uint64_t current = generation;
  if (recent.map != this || recent.generation != current || address < region.begin || address >= region.end) {
    recent = {this, current, look_up(address)};
  }
  return recent.translation;
}

isa::Region AddressMap::find(uint64_t address) const {
  return kernel_cache_ ? kernel_cache_->find(address) : translate(address).region;
}

bool AddressMap::insert(const Translation& translation) {
  const std::scoped_lock lock(mutex_);
  const auto next = regions_.upper_bound(translation.region.begin);
  if (next != regions_.end() && next->second.region.begin < translation.region.end) return false;
  regions_.emplace_hint(next, translation.region.end, translation);
  return true;
}

void AddressMap::erase(uint64_t begin) {
  std::unique_lock lock(mutex_);
  const isa::Region region = regions_.extract(regions_.upper_bound(begin)).mapped().region;
  lock.unlock();
  drop_translations();
  if (kernel_cache_) kernel_cache_->discard(region);
}

void AddressMap::acquire() {
  if (!kernel_cache_) return;
  kernel_cache_->acquire();
  drop_translations();
}

void AddressMap::release() {
  if (kernel_cache_) kernel_cache_->release();
}

void AddressMap::trim_cache() {
  if (kernel_cache_ && kernel_cache_->trim()) drop_translations();
}

std::span<std::byte> AddressMap::reach(uint64_t address, uint64_t size, Access access) const {
  const isa::Region region = translate(address).region;
  if (region.begin == region.end || (access == Access::write && !region.writable)) throw MemoryFault{address, access};
  return {pointer_to<std::byte>(address + region.host_offset), std::min(size, region.end - address)};
}

}  // namespace coxa::softgpu
