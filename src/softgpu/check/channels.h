// What waves pass to one another through flags and atomics.
#pragma once

#include <array>
#include <mutex>

#include "base/spin_lock.h"
#include "softgpu/check/knowledge.h"

namespace coxa::check {

// All that has been published at some address.
struct Channel {
  SpinLock lock;
  uint32_t last_operation = 0;  // whose predecessors it holds already
  Knowledge known;

  // Needs the lock.
  void add_predecessors(const Operations& operations, uint32_t operation, const Knowledge& predecessors) {
    if (last_operation != operation) known.join(operations, predecessors);
    last_operation = operation;
  }
};

// Their number is fixed. Addresses that share one seem to synchronise, which can hide a race but never invent one.
// Any thread may call; a channel's lock publishes what it holds.
class Channels {
 public:
  Channel& at(uint64_t address) { return by_address_[address / 4 * 0x9e37'79b9'7f4a'7c15 >> (64 - kAddressBits)]; }

  // On some targets a flag's store looks like any other, and is recognised only when a marked load reads it. So all
  // that an operation knows goes to its channel of stores before it stores anything.
  Channel& of_stores(uint32_t operation) { return by_operation_[operation % by_operation_.size()]; }

  void open_store_channel(const Operations& operations, uint32_t operation, const Knowledge& predecessors) {
    Channel& channel = of_stores(operation);
    const std::scoped_lock lock(channel.lock);
    channel.add_predecessors(operations, operation, predecessors);
  }

 private:
  static constexpr int kAddressBits = 14;

  std::array<Channel, 1 << kAddressBits> by_address_;
  std::array<Channel, 256> by_operation_;
};

}  // namespace coxa::check
