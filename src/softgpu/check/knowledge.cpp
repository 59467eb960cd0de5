#include "softgpu/check/knowledge.h"

#include <algorithm>

namespace coxa::check {
namespace {

// Every wave of one workgroup fits.
constexpr size_t kMostReleases = kWavesPerGroup;

}  // namespace

void Knowledge::clear() {
  chains_.clear();
  releases_.clear();
  all_releases_of_.clear();
}

bool Knowledge::has_release_of(const Stamp& access) const {
  return std::ranges::any_of(releases_, [&](const Release& release) { return release.covers(access); });
}

bool Knowledge::has_fenced_release_of(const Stamp& write) const {
  return std::ranges::any_of(
      releases_, [&](const Release& release) { return release.covers(write) && write.time < release.fence_time; });
}

bool Knowledge::has_wholes_of(const Knowledge& other) const {
  for (uint32_t chain = 0; chain < other.chains_.size(); ++chain)
    if (other.chains_[chain] > last_of(chain)) return false;
  return true;
}

bool Knowledge::has_all_releases(uint32_t operation) const {
  return std::ranges::find(all_releases_of_, operation) != all_releases_of_.end();
}

void Knowledge::add_whole(const Operations& operations, uint32_t operation) {
  const uint32_t chain = operations[operation].chain;
  if (chain >= chains_.size()) chains_.resize(chain + 1);
  chains_[chain] = std::max(chains_[chain], operation);
  drop_parts_of_wholes(operations);
}

void Knowledge::add(const Release& release) {
  if (has_all_releases(release.operation)) return;
  size_t siblings = 0;
  for (Release& known : releases_) {
    if (known.operation != release.operation) continue;
    if (known.wave == release.wave) {
      known.time = std::max(known.time, release.time);
      known.barrier_time = std::max(known.barrier_time, release.barrier_time);
      known.fence_time = std::max(known.fence_time, release.fence_time);
      return;
    }
    ++siblings;
  }
  siblings < kMostReleases ? releases_.push_back(release) : add_all_releases(release.operation);
}

void Knowledge::add_all_releases(uint32_t operation) {
  if (has_all_releases(operation)) return;
  all_releases_of_.push_back(operation);
  std::erase_if(releases_, [&](const Release& release) { return release.operation == operation; });
}

void Knowledge::join(const Operations& operations, const Knowledge& other) {
  if (other.chains_.size() > chains_.size()) chains_.resize(other.chains_.size());
  bool grew = false;
  for (size_t chain = 0; chain < other.chains_.size(); ++chain) {
    grew |= other.chains_[chain] > chains_[chain];
    chains_[chain] = std::max(chains_[chain], other.chains_[chain]);
  }
  if (grew) drop_parts_of_wholes(operations);
  for (const uint32_t operation : other.all_releases_of_)
    if (!has_whole(operations, operation)) add_all_releases(operation);
  for (const Release& release : other.releases_)
    if (!has_whole(operations, release.operation)) add(release);
}

void Knowledge::drop_parts_of_wholes(const Operations& operations) {
  std::erase_if(releases_, [&](const Release& release) { return has_whole(operations, release.operation); });
  std::erase_if(all_releases_of_, [&](uint32_t operation) { return has_whole(operations, operation); });
}

}  // namespace coxa::check
