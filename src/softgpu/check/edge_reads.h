// A wave that works in a part of LDS of its own often reads one item past it and drops the value, as a merge does. That
// races with the next wave's writes, to no effect. So such values are followed as unset bits are, and their races count
// only once they have decided something.
#pragma once

#include <optional>
#include <vector>

#include "softgpu/check/findings.h"
#include "softgpu/check/footprint.h"

namespace coxa::check {

// Only the thread that runs the workgroup may call. Footprints lie in LDS, and their accesses are plain.
class EdgeReads {
 public:
  void begin();

  void note_write(const Moment& moment, const Footprint& print);
  // The lanes that reach just past what their wave has written since the last barrier.
  uint64_t note_read(const Moment& moment, const Reach& reach) {
    const Footprint& print = *reach.footprint();
    const Written& own = written_[moment.stamp.wave % kWavesPerGroup];
    const uint32_t begin = print.begin(), end = begin + print.extent();
    const bool strays = own.barrier_time == moment.barrier_time && (begin < own.begin || end > own.end) &&
                        begin + kReach >= own.begin && end <= own.end + kReach;
    return strays ? add(moment.stamp, reach, own) : 0;
  }

  // False if the race should be reported now.
  bool hold(const Finding& race);
  // Followed bits have decided something. A value has one origin however many it came from, so every read so far counts
  // as used. Returns the races that were held.
  std::vector<Finding> note_use();

 private:
  static constexpr uint32_t kReach = 64;  // bytes
  static constexpr size_t kMostReads = 256;

  struct Written {
    uint32_t barrier_time = UINT32_MAX;
    uint32_t begin = 0, end = 0;
  };
  struct Read {
    uint32_t site, wave;
    uint64_t address;
    uint32_t bytes;
    bool used = false;
    std::optional<Finding> race;
  };

  uint64_t add(const Stamp& load, const Reach& reach, const Written& own);
  Read* find(const Stamp& load, uint64_t address);

  std::array<Written, kWavesPerGroup> written_;
  std::vector<Read> reads_;
};

}  // namespace coxa::check
