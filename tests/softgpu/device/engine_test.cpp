// A queue drives an engine that is not the CPU's, whose code lies in memory that the host has no pointer to.
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#include <catch2/catch_test_macros.hpp>

#include "softgpu/device/memories.h"
#include "softgpu/isa/dispatch.h"
#include "softgpu/isa/translate.h"
#include "softgpu/queue/aql_packet.h"
#include "softgpu/queue/aql_queue.h"

namespace coxa::softgpu {
namespace {

// It runs nothing: the test says when each dispatch ends.
struct ScriptedExecution final : isa::Execution {
  const char* engine() const override { return "scripted"; }
  void start() override { ++starts; }
  void cancel() override { cancelled = true; }
  const std::optional<isa::Fault>& fault() const override { return outcome; }

  bool poll() override {
    misused |= starts != 1 || cancelled || told_of_end;
    return told_of_end = ended;
  }

  isa::Dispatch dispatch;
  uint32_t instructions = 0;  // of the kernel's first block
  int starts = 0;
  bool ended = false, told_of_end = false, cancelled = false, misused = false;
  std::optional<isa::Fault> outcome;
};
using Executions = std::vector<std::shared_ptr<ScriptedExecution>>;

class ScriptedEngine final : public isa::Engine {
 public:
  ScriptedEngine(const isa::Memory& memory, Executions& taken) : memory_(memory), taken_(taken) {}

  std::shared_ptr<isa::Execution> take(const isa::Dispatch& dispatch) override {
    KernelDescriptor kernel;
    memory_.read_some(dispatch.packet.kernel_object, std::as_writable_bytes(std::span(&kernel, 1)));
    auto execution = taken_.emplace_back(std::make_shared<ScriptedExecution>());
    execution->dispatch = dispatch;
    execution->instructions =
        isa::translate(Target::gfx942, memory_, isa::entry_of(Target::gfx942, kernel, dispatch.packet.kernel_object))
            .instructions;
    return execution;
  }

  void invalidate_code() override {}

 private:
  const isa::Memory& memory_;
  Executions& taken_;
};

// What ROCR would set up for a queue.
struct Shared {
  std::array<Packet, 4> ring;
  std::array<amd_signal_t, 4> signals;
  amd_queue_t descriptor;
  kfd::SaveAreaHeader save_area;
  uint64_t exceptions;
};

class Rig {
 public:
  static constexpr uint64_t kKernel = 0x1'0000'0000;

  explicit Rig(std::optional<uint64_t> strict_seed = std::nullopt)
      : gpu_(model_of(strict_seed), svm_, events_, *Pages::allocate_shared({.size = Gpu::kDoorbellBytes}, nullptr),
             [this](Gpu& gpu) { return std::make_unique<ScriptedEngine>(gpu.memory, taken); }) {
    constexpr uint32_t kNop = 0xbf80'0000, kEndProgram = 0xbf81'0000;
    const KernelDescriptor kernel = {.entry_offset = 256};
    const std::array code = {kNop, kNop, kEndProgram};
    gpu_.memory.insert(pages_.at(pages_.address()));
    gpu_.memory.insert(remote_.at(kKernel));
    gpu_.memory.write(kKernel, std::as_bytes(std::span(&kernel, 1)));
    gpu_.memory.write(kKernel + kernel.entry_offset, std::as_bytes(std::span(code)));
    shared.save_area.error_payload = address_of(&shared.exceptions);
    queue = make_aql_queue(gpu_, {.ring = address_of(shared.ring.data()),
                                  .read_pointer = pages_.address() + offsetof(Shared, descriptor.read_dispatch_id),
                                  .ring_size = sizeof shared.ring,
                                  .save_area = address_of(&shared.save_area)});
    queue->assign(0);
  }

  ~Rig() {
    for (const auto& execution : taken) CHECK_FALSE(execution->misused);
  }

