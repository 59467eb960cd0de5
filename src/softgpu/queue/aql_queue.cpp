#include "softgpu/queue/aql_queue.h"

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#include <algorithm>
#include <cstddef>
#include <unordered_map>
#include <utility>

#include "base/log.h"
#include "base/settings.h"
#include "softgpu/check/checker.h"
#include "softgpu/check/fault_source.h"
#include "softgpu/queue/aql_packet.h"
#include "softgpu/queue/control_packets.h"
#include "softgpu/queue/kernel_code.h"
#include "softgpu/queue/residency.h"

namespace coxa::softgpu {
namespace {

using kfd::QueueException;

constexpr int kPacketsPerPoll = 64;
constexpr size_t kOverlappingDispatches = 32;

// What the queue stores in its inactive signal to ask ROCR for scratch, and to hand it back.
constexpr int64_t kNeedScratchWave64 = 0x001;
constexpr int64_t kNeedScratchWave32 = 0x401;
constexpr int64_t kReleaseScratch = 0x200;

// Packets start in order. Dispatches without the barrier bit overlap, and finish when they finish. The read index stays
// at the oldest that is running, because its kernel may read the packet.
class AqlQueue final : public Queue {
 public:
  AqlQueue(Gpu& gpu, const kfd::CreateQueue& args)
      : Queue(gpu),
        ring_address_(args.ring),
        ring_(pin<Packet>(args.ring, args.ring_size / sizeof(Packet)), args.ring_size / sizeof(Packet)),
        descriptor_address_(args.read_pointer - offsetof(amd_queue_t, read_dispatch_id)),
        descriptor_(*pin<amd_queue_t>(descriptor_address_)),
        save_area_(gpu.memory.read<kfd::SaveAreaHeader>(args.save_area)) {
    ++gpu.aql_queues;
    count(&GpuCounts::queues);
  }

  ~AqlQueue() override {
    cancel_dispatches();
    --gpu().aql_queues;
    count(&GpuCounts::queues_destroyed);
  }

 private:
  enum class Scratch : uint8_t { idle, requested, in_single_use, returning };

  struct Running {
    uint64_t index;
    uint64_t start_time;
    std::shared_ptr<isa::Execution> execution;  // null if the kernel is empty
    uint64_t held_until = 0;                    // in strict mode; zero once it has started
    bool follows = false;                       // the engine starts it when the one before has ended
  };

  Packet& slot(uint64_t index) const { return ring_[index & (ring_.size() - 1)]; }
  uint64_t oldest() const { return running_.empty() ? next_ : running_.front().index; }
  uint32_t properties() const { return __atomic_load_n(&descriptor_.queue_properties, __ATOMIC_ACQUIRE); }
  bool on_card() const { return !gpu().model.card.empty(); }
  bool profiling() const { return properties() & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING; }

  std::string current_work() const override { return coxa::format("packet {} of queue {}", in_hand_, id()); }

  Progress advance(bool doorbell_rang) override {
    if (doorbell_rang) announced_ = __atomic_load_n(&descriptor_.write_dispatch_id, __ATOMIC_ACQUIRE);
    bool moved = retire_dispatches();
    try {
      for (uint64_t steps = stride(kPacketsPerPoll); steps > 0 && !halted() && start_next_packet(); --steps)
        moved = true;
      if (on_card() && !moved) look_ahead();
    } catch (const BadPacket& bad) {
      raise(bad.exception, coxa::format("{} is not valid: {}", current_work(), bad.reason));
    }
    if (halted()) cancel_dispatches();
    release_held_dispatches();
    return {.moved = moved,
            .unfinished = next_ < announced_ || !running_.empty(),
            .watching = on_card() && !running_.empty()};
  }

