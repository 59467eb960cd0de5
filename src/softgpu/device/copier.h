// Copies and fills that go on while their queue is not looking, for a GPU whose memory the host cannot point to.
#pragma once

#include <cstdint>
#include <memory>

namespace coxa::softgpu {

// It does its work in order. One thread at a time may call, and any call may throw MemoryFault for any of its work.
class Copier {
 public:
  virtual ~Copier() = default;

  // As AddressMap's.
  virtual void copy(uint64_t to, uint64_t from, uint64_t size) = 0;
  virtual void fill(uint64_t address, uint64_t size, uint32_t value, bool words) = 0;

  // Work may not start until this is asked.
  virtual bool is_done() = 0;
};

// An isa::Engine may be this too.
class CopyEngine {
 public:
  virtual ~CopyEngine() = default;
  virtual std::unique_ptr<Copier> make_copier() = 0;
};

}  // namespace coxa::softgpu
