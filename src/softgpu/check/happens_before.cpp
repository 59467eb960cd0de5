#include "softgpu/check/happens_before.h"

#include <algorithm>

#include "base/atomics.h"

namespace coxa::check {

ReleaseTable::ReleaseTable(uint64_t groups, uint32_t waves_per_group)
    : groups_(std::min<uint64_t>(groups, UINT32_MAX / kWavesPerGroup + 1)), row_size_(kFirstWave + waves_per_group) {}

std::atomic<uint32_t>* ReleaseTable::row(uint32_t wave) const {
  auto* table = table_.as<std::atomic<uint32_t>>();
  return table ? table + uint64_t{wave / kWavesPerGroup} * row_size_ : nullptr;
}

std::atomic<uint32_t>* ReleaseTable::make_row(uint32_t wave) {
  std::call_once(reserved_, [&] { table_.reserve(groups_ * row_size_ * sizeof(uint32_t)); });
  return row(wave);
}

void ReleaseTable::add(const Release& release) {
  std::atomic<uint32_t>* times = make_row(release.wave);
  if (!times) return;
  raise_to(times[kBarrierTime], release.barrier_time);
  raise_to(times[kFirstWave + release.wave % kWavesPerGroup], release.time + 1);
}

void ReleaseTable::add_fence(uint32_t wave, uint32_t time) {
  if (std::atomic<uint32_t>* times = make_row(wave)) raise_to(times[kFenceTime], time);
}

bool ReleaseTable::covers(const Stamp& access) const {
  const std::atomic<uint32_t>* times = row(access.wave);
  return !times || access.time < times[kBarrierTime] || access.time < times[kFirstWave + access.wave % kWavesPerGroup];
}

bool ReleaseTable::is_fenced(const Stamp& write) const {
  const std::atomic<uint32_t>* times = row(write.wave);
  return !times || all_are_fenced_ || write.time < times[kFenceTime];
}

HappensBefore::Unfenced HappensBefore::unfenced_side(const Stamp& write) const {
  const auto any_knows = [&](auto test) { return std::ranges::any_of(known_, test); };
  if (write.operation == 0 || in_lds) return Unfenced::neither;
  if (write.operation == now.operation) {
    if (write.group() == now.group()) return Unfenced::neither;
    if (!releases_->is_fenced(write)) return Unfenced::writer;
  } else {
    const bool came_before =
        known_[0]->has_release_of(write) || any_knows([&](const Knowledge* known) {
          return known->has_whole(operations_, write.operation) || known->has_all_releases(write.operation);
        });
    if (came_before) return Unfenced::neither;
    if (!any_knows([&](const Knowledge* known) { return known->has_fenced_release_of(write); }))
      return Unfenced::writer;
  }
  return fenced_->has_all_releases(write.operation) || fenced_->has_release_of(write) ? Unfenced::neither
                                                                                      : Unfenced::reader;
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