  // False if it must wait.
  bool start_next_packet() {
    // Producers reserve slots before they are free, and ring for their own packet while an earlier one is unwritten.
    if (next_ >= announced_ || next_ - oldest() == ring_.size()) return false;
    if ((__atomic_load_n(&slot(next_).header, __ATOMIC_ACQUIRE) & 0xff) == HSA_PACKET_TYPE_INVALID) return false;
    const Packet packet = slot(next_);
    const bool may_follow = on_card() && in_one_line_ && packet.type() == HSA_PACKET_TYPE_KERNEL_DISPATCH;
    if (running_.size() >= (packet.barrier_bit() && !may_follow ? 1 : kOverlappingDispatches)) return false;
    // Nor may a packet pass a dispatch that is still waiting its turn on the card.
    if (!packet.barrier_bit() && in_one_line_ && running_.size() > 1) return false;

    in_hand_ = next_;
    if (gpu().strict_random) check_strictly(gpu(), packet);
    if (start_time_ == 0 && packet.completion_signal().handle != 0 && profiling()) start_time_ = gpu().clock();
    if (packet.type() == HSA_PACKET_TYPE_KERNEL_DISPATCH) return start_dispatch(packet);
    if (!control_.process(packet)) return false;
    acquire(packet);
    complete(next_++, std::exchange(start_time_, 0));
    return true;
  }

  void acquire(const Packet& packet) {
    if (packet.acquire_scope() == HSA_FENCE_SCOPE_SYSTEM) invalidate_caches(gpu());
  }

  void count_dispatch(const hsa_kernel_dispatch_packet_t& packet, const KernelDescriptor& kernel) {
    count_while_polling(&GpuCounts::dispatches);
    if (!std::exchange(has_dispatched_, true)) count_while_polling(&GpuCounts::kernel_queues);
    const uint64_t arguments = address_of(packet.kernarg_address);
    if (const uint64_t lines = gpu().argument_lines.read(gpu().memory, arguments, kernel.argument_bytes))
      count_while_polling(&GpuCounts::argument_reads, lines);
  }

  bool start_dispatch(const Packet& aql) {
    const hsa_kernel_dispatch_packet_t& packet = aql.dispatch;
    const GpuModel& model = gpu().model;
    check_dispatch(model.target, packet);
    if (on_card()) return start_on_card(aql);
    const auto kernel = gpu().memory.read<KernelDescriptor>(packet.kernel_object);
    const uint32_t wave_size = isa::wave_size(model.target, kernel);
    if (packet.private_segment_size != 0 && !acquire_scratch(packet, wave_size == 32)) return false;
    acquire(aql);
    count_dispatch(packet, kernel);
    const bool skipped = !check::is_checking() && ends_at_once(gpu(), kernel, packet.kernel_object);
    std::shared_ptr<isa::Execution> execution = skipped ? nullptr : gpu().engine->take(describe(packet, kernel));
    if (settings().log_gpu) log_dispatch(describe(packet, kernel), execution.get());

    Running dispatch = {next_++, std::exchange(start_time_, 0), std::move(execution)};
    if (dispatch.execution && !ends_on_starting(dispatch)) {
      running_.push_back(std::move(dispatch));
    } else {
      finish_dispatch(dispatch);
    }
    return true;
  }

  // Reading the card's memory takes as long as several launches.
  const KernelDescriptor& cached_descriptor(uint64_t address) {
    if (std::exchange(code_generation_, gpu().code_generation) != gpu().code_generation) descriptors_.clear();
    gpu().memory.require(address, AccessKind::read);
    if (!descriptors_.contains(address)) descriptors_[address] = gpu().memory.read<KernelDescriptor>(address);
    return descriptors_[address];
  }

