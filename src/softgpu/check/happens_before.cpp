#include "softgpu/check/happens_before.h"

#include <algorithm>

namespace coxa::check {
namespace {

void raise_to(std::atomic<uint32_t>& entry, uint32_t value) {
  for (uint32_t seen = entry; seen < value && !entry.compare_exchange_weak(seen, value);) continue;
}

}  // namespace

ReleaseTable::ReleaseTable(uint64_t groups, uint32_t waves_per_group)
    : groups_(std::min<uint64_t>(groups, UINT32_MAX / kWavesPerGroup + 1)), row_size_(waves_per_group + 1) {}

std::atomic<uint32_t>* ReleaseTable::row(uint32_t wave) const {
  auto* table = table_.as<std::atomic<uint32_t>>();
  return table ? table + uint64_t{wave / kWavesPerGroup} * row_size_ : nullptr;
}

void ReleaseTable::add(const Release& release) {
  std::call_once(reserved_, [&] { table_.reserve(groups_ * row_size_ * sizeof(uint32_t)); });
  std::atomic<uint32_t>* times = row(release.wave);
  if (!times) return;
  raise_to(times[0], release.barrier_time);
  raise_to(times[1 + release.wave % kWavesPerGroup], release.time + 1);
}

bool ReleaseTable::covers(const Stamp& access) const {
  const std::atomic<uint32_t>* times = row(access.wave);
  return !times || access.time < times[0] || access.time < times[1 + access.wave % kWavesPerGroup];
}

bool HappensBefore::knows_of_own(const Stamp& access) const {
  return std::ranges::any_of(known_, [&](const Knowledge* known) {
    return known->has_all_releases(access.operation) ? releases_->covers(access) : known->has_release_of(access);
  });
}

// Another kernel's table of releases may be gone, so knowing all of its releases counts as knowing all that it did.
bool HappensBefore::knows_of_other(const Stamp& access) {
  for (const Knowledge* known : known_) {
    if (!known) continue;
    if (known->has_whole(operations_, access.operation) || known->has_all_releases(access.operation)) {
      whole_ = {access.operation, whole_[0]};
      return true;
    }
    if (known->has_release_of(access)) return true;
  }
  return false;
}

}  // namespace coxa::check
