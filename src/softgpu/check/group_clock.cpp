#include "softgpu/check/group_clock.h"

#include <optional>
#include <utility>

#include "softgpu/cpu/lanes.h"

namespace coxa::check {

using cpu::for_each_lane;

void GroupClock::begin(KernelClock& kernel, uint64_t group, uint32_t waves, bool marks_releases) {
  kernel_ = &kernel;
  first_wave_ = group * kWavesPerGroup;
  time_ = barrier_time_ = at_barrier_ = unpublished_ = putting_off_ = 0;
  fence_time_ = marks_releases ? 0 : UINT32_MAX;
  if (!marks_releases) kernel.releases.count_all_as_fenced();
  has_unsent_writes_ = false;
  has_unpublished_fence_ = false;
  living_ = waves;
  for_each_lane(std::exchange(informed_, 0), [&](uint32_t wave) { waves_[wave].clear(); });
  for_each_lane(std::exchange(used_channels_, 0), [&](uint32_t channel) { lds_channels_[channel].clear(); });
  shared_.clear();
  fenced_.clear();
}

void GroupClock::pass_barrier() {
  at_barrier_ = putting_off_ = 0;
  barrier_time_ = ++time_;
  if (unpublished_ != 0) unpublished_ = ~0u;
  for_each_lane(std::exchange(informed_, 0), [&](uint32_t wave) {
    shared_.join(kernel_->operations, waves_[wave]);
    waves_[wave].clear();
  });
}

bool GroupClock::arrive_at_barrier() {
  if (++at_barrier_ != living_) return false;
  pass_barrier();
  return true;
}

// As on hardware, a barrier does not wait for waves that have ended.
bool GroupClock::end_wave() {
  if (--living_ != at_barrier_) return false;
  pass_barrier();
  return living_ != 0;
}

template <class Visit>
uint32_t GroupClock::sort_flags(const Reach& flags, Visit visit) {
  uint32_t in_lds = 0;
  if (const Footprint* print = flags.footprint(); print && is_shared(print->begin())) {
    const uint32_t origin = print->origin;
    const uint64_t lanes = print->lanes;
    for (uint32_t half = 0; half < isa::kMaxLanes; half += cpu::kHalfWave) {
      const uint32_t active = lanes >> half;
      for (uint32_t lane = 0; lane < cpu::kHalfWave; ++lane)
        in_lds |= (active >> lane & 1) << (origin + print->offsets[half + lane]) / 4 % kLdsChannels;
    }
    return in_lds;
  }
  for_each_lane(flags.distinct_lanes(), [&](uint32_t lane) {
    const uint64_t address = flags.address(lane);
    if (is_shared(address)) {
      in_lds |= 1u << address / 4 % kLdsChannels;
    } else if (!is_private(address)) {
      visit(address);
    }
  });
  return in_lds;
}

void GroupClock::add_acquired(Channel& channel, uint32_t wave) const {
  for (const Knowledge* known : {&shared_, &waves_[wave]})
    if (!known->empty()) channel.known.join(kernel_->operations, *known);
}

Release GroupClock::own_release(uint32_t wave, uint32_t time) {
  const Release own = {kernel_->operation, first_wave_ + wave, time, barrier_time_, fence_time_};
  kernel_->releases.add(own);
  return own;
}

void GroupClock::release_at(uint64_t address, uint32_t wave, const Release& own) {
  publish_fence();
  Channel& channel = kernel_->channels.at(address);
  const std::scoped_lock lock(channel.lock);
  channel.add_predecessors(kernel_->operations, kernel_->operation, kernel_->predecessors);
  add_acquired(channel, wave);
  channel.known.add(own);
}

void GroupClock::release(uint32_t wave, uint64_t name) { release_at(name, wave, own_release(wave, time_)); }

void GroupClock::release(uint32_t wave, const Reach& flags) {
  std::optional<Release> own;
  const uint32_t in_lds = sort_flags(flags, [&](uint64_t address) {
    if (!own) own = own_release(wave, time_);
    release_at(address, wave, *own);
  });
  if (in_lds == 0) return;
  used_channels_ |= in_lds;
  PutOff& put_off = put_off_[wave];
  put_off.channels = putting_off_ >> wave & 1 ? put_off.channels | in_lds : in_lds;
  putting_off_ |= 1u << wave;
  for (uint32_t channel = 0, time = time_; channel < kLdsChannels; ++channel)
    put_off.times[channel] = in_lds >> channel & 1 ? time : put_off.times[channel];
  if (!waves_[wave].empty())
    for_each_lane(in_lds, [&](uint32_t channel) { lds_channels_[channel].join(kernel_->operations, waves_[wave]); });
}

void GroupClock::make_put_off_releases() {
  for_each_lane(std::exchange(putting_off_, 0), [&](uint32_t wave) {
    for_each_lane(put_off_[wave].channels, [&](uint32_t channel) {
      lds_channels_[channel].add(own_release(wave, put_off_[wave].times[channel]));
    });
  });
}

void GroupClock::acquire(uint32_t wave, uint64_t name) {
  informed_ |= 1u << wave;
  unpublished_ |= 1u << wave;
  Channel& channel = kernel_->channels.at(name);
  const std::scoped_lock lock(channel.lock);
  waves_[wave].join(kernel_->operations, channel.known);
}

void GroupClock::acquire(uint32_t wave, const Reach& flags) {
  const uint32_t in_lds = sort_flags(flags, [&](uint64_t address) { acquire(wave, address); });
  if (in_lds == 0) return;
  make_put_off_releases();
  for_each_lane(in_lds, [&](uint32_t channel) { waves_[wave].join(kernel_->operations, lds_channels_[channel]); });
  informed_ |= 1u << wave;
  unpublished_ |= 1u << wave;
}

// The store's stamp does not say when its workgroup last passed a barrier or a fence, so both are taken to be just
// before.
void GroupClock::acquire_from(uint32_t wave, const Stamp& store) {
  const Release release = {store.operation, store.wave, store.time, store.time, store.time};
  if (store.operation == kernel_->operation) kernel_->releases.add(release);
  waves_[wave].add(release);
  Channel& stores = kernel_->channels.of_stores(store.operation);
  const std::scoped_lock lock(stores.lock);
  waves_[wave].join(kernel_->operations, stores.known);
}

void GroupClock::send_writes() {
  if (!std::exchange(has_unsent_writes_, false) || fence_time_ > time_) return;
  fence_time_ = time_;
  has_unpublished_fence_ = true;
}

void GroupClock::drop_stale_reads(uint32_t wave) {
  for (const Knowledge* known : {&shared_, &waves_[wave]})
    if (known->has_parts()) fenced_.join(kernel_->operations, *known);
}

void GroupClock::publish(uint32_t wave) {
  unpublished_ &= ~(1u << wave);
  Channel& stores = kernel_->channels.of_stores(kernel_->operation);
  const std::scoped_lock lock(stores.lock);
  add_acquired(stores, wave);
}

}  // namespace coxa::check