  // The card keeps a run of dispatches in order by itself, and has private memory of its own.
  bool start_on_card(const Packet& aql) {
    const KernelDescriptor& kernel = cached_descriptor(aql.dispatch.kernel_object);
    std::shared_ptr<isa::Execution> execution = gpu().engine->take(describe(aql.dispatch, kernel));
    const bool follows = aql.barrier_bit() && !running_.empty();
    if (follows && !execution->follow(*running_.back().execution)) return false;
    if (!follows) execution->start();
    in_one_line_ = follows || running_.empty();
    acquire(aql);
    count_dispatch(aql.dispatch, kernel);
    if (settings().log_gpu) log_dispatch(describe(aql.dispatch, kernel), execution.get());
    running_.push_back({.index = next_++,
                        .start_time = std::exchange(start_time_, 0),
                        .execution = std::move(execution),
                        .follows = follows});
    return true;
  }

  // While the queue waits, the kernels behind can be compiled side by side. A bad packet is left for its turn.
  void look_ahead() {
    looked_at_ = std::max(looked_at_, next_);
    if (looked_at_ >= std::min<uint64_t>(announced_, oldest() + ring_.size())) return;
    const uint8_t type = __atomic_load_n(&slot(looked_at_).header, __ATOMIC_ACQUIRE);
    if (type == HSA_PACKET_TYPE_INVALID) return;
    const hsa_kernel_dispatch_packet_t packet = slot(looked_at_++).dispatch;
    try {
      if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH) check_dispatch(gpu().model.target, packet);
    } catch (const BadPacket&) {
      return;
    }
    if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH) gpu().engine->expect(packet);
  }

  // Packet next_, for the engine.
  isa::Dispatch describe(const hsa_kernel_dispatch_packet_t& packet, const KernelDescriptor& kernel) const {
    const GpuModel& model = gpu().model;
    const Capacity capacity = {model.target, compute_units(), on_card() ? UINT32_MAX : scratch_waves()};
    return {.packet = packet,
            .packet_address = ring_address_ + (&slot(next_) - ring_.data()) * sizeof(Packet),
            .queue_address = descriptor_address_,
            .id = next_,
            .wave_size = isa::wave_size(model.target, kernel),
            .resident_workgroups = resident_workgroups(capacity, kernel, packet),
            .workgroup_room = workgroup_room(model.target, kernel, packet),
            .global_sync = global_sync(),
            .unit_ids = unit_ids()};
  }

  // In strict mode it starts late, so that later packets can overtake.
  bool ends_on_starting(Running& dispatch) {
    if (gpu().strict_random) {
      dispatch.held_until = cpu::system_nanoseconds() + gpu().strict_random->delay();
      return false;
    }
    dispatch.execution->start();
    return dispatch.execution->poll();
  }

  void release_held_dispatches() {
    for (Running& dispatch : running_) {
      if (dispatch.held_until == 0 || cpu::system_nanoseconds() < dispatch.held_until) continue;
      dispatch.held_until = 0;
      dispatch.execution->start();
    }
  }

  void log_dispatch(const isa::Dispatch& dispatch, const isa::Execution* execution) const {
    const hsa_kernel_dispatch_packet_t& packet = dispatch.packet;
    const std::string engine = execution ? execution->engine() : gpu().engine->take(dispatch)->engine();
    report("gpu={} queue={} kernel {} grid={}x{}x{} workgroup={}x{}x{} lds={} scratch={} engine={}{}",
           gpu().model.index, id(), describe_kernel(gpu(), packet.kernel_object), packet.grid_size_x,
           packet.grid_size_y, packet.grid_size_z, packet.workgroup_size_x, packet.workgroup_size_y,
           packet.workgroup_size_z, packet.group_segment_size, packet.private_segment_size, engine,
           execution ? "" : " (empty, so skipped)");
  }

  // The engine has private memory of its own, but the queue asks ROCR as hardware does, so that scratch counts against
  // the GPU's memory and can run out. ROCR reads the packet at the read index, and clears the signal when it is done.
  bool acquire_scratch(const hsa_kernel_dispatch_packet_t& packet, bool wave32) {
    if (scratch_ == Scratch::in_single_use) return false;
    if (scratch_ != Scratch::idle && signal_value(gpu(), descriptor_.queue_inactive_signal) != 0) return false;
    const bool single_use = properties() & AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE;
    if (scratch_ == Scratch::returning && single_use) return false;

    if (packet.private_segment_size <= uint64_t{descriptor_.scratch_wave64_lane_byte_size} * (wave32 ? 2 : 1)) {
      scratch_ = single_use ? Scratch::in_single_use : Scratch::idle;
      scratch_user_ = next_;
      return true;
    }
    if (running_.empty()) ask_rocr(wave32 ? kNeedScratchWave32 : kNeedScratchWave64, Scratch::requested);
    return false;
  }

