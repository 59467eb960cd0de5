#include "softgpu/device/kernel_cache.h"

#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "softgpu/cpu/host_faults.h"

namespace coxa::softgpu {
namespace {

// Far larger than hardware's, which is like prefetching, and makes stale reads likelier.
constexpr uint64_t kLineBytes = 64 * kKiB;
constexpr size_t kCapacityInLines = 2048;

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

// Null if a host page has gone.
const KernelCache::Line* KernelCache::line_at(cpu::Region memory, uint64_t address) {
  memory.begin = std::max(memory.begin, align_down(address, kLineBytes));
  memory.end = std::min(memory.end, align_down(address, kLineBytes) + kLineBytes);
  if (const auto found = lines_.find(memory.end); found != lines_.end()) return &found->second;

  Line line = {memory, std::make_unique_for_overwrite<std::byte[]>(2 * (memory.end - memory.begin))};
  if (cpu::run_guarded([&] { std::memcpy(line.bytes.get(), line.host(), line.size()); })) return nullptr;
  std::memcpy(line.twin(), line.bytes.get(), line.size());
  return &lines_.emplace(memory.end, std::move(line)).first->second;
}

cpu::Region KernelCache::find(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const Translation translation = translate_(address);
  const Line* line = translation.cached && !translation.backing ? line_at(translation.host_region(), address) : nullptr;
  if (!line) return translation.host_region();
  cpu::Region copy = line->memory;
  copy.host_offset = address_of(line->bytes.get()) - copy.begin;
  return copy;
}

void KernelCache::acquire() {
  const std::scoped_lock lock(mutex_);
  discarded_.clear();
  std::erase_if(lines_, [](const auto& entry) { return !entry.second.dirty(); });
  for (const auto& [end, line] : lines_) {
    cpu::run_guarded([&] {
      for_each_difference(line.twin(), line.host(), line.size(), [&](size_t offset) {
        const std::byte fresh = line.host()[offset];
        if (line.bytes[offset] == line.twin()[offset]) line.bytes[offset] = line.twin()[offset] = fresh;
      });
    });
  }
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
  if (lines_.size() <= kCapacityInLines) return false;
  write_back();
  lines_.clear();
  return true;
}

void KernelCache::discard(const cpu::Region& region) {
  const std::scoped_lock lock(mutex_);
  for (auto entry = lines_.upper_bound(region.begin); entry != lines_.end() && entry->first <= region.end;) {
    discarded_.push_back(std::move(entry->second));
    entry = lines_.erase(entry);
  }
}

}  // namespace coxa::softgpu
