#include "softgpu/device/kernel_cache.h"

#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "softgpu/cpu/host_faults.h"

namespace coxa::softgpu {
namespace {

// Far larger than hardware's, which is like prefetching, and makes stale reads likelier. The host hands out its memory
// in pages, so a longer line there would take in memory that is another's.
constexpr uint64_t kDeviceLineBytes = 64 * kKiB;
constexpr uint64_t kHostLineBytes = 4 * kKiB;
constexpr size_t kCapacityBytes = 128 * kMiB;

// Calls `visit` with the offset of each byte at which the two differ.
template <class Visit>
void for_each_difference(const std::byte* first, const std::byte* second, size_t size, Visit visit) {
  constexpr size_t kChunk = 64;
  for (size_t chunk = 0; chunk < size; chunk += kChunk) {
    if (std::memcmp(first + chunk, second + chunk, kChunk) == 0) continue;
    for (size_t offset = chunk; offset < chunk + kChunk; ++offset) {
      if (first[offset] != second[offset]) visit(offset);
    }
  }
}

}  // namespace

std::byte* KernelCache::Line::host() const { return pointer_to<std::byte>(memory.begin + memory.host_offset); }

bool KernelCache::Line::dirty() const { return std::memcmp(bytes.get(), twin(), size()) != 0; }

// Kernels' own changes stay. The host's page may have gone.
void KernelCache::Line::refresh(size_t begin, size_t end) const {
  cpu::run_guarded([&] {
    for_each_difference(twin() + begin, host() + begin, end - begin, [&](size_t distance) {
      const size_t offset = begin + distance;
      const std::byte fresh = host()[offset];
      if (bytes[offset] == twin()[offset]) bytes[offset] = twin()[offset] = fresh;
    });
  });
}

// Null if a host page has gone.
const KernelCache::Line* KernelCache::line_at(const Translation& translation, uint64_t address) {
  const uint64_t line_bytes = translation.on_host ? kHostLineBytes : kDeviceLineBytes;
  cpu::Region memory = translation.host_region();
  memory.begin = std::max(memory.begin, align_down(address, line_bytes));
  memory.end = std::min(memory.end, align_down(address, line_bytes) + line_bytes);
  if (const auto found = lines_.find(memory.end); found != lines_.end()) return &found->second;

  Line line = {memory, std::make_unique_for_overwrite<std::byte[]>(2 * (memory.end - memory.begin))};
  if (cpu::run_guarded([&] { std::memcpy(line.bytes.get(), line.host(), line.size()); })) return nullptr;
  std::memcpy(line.twin(), line.bytes.get(), line.size());
  bytes_held_ += line.size();
  return &lines_.emplace(memory.end, std::move(line)).first->second;
}

cpu::Region KernelCache::find(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const Translation translation = translate_(address);
  const Line* line = translation.cached && !translation.backing ? line_at(translation, address) : nullptr;
  if (!line) return translation.host_region();
  cpu::Region copy = line->memory;
  copy.host_offset = address_of(line->bytes.get()) - copy.begin;
  return copy;
}

void KernelCache::acquire() {
  const std::scoped_lock lock(mutex_);
  discarded_.clear();
  std::erase_if(lines_, [](const auto& entry) { return !entry.second.dirty(); });
  bytes_held_ = 0;
  for (const auto& [end, line] : lines_) {
    line.refresh(0, line.size());
    bytes_held_ += line.size();
  }
}

void KernelCache::fetch(uint64_t address, size_t size) {
  const std::scoped_lock lock(mutex_);
  const auto found = lines_.upper_bound(address);
  if (found == lines_.end() || found->second.memory.begin > address) return;
  const size_t offset = address - found->second.memory.begin;
  found->second.refresh(offset, offset + size);
}

void KernelCache::write_back() {
  for (const auto& [end, line] : lines_) {
    cpu::run_guarded([&] {
      for_each_difference(line.bytes.get(), line.twin(), line.size(),
                          [&](size_t offset) { line.host()[offset] = line.twin()[offset] = line.bytes[offset]; });
    });
  }
}

void KernelCache::release() {
  const std::scoped_lock lock(mutex_);
  write_back();
}

bool KernelCache::trim() {
  const std::scoped_lock lock(mutex_);
  discarded_.clear();
  if (bytes_held_ <= kCapacityBytes) return false;
  write_back();
  lines_.clear();
  bytes_held_ = 0;
  return true;
}

void KernelCache::discard(const cpu::Region& region) {
  const std::scoped_lock lock(mutex_);
  for (auto entry = lines_.upper_bound(region.begin); entry != lines_.end() && entry->first <= region.end;) {
    bytes_held_ -= entry->second.size();
    discarded_.push_back(std::move(entry->second));
    entry = lines_.erase(entry);
  }
}

}  // namespace coxa::softgpu
