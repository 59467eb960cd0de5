// What AQL and SDMA queues share: a doorbell, and stopping for good at a fault.
#pragma once

#include <string_view>
#include <vector>

#include "softgpu/device/gpu.h"
#include "softgpu/isa/global_sync.h"

namespace coxa::softgpu {

// One thread at a time may call: whichever holds the scheduler's lock.
class Queue {
 public:
  explicit Queue(Gpu& gpu) : gpu_(gpu) { set_cu_mask({}); }
  virtual ~Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  Gpu& gpu() const { return gpu_; }
  uint32_t id() const { return id_; }

  // An id is the GPU's index times Gpu::kDoorbells, plus the number of the queue's doorbell.
  void assign(uint32_t id);
  void set_paused(bool paused) { paused_ = paused; }
  // Gives it the global wave sync unit, as ROCR has the driver do for its cooperative queue, or takes that away.
  void set_cooperative(bool cooperative) { global_sync_ = cooperative ? std::make_shared<isa::GlobalSync>() : nullptr; }
  // Its dispatches get only the compute units whose bits are set; all of them if none is.
  void set_cu_mask(const std::vector<uint32_t>& mask);

  // Whether there may be anything for poll() to do. Most queues are idle, so this is cheap.
  bool has_work() const { return !halted_ && !paused_ && (unfinished_ || rung()); }
  bool rung() const { return __atomic_load_n(doorbell_, __ATOMIC_RELAXED) != kAnswered; }

  // Does a bounded amount of work and never blocks. Returns whether anything moved.
  bool poll();
  // Whether it awaits work of a card's, whose end nothing announces.
  bool is_watching() const { return watching_; }

 protected:
  struct Progress {
    bool moved;
    bool unfinished;
    bool watching = false;
  };

  // May throw MemoryFault.
  virtual Progress advance(bool doorbell_rang) = 0;

  // Names the packet in hand, for a message.
  virtual std::string current_work() const = 0;

  // Each prints its line and stops the queue. The second tells the process through the driver's memory event.
  void halt(std::string_view explanation);
  void halt_with_memory_event(std::string_view explanation, const kfd::MemoryException& exception);
  void halt_at_memory_fault(std::string_view work, std::string_view access, const MemoryFault& fault,
                            std::string_view source = {});

  // How many steps one poll may take: `most`, or in strict mode a few.
  uint64_t stride(uint64_t most) const { return gpu_.strict_random ? 1 + gpu_.strict_random->below(8) : most; }

  // How many compute units it may use, and Dispatch::unit_ids for them.
  uint32_t compute_units() const { return compute_units_; }
  uint16_t unit_ids() const { return unit_ids_; }
  bool halted() const { return halted_; }
  const std::shared_ptr<isa::GlobalSync>& global_sync() const { return global_sync_; }

  // The host's address of `count` objects that the queue uses all its life.
  template <class T>
  T* pin(uint64_t address, size_t count = 1) const {
    const std::span<std::byte> bytes = gpu_.memory.host_bytes(address, count * sizeof(T), AccessKind::write);
    if (bytes.size() < count * sizeof(T)) throw MemoryFault{address + bytes.size(), AccessKind::write};
    return reinterpret_cast<T*>(bytes.data());
  }

 private:
  bool held_back();

  // A ring is a plain store, perhaps of the same value as the last. So the queue leaves this value, which none writes.
  static constexpr uint64_t kAnswered = 0xa55e'7ed0'a55e'7ed0;

  Gpu& gpu_;
  uint64_t* doorbell_ = nullptr;
  uint64_t held_until_ = 0;
  uint32_t id_ = 0;
  uint32_t compute_units_ = 0;
  uint16_t unit_ids_ = 0;
  bool unfinished_ = false;
  bool watching_ = false;
  bool halted_ = false;
  bool paused_ = false;
  std::shared_ptr<isa::GlobalSync> global_sync_;
};

}  // namespace coxa::softgpu
