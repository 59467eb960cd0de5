// What each wave of one workgroup knows to have happened, as it passes barriers and flags.
#pragma once

#include <span>

#include "softgpu/check/channels.h"
#include "softgpu/check/happens_before.h"

namespace coxa::check {

// What a kernel's workgroups share, on any threads.
struct KernelClock {
  const Operations& operations;
  Channels& channels;
  const uint32_t operation;
  const Knowledge predecessors;
  ReleaseTable releases;
};

// Every marked write releases, and every marked read acquires, with or without a fence. Waves go by their index.
// Only the thread that runs the workgroup may call.
class GroupClock {
 public:
  void begin(KernelClock& kernel, uint64_t group, uint32_t waves);

  HappensBefore view(uint32_t wave) const {
    return {kernel_->operations,
            {.operation = kernel_->operation, .wave = first_wave_ + wave, .time = time_},
            barrier_time_,
            {&kernel_->predecessors, &shared_, &waves_[wave]},
            kernel_->releases};
  }

  void arrive_at_barrier();
  // Whether it was the last. Then learned() is all that the workgroup has acquired.
  bool end_wave();
  const Knowledge& learned() const { return shared_; }

  // Call release() before the write, and acquire() after the read. Addresses are flat.
  void release(uint32_t wave, std::span<const uint64_t> addresses);
  void acquire(uint32_t wave, std::span<const uint64_t> addresses);
  // A marked read has met this plain store, which must have been a flag's.
  void acquire_from(uint32_t wave, const Stamp& store);

  void before_plain_write(uint32_t wave) {
    if (unpublished_ >> wave & 1) [[unlikely]]
      publish(wave);
  }
  void after_write() { ++time_; }

 private:
  static constexpr uint32_t kLdsChannels = 16;

  template <class Visit>
  void for_each_channel(std::span<const uint64_t> addresses, Visit visit);
  void add_acquired(Channel& channel, uint32_t wave) const;
  void pass_barrier();
  void publish(uint32_t wave);

  KernelClock* kernel_ = nullptr;
  uint32_t first_wave_ = 0;
  uint32_t time_ = 0;
  uint32_t barrier_time_ = 0;
  uint32_t living_ = 0, at_barrier_ = 0;  // counts
  uint32_t informed_ = 0;                 // as bits, the waves that have acquired since the last barrier
  uint32_t unpublished_ = 0;              // and those that know more than the channel of stores does
  Knowledge shared_;
  std::array<Knowledge, kWavesPerGroup> waves_;
  std::array<Channel, kLdsChannels> lds_channels_;
};

}  // namespace coxa::check
