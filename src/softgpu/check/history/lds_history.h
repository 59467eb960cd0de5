// All that the checker remembers of a workgroup's LDS.
//
// Only accesses between the same two barriers can race. They go to a journal for as long as a coarse map shows that the
// waves keep out of one another's way, and otherwise to the shadow.
#pragma once

#include "softgpu/check/history/journal.h"
#include "softgpu/check/history/written_bytes.h"
#include "softgpu/cpu/lds.h"

namespace coxa::check {

// Only the thread that runs the workgroup may call.
class LdsHistory {
 public:
  void begin(const Operations& operations, uint32_t size);

  // False if the access must go to the shadow.
  bool note(const Moment& moment, bool writes, const Footprint& print);
  // It holds every access that one at this moment may race with.
  Shadow& shadow_at(const Moment& moment);

  WrittenBytes written{cpu::Lds::kMostBytes, false, Users::one};

 private:
  // A bit for each of 256 equal parts of the workgroup's LDS.
  struct alignas(32) Parts {
    std::array<uint64_t, 4> words;
  };
  // Where accesses of one kind have been since the last barrier.
  struct Map {
    Parts by_any, by_several;
    uint32_t waves;  // as bits, those whose entry below counts
    std::array<Parts, kWavesPerGroup> by_wave;
  };

  void move_to(uint32_t barrier_time);
  void start_epoch();

  const Operations* operations_ = nullptr;
  uint32_t part_shift_ = 0;
  uint32_t barrier_time_ = 0;
  bool uses_shadow_ = false;  // until the next barrier
  uint32_t entries_ = 0;
  Map reads_, writes_, updates_;
  Journal journal_;
  Shadow shadow_{cpu::Lds::kMostBytes, Users::one};
};

}  // namespace coxa::check
