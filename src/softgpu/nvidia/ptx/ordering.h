// Keeps a wave's accesses in the order that AMD's hardware would. The driver reorders those of different threads.
#pragma once

#include "softgpu/nvidia/ptx/emitter.h"

namespace coxa::ptx {

class Ordering {
 public:
  explicit Ordering(Emitter& e);

  // Whether a load could be a poll, which only its being volatile keeps within its loop.
  bool may_spin(Id access) const;

  // Each writes what must come first. Call them in the order of the block's effects.
  void begin_block();
  void before_access(Id access);
  void fence(isa::Fence kind);

 private:
  // What may have happened since the wave's threads last met, and since its last fence.
  enum Pending : uint8_t { kLdsRead = 1, kLdsWrite = 2, kGlobalRead = 4, kGlobalWrite = 8, kUnfenced = 16 };

  uint8_t effects_of(Id access) const;

  Emitter& e_;
  std::vector<uint8_t> on_entry_;  // by block
  uint8_t pending_ = 0;
  bool just_fenced_ = false;
};

}  // namespace coxa::ptx