  // COMPUTE_TMPRING_SIZE counts them for each XCC or for each shader engine, and the GPU has one of each.
  uint32_t scratch_waves() const {
    return __atomic_load_n(&descriptor_.compute_tmpring_size, __ATOMIC_RELAXED) & 0xfff;
  }

  void ask_rocr(int64_t request, Scratch state) {
    scratch_ = state;
    signal(descriptor_.queue_inactive_signal,
           [&](amd_signal_t& signal) { __atomic_store_n(&signal.value, request, __ATOMIC_SEQ_CST); });
  }

  bool retire_dispatches() {
    bool retired = false;
    for (size_t index = 0; index < running_.size() && !halted();) {
      if (index != 0 && running_[index].follows && running_[index - 1].index + 1 == running_[index].index) {
        ++index;
        continue;
      }
      if (running_[index].held_until != 0 || !running_[index].execution->poll()) {
        ++index;
        continue;
      }
      const Running dispatch = std::move(running_[index]);
      running_.erase(running_.begin() + index);
      finish_dispatch(dispatch);
      retired = true;
    }
    return retired;
  }

  void cancel_dispatches() {
    for (const Running& dispatch : running_) dispatch.execution->cancel();
    running_.clear();
  }

  void finish_dispatch(const Running& dispatch) {
    in_hand_ = dispatch.index;
    if (dispatch.execution && dispatch.execution->fault())
      return report_fault(slot(dispatch.index).dispatch, *dispatch.execution->fault());
    if (scratch_ == Scratch::in_single_use && scratch_user_ == dispatch.index) {
      ask_rocr(kReleaseScratch, Scratch::returning);
    }
    complete(dispatch.index, dispatch.follows && dispatch.start_time != 0 ? std::max(dispatch.start_time, last_end_)
                                                                          : dispatch.start_time);
    if (!running_.empty() && running_.front().start_time != 0) last_end_ = gpu().clock();
  }

  // The slot is released first, so that whoever sees the signal also finds room in the ring.
  void complete(uint64_t index, uint64_t start_time) {
    const hsa_signal_t completion = slot(index).completion_signal();
    count_while_polling(&GpuCounts::packets);
    if (slot(index).release_scope() == HSA_FENCE_SCOPE_SYSTEM) {
      count_while_polling(&GpuCounts::system_releases);
      gpu().memory.release();
    }
    __atomic_store_n(&slot(index).header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELAXED);
    __atomic_store_n(&descriptor_.read_dispatch_id, oldest(), __ATOMIC_RELEASE);
    if (completion.handle == 0) return;
    const uint64_t end_time = profiling() ? gpu().clock() : 0;
    signal(completion, [&](amd_signal_t& signal) {
      if (end_time != 0) {
        signal.start_ts = start_time != 0 ? start_time : end_time;
        signal.end_ts = end_time;
      }
      __atomic_fetch_sub(&signal.value, 1, __ATOMIC_SEQ_CST);
    });
  }

  // The event is read first, since the signal may be destroyed as soon as its value changes.
  template <class Change>
  void signal(hsa_signal_t handle, Change change) {
    std::optional<uint32_t> event;
    gpu().memory.with<amd_signal_t>(handle.handle, AccessKind::write, [&](amd_signal_t& signal) {
      if (signal.event_mailbox_ptr != 0) event = signal.event_id;
      change(signal);
    });
    if (event) gpu().interrupt_for(*event);
  }

