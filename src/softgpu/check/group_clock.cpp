#include "softgpu/check/group_clock.h"

#include <utility>

#include "softgpu/check/runs.h"
#include "softgpu/cpu/lanes.h"

namespace coxa::check {

void GroupClock::begin(KernelClock& kernel, uint64_t group, uint32_t waves) {
  kernel_ = &kernel;
  first_wave_ = group * kWavesPerGroup;
  time_ = barrier_time_ = at_barrier_ = unpublished_ = 0;
  living_ = waves;
  cpu::for_each_lane(std::exchange(informed_, 0), [&](uint32_t wave) { waves_[wave].clear(); });
  shared_.clear();
  for (Channel& channel : lds_channels_) channel.known.clear();
}

void GroupClock::pass_barrier() {
  at_barrier_ = 0;
  barrier_time_ = ++time_;
  if (unpublished_ != 0) unpublished_ = ~0u;
  cpu::for_each_lane(std::exchange(informed_, 0), [&](uint32_t wave) {
    shared_.join(kernel_->operations, waves_[wave]);
    waves_[wave].clear();
  });
}

void GroupClock::arrive_at_barrier() {
  if (++at_barrier_ == living_) pass_barrier();
}

// As on hardware, a barrier does not wait for waves that have ended.
bool GroupClock::end_wave() {
  if (--living_ == at_barrier_) pass_barrier();
  return living_ == 0;
}

// Calls visit(channel, whether it lies in LDS), under its lock if it needs one.
template <class Visit>
void GroupClock::for_each_channel(std::span<const uint64_t> addresses, Visit visit) {
  uint32_t in_lds = 0;
  for (const uint64_t address : addresses) {
    if (is_shared(address)) {
      in_lds |= 1u << address / 4 % kLdsChannels;
    } else if (!is_private(address)) {
      Channel& channel = kernel_->channels.at(address);
      const std::scoped_lock lock(channel.lock);
      visit(channel, false);
    }
  }
  cpu::for_each_lane(in_lds, [&](uint32_t index) { visit(lds_channels_[index], true); });
}

void GroupClock::add_acquired(Channel& channel, uint32_t wave) const {
  for (const Knowledge* known : {&shared_, &waves_[wave]})
    if (!known->empty()) channel.known.join(kernel_->operations, *known);
}

void GroupClock::release(uint32_t wave, std::span<const uint64_t> addresses) {
  const Release own = {kernel_->operation, first_wave_ + wave, time_, barrier_time_};
  kernel_->releases.add(own);
  for_each_channel(addresses, [&](Channel& channel, bool in_lds) {
    if (!in_lds) channel.add_predecessors(kernel_->operations, kernel_->operation, kernel_->predecessors);
    add_acquired(channel, wave);
    channel.known.add(own);
  });
}

void GroupClock::acquire(uint32_t wave, std::span<const uint64_t> addresses) {
  for_each_channel(addresses, [&](Channel& channel, bool) { waves_[wave].join(kernel_->operations, channel.known); });
  informed_ |= 1u << wave;
  unpublished_ |= 1u << wave;
}

// The store's stamp does not say when its workgroup last passed a barrier, so that is taken to be just before.
void GroupClock::acquire_from(uint32_t wave, const Stamp& store) {
  const Release release = {store.operation, store.wave, store.time, store.time};
  if (store.operation == kernel_->operation) kernel_->releases.add(release);
  waves_[wave].add(release);
  Channel& stores = kernel_->channels.of_stores(store.operation);
  const std::scoped_lock lock(stores.lock);
  waves_[wave].join(kernel_->operations, stores.known);
}

void GroupClock::publish(uint32_t wave) {
  unpublished_ &= ~(1u << wave);
  Channel& stores = kernel_->channels.of_stores(kernel_->operation);
  const std::scoped_lock lock(stores.lock);
  add_acquired(stores, wave);
}

}  // namespace coxa::check