  void submit(bool barrier_bit) {
    const uint64_t index = shared.descriptor.write_dispatch_id;
    shared.signals[index].kind = AMD_SIGNAL_KIND_USER;
    shared.signals[index].value = 1;
    hsa_kernel_dispatch_packet_t& packet = shared.ring[index].dispatch;
    packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH | barrier_bit << HSA_PACKET_HEADER_BARRIER;
    packet.setup = packet.workgroup_size_y = packet.workgroup_size_z = packet.grid_size_y = packet.grid_size_z = 1;
    packet.workgroup_size_x = 64;
    packet.grid_size_x = 640;
    packet.kernel_object = kKernel;
    packet.completion_signal = {address_of(&shared.signals[index])};
    shared.descriptor.write_dispatch_id = index + 1;
    *pointer_to<uint64_t>(gpu_.doorbells->view()) = index;
  }

  bool completed(size_t index) const { return shared.signals[index].value == 0; }

 private:
  const SvmRanges svm_{{model_of()}};
  Events events_;
  HostPages pages_{1};
  RemoteMemory remote_{kPage};
  Gpu gpu_;

 public:
  Executions taken;
  Shared& shared = *pointer_to<Shared>(pages_.address());
  std::unique_ptr<Queue> queue;
};

TEST_CASE("a queue starts a dispatch, polls it, and signals only when it has ended") {
  Rig rig;
  rig.submit(true);
  for (int round = 0; round < 3; ++round) rig.queue->poll();
  REQUIRE(rig.taken.size() == 1);
  CHECK(rig.taken[0]->starts == 1);
  CHECK(rig.taken[0]->dispatch.packet.grid_size_x == 640);
  CHECK(rig.taken[0]->instructions == 3);
  CHECK_FALSE(rig.completed(0));

  rig.taken[0]->ended = true;
  CHECK(rig.queue->poll());
  CHECK(rig.completed(0));
  CHECK_FALSE(rig.queue->has_work());
}

TEST_CASE("an engine has several dispatches at once, unless a barrier bit forbids it") {
  Rig rig;
  for (const bool barrier_bit : {false, false, true}) rig.submit(barrier_bit);
  rig.queue->poll();
  REQUIRE(rig.taken.size() == 2);

  rig.taken[1]->ended = true;
  rig.queue->poll();
  CHECK(rig.completed(1));
  CHECK_FALSE(rig.completed(0));
  CHECK(rig.taken.size() == 2);

  rig.taken[0]->ended = true;
  rig.queue->poll();
  CHECK(rig.taken.size() == 3);
}

TEST_CASE("an engine's fault stops the queue, and cancels its other dispatches") {
  Rig rig;
  for (const bool barrier_bit : {false, false, true}) rig.submit(barrier_bit);
  rig.queue->poll();
  REQUIRE(rig.taken.size() == 2);
  rig.taken[0]->outcome = {.kind = isa::Fault::Kind::trap, .trap_id = 2};
  rig.taken[0]->ended = true;
  rig.queue->poll();
  CHECK(rig.shared.exceptions == 1 << (static_cast<int>(kfd::QueueException::trap) - 1));
  CHECK(rig.taken[1]->cancelled);
  CHECK(rig.taken.size() == 2);
  CHECK_FALSE(rig.completed(0));
  CHECK_FALSE(rig.queue->has_work());
}

TEST_CASE("destroying a queue cancels what it has started") {
  Rig rig;
  rig.submit(true);
  rig.queue->poll();
  rig.queue.reset();
  REQUIRE(rig.taken.size() == 1);
  CHECK(rig.taken[0]->cancelled);
}

TEST_CASE("in strict mode a dispatch may start late, and is not polled before") {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    Rig rig(seed);
    for (size_t index = 0; index < rig.shared.ring.size(); ++index) rig.submit(false);
    while (rig.queue->has_work()) {
      rig.queue->poll();
      for (const auto& execution : rig.taken) execution->ended = true;
    }
    for (size_t index = 0; index < rig.shared.ring.size(); ++index) CHECK(rig.completed(index));
  }
}

}  // namespace
}  // namespace coxa::softgpu