  bool lacks_system_atomics(uint64_t address) const {
    const Translation entry = gpu().memory.translate(address);
    return entry.writable && !entry.system_atomics;
  }

  void report_fault(const hsa_kernel_dispatch_packet_t& packet, const isa::Fault& fault) {
    const std::string kernel = describe_kernel(gpu(), packet.kernel_object);
    const std::string culprit = coxa::format("kernel {}, block ({}, {}, {}), thread ({}, {}, {})", kernel,
                                             fault.workgroup[0], fault.workgroup[1], fault.workgroup[2],
                                             fault.work_item[0], fault.work_item[1], fault.work_item[2]);
    const std::string source = check::source_of_fault(gpu().debug_map, fault.pc);
    switch (fault.kind) {
      case isa::Fault::Kind::memory:
        if (fault.system_atomic && lacks_system_atomics(fault.address))
          return halt_with_memory_event(
              coxa::format(
                  "memory fault in {}: {} at {:#x}, which has system scope, but the GPU's link to the host has "
                  "no PCIe atomics{}",
                  culprit, fault.detail, fault.address, source),
              {.imprecise = 1, .address = fault.address});
        return halt_at_memory_fault(culprit, fault.detail,
                                    {fault.address, fault.write ? AccessKind::write : AccessKind::read}, source);
      case isa::Fault::Kind::illegal_instruction:
        return raise(QueueException::illegal_instruction,
                     coxa::format("illegal instruction in {}: {} at {:#x}{}", culprit, fault.detail, fault.pc, source));
      case isa::Fault::Kind::refused:
        return raise(QueueException::illegal_instruction,
                     coxa::format("cannot run kernel {} on the {}: {}", kernel, gpu().model.card, fault.detail));
      case isa::Fault::Kind::lost:
        return halt_with_memory_event(
            coxa::format("the {} failed in or before kernel {}: {}", gpu().model.card, kernel, fault.detail),
            {.imprecise = 1});
      case isa::Fault::Kind::trap:
        return raise(QueueException::trap,
                     coxa::format("trap {} in {}{}{}", fault.trap_id, culprit,
                                  fault.trap_id == 2 ? ": abort or a failed assertion" : "", source));
    }
  }

  // ROCR owns the cooperative queue and ends the process at any exception on it, whatever its client wants. The memory
  // event is the one way left to tell the client.
  void raise(QueueException exception, std::string_view explanation) {
    if (global_sync() || save_area_.error_payload == 0) return halt_with_memory_event(explanation, {.imprecise = 1});
    halt(explanation);
    gpu().memory.store_release(save_area_.error_payload, uint64_t{1} << (static_cast<int>(exception) - 1));
    gpu().interrupt_for(save_area_.error_event);
  }

  const uint64_t ring_address_;
  const std::span<Packet> ring_;
  const uint64_t descriptor_address_;
  amd_queue_t& descriptor_;
  const kfd::SaveAreaHeader save_area_;

  uint64_t announced_ = 0;  // the write index at the last ring of the doorbell
  uint64_t next_ = 0;       // the first packet that has not started
  uint64_t in_hand_ = 0;
  uint64_t start_time_ = 0;  // of packet next_, which may be looked at many times
  ControlPackets control_{gpu()};
  std::vector<Running> running_;
  Scratch scratch_ = Scratch::idle;
  uint64_t scratch_user_ = 0;
  bool has_dispatched_ = false;

  // On a card.
  bool in_one_line_ = false;  // each running dispatch follows the one before
  uint64_t last_end_ = 0;
  uint64_t looked_at_ = 0;
  std::unordered_map<uint64_t, KernelDescriptor> descriptors_;
  uint64_t code_generation_ = 0;
};

}  // namespace

std::unique_ptr<Queue> make_aql_queue(Gpu& gpu, const kfd::CreateQueue& args) {
  return std::make_unique<AqlQueue>(gpu, args);
}

}  // namespace coxa::softgpu
