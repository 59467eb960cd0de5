// The seeded choices of strict mode.
#pragma once

#include <atomic>
#include <cstdint>

namespace coxa::cpu {

// SplitMix64's output function.
constexpr uint64_t scramble(uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58'476d'1ce4'e5b9;
  value = (value ^ value >> 27) * 0x94d0'49bb'1331'11eb;
  return value ^ value >> 31;
}

// Any thread may call.
class SeededRandom {
 public:
  explicit SeededRandom(uint64_t seed) : state_(scramble(seed)) {}

  uint64_t next() { return scramble(state_ += 0x9e37'79b9'7f4a'7c15); }
  uint64_t below(uint64_t limit) { return next() % limit; }
  bool one_in(uint64_t count) { return below(count) == 0; }

  // In nanoseconds. Usually nothing, so that tests stay quick; now and then long enough for a host thread to overtake.
  uint64_t delay() { return one_in(64) ? below(2'000'000) : one_in(4) ? below(200'000) : 0; }

 private:
  std::atomic<uint64_t> state_;
};

}  // namespace coxa::cpu
