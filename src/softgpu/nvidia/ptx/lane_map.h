// Which of the card's threads runs each lane of a wave.
#pragma once

#include <cstdint>

#include "softgpu/nvidia/ptx/abi.h"

namespace coxa::ptx {

// A thread's lanes are its parts.
struct LaneMap {
  enum class Kind : uint8_t {
    warp,     // a wave is a warp, whose thread t has lanes t and t + 32
    tensor,   // likewise, but with a wave of 64 dealt out as the tensor cores hold a product of 16 by 16
    threads,  // each lane is a thread that goes its own way
  };

  Kind kind = Kind::warp;
  uint32_t lanes = kWarp;

  uint32_t threads() const { return kind == Kind::threads ? lanes : kWarp; }
  uint32_t parts() const { return lanes / threads(); }

  uint32_t lane(uint32_t thread, uint32_t part) const {
    return kind == Kind::tensor ? (thread >> 2 & 1) | part << 1 | thread >> 3 << 2 | (thread & 3) << 4
                                : thread + kWarp * part;
  }
  uint32_t thread_of(uint32_t lane) const {
    return kind == Kind::tensor ? lane >> 4 | (lane & 1) << 2 | (lane >> 2 & 3) << 3 : lane % threads();
  }
  // The bit of a lane's number that is its part.
  uint32_t part_bit() const { return kind == Kind::tensor ? 1 : 5; }
  uint32_t part_of(uint32_t lane) const { return parts() > 1 ? lane >> part_bit() & 1 : 0; }
};

}  // namespace coxa::ptx
