#include "softgpu/device/address_map.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <vector>
#include "base/move_bytes.h"

namespace coxa::softgpu {
namespace {

struct Recent {
  uint64_t map;
  uint64_t generation;
  Translation translation;
};

std::atomic<uint64_t> maps_made;

constexpr int kRecentBits = 6;
thread_local std::array<Recent, 1 << kRecentBits> recents;

Recent& recent_for(uint64_t address) {
  return recents[address / kfd::kPageSize * 0x9e37'79b9'7f4a'7c15 >> (64 - kRecentBits)];
}

// How much goes to or from a backing at a time, where it must pass through the host.
constexpr uint64_t kStagingBytes = kMiB;

// Returns how many of the bytes it could copy: a page of the host's may have gone.
size_t copy_from_host(std::span<std::byte> bytes, uint64_t host) {
  while (const auto fault = cpu::run_guarded([&] { std::memcpy(bytes.data(), pointer_to(host), bytes.size()); })) {
    const uint64_t page = align_down(*fault, kfd::kPageSize);
    if (page <= host || page - host >= bytes.size()) return 0;
    bytes = bytes.first(page - host);
  }
  return bytes.size();
}

// Likewise from an entry that holds them all.
size_t copy_from(const Translation& entry, uint64_t address, std::span<std::byte> bytes) {
  if (!entry.backing) return copy_from_host(bytes, address + entry.offset);
  return entry.backing->read(address + entry.offset, bytes) ? bytes.size() : 0;
}

// Runs `store`, which is given the host's pointer for `address`.
template <class Store>
void store_on_host(const Translation& entry, uint64_t address, Store store) {
  if (const auto fault = cpu::run_guarded([&] { store(pointer_to<std::byte>(address + entry.offset)); }))
    throw MemoryFault{*fault - entry.offset, AccessKind::write};
}

}  // namespace

AddressMap::AddressMap(const GpuModel& gpu, const SvmRanges& svm)
    : serial_(++maps_made), gpu_index_(gpu.index), link_has_atomics_(gpu.machine.atomics), svm_(svm) {
  if (gpu.strict_seed) kernel_cache_.emplace([this](uint64_t address) { return translate(address); });
}

Translation AddressMap::look_up(uint64_t address) const {
  std::shared_lock lock(mutex_);
  const auto found = regions_.upper_bound(address);
  const bool is_buffer = found != regions_.end() && found->second.begin <= address;
  Translation translation = is_buffer ? found->second : Translation();
  lock.unlock();
  if (!is_buffer) {
    const cpu::Region pages = svm_.find(gpu_index_, address);
    translation = {.begin = pages.begin,
                   .end = pages.end,
                   .offset = pages.host_offset,
                   .writable = pages.writable,
                   .shared_virtual = true};
  }
  translation.system_atomics = link_has_atomics_ || !translation.on_host || translation.cached;
  return translation;
}

Translation AddressMap::translate(uint64_t address) const {
  Recent& recent = recent_for(address);
  const Translation& known = recent.translation;
  const uint64_t current = generation;
  if (recent.map != serial_ || recent.generation != current || address < known.begin || address >= known.end) {
    recent = {serial_, current, look_up(address)};
  }
  return recent.translation;
}

cpu::Region AddressMap::find(uint64_t address) const {
  return kernel_cache_ ? kernel_cache_->find(address) : translate(address).host_region();
}

bool AddressMap::insert(const Translation& translation) {
  const std::scoped_lock lock(mutex_);
  const auto next = regions_.upper_bound(translation.begin);
  if (next != regions_.end() && next->second.begin < translation.end) return false;
  regions_.emplace_hint(next, translation.end, translation);
  // A page of the host's that was once here may still be remembered.
  if (svm_.xnack()) drop_translations();
  return true;
}

void AddressMap::erase(uint64_t begin) {
  std::unique_lock lock(mutex_);
  const cpu::Region region = regions_.extract(regions_.upper_bound(begin)).mapped().host_region();
  lock.unlock();
  drop_translations();
  if (kernel_cache_) kernel_cache_->discard(region);
}

void AddressMap::acquire() {
  if (!kernel_cache_) return;
  kernel_cache_->acquire();
  drop_translations();
}

void AddressMap::fetch_line(uint64_t address, size_t size) {
  if (kernel_cache_) kernel_cache_->fetch(address, size);
}

void AddressMap::release() {
  if (kernel_cache_) kernel_cache_->release();
}

void AddressMap::trim_cache() {
  if (kernel_cache_ && kernel_cache_->trim()) drop_translations();
}

Translation AddressMap::require(uint64_t address, AccessKind access) const {
  const Translation entry = translate(address);
  if (!entry.is_mapped() || (access == AccessKind::write && !entry.writable)) throw MemoryFault{address, access};
  return entry;
}

std::span<std::byte> AddressMap::host_bytes(uint64_t address, uint64_t size, AccessKind access) const {
  const Translation entry = require(address, access);
  if (entry.backing) throw MemoryFault{address, access};
  return {pointer_to<std::byte>(address + entry.offset), std::min(size, entry.end - address)};
}

size_t AddressMap::read_some(uint64_t address, std::span<std::byte> bytes) const {
  size_t done = 0;
  while (done < bytes.size()) {
    const uint64_t at = address + done;
    Translation entry = translate(at);
    if (kernel_cache_ && !entry.backing) {
      const cpu::Region line = kernel_cache_->find(at);
      entry = {.begin = line.begin, .end = line.end, .offset = line.host_offset};
    }
    if (!entry.is_mapped()) break;
    const size_t wanted = std::min(bytes.size() - done, entry.end - at);
    const size_t copied = copy_from(entry, at, bytes.subspan(done, wanted));
    done += copied;
    if (copied < wanted) break;
  }
  return done;
}

void AddressMap::read(uint64_t address, std::span<std::byte> bytes) const {
  for (size_t part = 0; !bytes.empty(); address += part, bytes = bytes.subspan(part)) {
    const Translation entry = require(address, AccessKind::read);
    part = std::min(bytes.size(), entry.end - address);
    if (const size_t copied = copy_from(entry, address, bytes.first(part)); copied < part)
      throw MemoryFault{address + copied, AccessKind::read};
  }
}

void AddressMap::write(uint64_t address, std::span<const std::byte> bytes) const {
  for (size_t part = 0; !bytes.empty(); address += part, bytes = bytes.subspan(part)) {
    const Translation entry = require(address, AccessKind::write);
    part = std::min(bytes.size(), entry.end - address);
    if (!entry.backing) {
      store_on_host(entry, address, [&](std::byte* host) { std::memcpy(host, bytes.data(), part); });
    } else if (!entry.backing->write(address + entry.offset, bytes.first(part))) {
      throw MemoryFault{address, AccessKind::write};
    }
  }
}

void AddressMap::copy(uint64_t to, uint64_t from, uint64_t size) const {
  std::vector<std::byte> staging;
  for (uint64_t part = 0; size != 0; to += part, from += part, size -= part) {
    const Translation source = require(from, AccessKind::read);
    const Translation target = require(to, AccessKind::write);
    part = std::min({size, source.end - from, target.end - to});
    if (source.backing || target.backing) {
      part = std::min(part, kStagingBytes);
      staging.resize(part);
      read(from, staging);
      write(to, staging);
    } else if (const auto fault = cpu::run_guarded(
                   [&] { move_bytes(pointer_to(to + target.offset), pointer_to(from + source.offset), part); })) {
      if (*fault - target.offset - to < part) throw MemoryFault{*fault - target.offset, AccessKind::write};
      throw MemoryFault{*fault - source.offset, AccessKind::read};
    }
  }
}

void AddressMap::fill(uint64_t address, uint64_t size, uint32_t value, bool words) const {
  const auto fill_host = [=](std::byte* host, size_t bytes) {
    if (words) {
      std::fill_n(reinterpret_cast<uint32_t*>(host), bytes / 4, value);
    } else {
      std::memset(host, static_cast<int>(value), bytes);
    }
  };
  std::vector<std::byte> staging;
  for (uint64_t part = 0; size != 0; address += part, size -= part) {
    const Translation entry = require(address, AccessKind::write);
    part = std::min({size, entry.end - address, entry.backing ? kStagingBytes : size});
    if (entry.backing) {
      staging.resize(part);
      fill_host(staging.data(), part);
      write(address, staging);
    } else {
      store_on_host(entry, address, [&](std::byte* host) { fill_host(host, part); });
    }
  }
}

}  // namespace coxa::softgpu
