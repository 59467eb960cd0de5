// What each wave of one workgroup knows to have happened, as it passes barriers, flags and fences.
#pragma once

#include "softgpu/check/channels.h"
#include "softgpu/check/footprint.h"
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

// Every marked write releases, and every marked read acquires. Fences are accounted for apart, and by the workgroup,
// since its waves share their caches. Waves go by their index. Only the thread that runs the workgroup may call.
class GroupClock {
 public:
  // Unless `marks_releases`, the target has no instruction that shows a writer's fence, so each write is taken to have
  // one.
  void begin(KernelClock& kernel, uint64_t group, uint32_t waves, bool marks_releases);

  Moment moment(uint32_t wave) const {
    return {{.operation = kernel_->operation, .wave = first_wave_ + wave, .time = time_}, barrier_time_};
  }
  HappensBefore view(const Moment& moment) const {
    return {kernel_->operations,
            moment,
            {&kernel_->predecessors, &shared_, &waves_[moment.stamp.wave % kWavesPerGroup]},
            fenced_,
            kernel_->releases};
  }

  // Each returns whether the waves at the barrier may go on.
  bool arrive_at_barrier();
  bool end_wave();
  // Once it has ended, learned() is all that the workgroup has acquired.
  bool has_ended() const { return living_ == 0; }
  const Knowledge& learned() const { return shared_; }

  // Call release() before the write, and acquire() after the read.
  void release(uint32_t wave, const Reach& flags);
  void acquire(uint32_t wave, const Reach& flags);
  // The same for a flag that has no place in memory. `name` is an address that no memory has.
  void release(uint32_t wave, uint64_t name);
  void acquire(uint32_t wave, uint64_t name);
  // A marked read has met this plain store, which must have been a flag's.
  void acquire_from(uint32_t wave, const Stamp& store);

  // The two halves of a fence that reaches the whole device.
  void send_writes();
  void drop_stale_reads(uint32_t wave);

  void before_plain_write(uint32_t wave, bool in_lds) {
    if (unpublished_ >> wave & 1) [[unlikely]]
      publish(wave);
    if (in_lds) return;
    publish_fence();
    has_unsent_writes_ = true;
  }
  void after_write() { ++time_; }

 private:
  static constexpr uint32_t kLdsChannels = 16;

  // Releases in LDS that carry nothing but the wave's own past. Most are counts, which nothing ever acquires.
  struct PutOff {
    uint32_t channels = 0;  // as bits
    std::array<uint32_t, kLdsChannels> times;
  };

  // Calls visit(address) for the flags in global memory. Returns the channels of those in LDS, as bits.
  template <class Visit>
  static uint32_t sort_flags(const Reach& flags, Visit visit);
  Release own_release(uint32_t wave, uint32_t time);
  void release_at(uint64_t address, uint32_t wave, const Release& own);
  void add_acquired(Channel& channel, uint32_t wave) const;
  void make_put_off_releases();
  void pass_barrier();
  void publish(uint32_t wave);
  void publish_fence() {
    if (has_unpublished_fence_) [[unlikely]]
      kernel_->releases.add_fence(first_wave_, fence_time_);
    has_unpublished_fence_ = false;
  }

  KernelClock* kernel_ = nullptr;
  uint32_t first_wave_ = 0;
  uint32_t time_ = 0;
  uint32_t barrier_time_ = 0;
  uint32_t fence_time_ = 0;
  bool has_unsent_writes_ = false;
  bool has_unpublished_fence_ = false;    // it counts only if some write, which may be a flag's, comes after it
  uint32_t living_ = 0, at_barrier_ = 0;  // counts
  uint32_t informed_ = 0;                 // as bits, the waves that have acquired since the last barrier
  uint32_t unpublished_ = 0;              // those that know more than the channel of stores does
  uint32_t putting_off_ = 0;              // and those whose entry in `put_off_` counts
  uint32_t used_channels_ = 0;            // in LDS, as bits
  Knowledge shared_, fenced_;
  std::array<Knowledge, kWavesPerGroup> waves_;
  std::array<PutOff, kWavesPerGroup> put_off_;
  std::array<Knowledge, kLdsChannels> lds_channels_;
};

}  // namespace coxa::check
