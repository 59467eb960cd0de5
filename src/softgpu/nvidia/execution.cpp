#include "softgpu/nvidia/execution.h"

#include <cerrno>
#include <cstring>

#include "softgpu/isa/dispatch.h"

namespace coxa::nvidia {
namespace {

using isa::Fault;
using ptx::Launch;

constexpr uint32_t kMostBlocksAcross = 65535;  // along y and z

// In nanoseconds: how long a new kernel waits for the primary context before it goes to a spare one, and how long the
// rest of a kernel has to end after a fault, so that its memory is not freed beneath it.
constexpr uint64_t kPatienceToLoad = 100'000'000;
constexpr uint64_t kPatienceAfterFault = 2'000'000'000;

class CardExecution final : public isa::Execution {
 public:
  CardExecution(Engine& engine, const isa::Dispatch& dispatch)
      : engine_(engine),
        flight_{dispatch},
        packet_(flight_.dispatch.packet),
        counts_(isa::workgroup_counts(packet_)),
        shape_(shape_of(packet_)) {}
  ~CardExecution() override { engine_.mailbox.flights.erase(serial_); }

  const char* engine() const override { return "nvidia"; }
  const std::optional<Fault>& fault() const override { return flight_.fault; }

  void start() override { try_to_launch(); }

  // The arguments are copied now, so the kernel before must not be one that may write them.
  bool follow(isa::Execution& earlier) override {
    const auto& before = static_cast<const CardExecution&>(earlier);
    if (!before.stream_ || before.flight_.fault || before.reaches_host_ ||
        before.stream_->has_work_after(before.number_))
      return false;
    Launch launch;
    if (!prepare(launch) || !flight_.kernel->in(*before.context_) || !is_resident(*before.context_) ||
        !engine_.cards.settle_pins())
      return false;
    give_up(send(launch, *before.context_, *before.stream_));
    return true;
  }

  bool poll() override {
    engine_.mailbox.answer_some();
    if (!stream_ && !flight_.fault) try_to_launch();
    if (!stream_) return flight_.fault.has_value();
    if (!stream_->has_reached(number_)) return flight_.fault && has_waited(kPatienceAfterFault);
    if (!stream_->failure().ok() && !flight_.fault)
      flight_.fault = {.kind = Fault::Kind::lost, .detail = std::string(stream_->failure().message())};
    return true;
  }

  void cancel() override {
    if (!stream_ || stream_->has_reached(number_)) return;
    engine_.stop(serial_);
    engine_.mailbox.flights.erase(serial_);
    engine_.mailbox.answer_some();
  }

 private:
  std::array<uint32_t, 3> grid() const { return {packet_.grid_size_x, packet_.grid_size_y, packet_.grid_size_z}; }

  bool has_waited(uint64_t nanoseconds) {
    if (waiting_since_ == 0) waiting_since_ = cpu::system_nanoseconds();
    return cpu::system_nanoseconds() - waiting_since_ > nanoseconds;
  }

  void give_up(const Status& status) {
    if (!status.ok()) flight_.fault = {.kind = Fault::Kind::refused, .detail = std::string(status.message())};
  }

  // The card's memory around an address, as far as it goes on without a gap. A pointer may lie just before its array.
  ptx::Span span_around(uint64_t address) const {
    constexpr int kMostNeighbours = 64;
    const softgpu::AddressMap& memory = engine_.gpu.memory;
    const auto serves = [](const softgpu::Translation& entry) { return entry.backing && entry.writable; };
    softgpu::Translation entry = memory.translate(address);
    if (!entry.is_mapped()) entry = memory.translate(align_up(address, ptx::kPageBytes));
    if (!serves(entry)) return {};
    ptx::Span span = {entry.begin, entry.end};
    for (int step = 0; step < kMostNeighbours && serves(entry = memory.translate(span.end)); ++step)
      span.end = entry.end;
    span.first_unit = span.begin >> ptx::Span::kUnitShift;
    span.units = ((span.end - 1) >> ptx::Span::kUnitShift) + 1 - span.first_unit;
    return span;
  }

  // False until there is a translation that suits the arguments.
  bool prepare(Launch& launch) {
    if (!flight_.kernel) flight_.kernel = engine_.kernel_for(packet_.kernel_object, shape_);
    if (!flight_.kernel || !flight_.kernel->is_compiled()) return false;
    give_up(flight_.kernel->failure);
    if (flight_.fault) return false;

    const ptx::Translation& translation = flight_.kernel->translation;
    launch.argument_address = address_of(packet_.kernarg_address);
    launch.argument_bytes = engine_.gpu.memory.read_some(
        launch.argument_address, std::as_writable_bytes(std::span(launch.arguments, translation.argument_bytes)));
    if (launch.argument_bytes + ptx::kPointerAlignment <= translation.argument_bytes) {
      flight_.fault = {.address = launch.argument_address + launch.argument_bytes};
      isa::describe_access(*flight_.fault, nullptr);
      return false;
    }
    const auto argument = [&]<class T>(T value, uint32_t offset) {
      std::memcpy(&value, launch.arguments + offset, sizeof value);
      return value;
    };
    const ptx::Shape assumed = shape_;
    for (const auto& [offset, word] : translation.known_arguments)
      shape_.usual_sizes &= argument(uint32_t{}, offset) == word;
    for (size_t index = 0; index < translation.pointers.size(); ++index) {
      const uint64_t pointer = argument(uint64_t{}, translation.pointers[index]);
      shape_.aligned_pointers &= pointer % ptx::kPointerAlignment == 0;
      launch.spans[index] = span_around(pointer);
      reaches_host_ |= launch.spans[index].units == 0 && engine_.gpu.memory.translate(pointer).is_mapped();
    }
    if (shape_ == assumed) return true;
    flight_.kernel = nullptr;
    return prepare(launch);
  }

  // Null if it must wait. A running kernel may be waiting for this one, and while it runs its context can load nothing.
  Result<Context*> choose_context() {
    std::deque<Context>& contexts = engine_.card.contexts;
    Kernel& kernel = *flight_.kernel;
    for (Context& context : contexts) {
      if (kernel.in(context)) return &context;
      if (!context.is_idle() || (&context != &contexts.front() && !has_waited(kPatienceToLoad))) continue;
      TRY(kernel.load(context));
      return &context;
    }
    if (!has_waited(kPatienceToLoad)) return nullptr;
    Handle spare = nullptr;
    TRY(check(cuda.cuCtxCreate_v2(&spare, 0, engine_.card.device), "make a context"));
    cuda.cuCtxPopCurrent_v2(&spare);
    contexts.emplace_back(spare);
    return nullptr;
  }

  uint32_t lds_bytes() const {
    return align_up(packet_.group_segment_size, info(engine_.gpu.model.target).unit.lds_granule);
  }

  // A grid that the AMD GPU would hold at once may count on that. If the card would not, this starts a translation with
  // fewer registers.
  bool is_resident(const Context& context) {
    constexpr uint64_t kMostBlocks = 32;
    const uint64_t workgroups = isa::workgroup_count(packet_);
    if (!flight_.kernel->translation.may_wait || workgroups > flight_.dispatch.resident_workgroups) return true;
    const uint32_t needed = std::min(divide_up(workgroups, engine_.card.multiprocessors), kMostBlocks);
    int held = 0;
    const InContext current(context.handle);
    cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(&held, flight_.kernel->in(context)->handle,
                                                     flight_.kernel->translation.threads, lds_bytes());
    if (std::cmp_less_equal(needed, held) || needed == shape_.resident_blocks) return true;
    shape_.resident_blocks = needed;
    flight_.kernel = nullptr;
    return false;
  }

  void try_to_launch() {
    Launch launch;
    if (!prepare(launch) || !engine_.cards.settle_pins()) return;
    give_up([&]() -> Status {
      Context* context = TRY(choose_context());
      return context && is_resident(*context) ? send(launch, *context, *TRY(context->idle_stream())) : Status();
    }());
  }

  Status send(Launch& launch, Context& context, Stream& stream) {
    const isa::Dispatch& dispatch = flight_.dispatch;
    launch.state = engine_.memory.state;
    launch.packet_address = dispatch.packet_address;
    launch.queue_address = dispatch.queue_address;
    launch.id = dispatch.id;
    launch.first_page = engine_.cards.window->begin >> ptx::kPageShift;
    launch.serial = serial_ = engine_.next_serial();
    launch.epoch = engine_.mailbox.epoch();
    launch.lds_bytes = lds_bytes();
    launch.private_bytes = shape_.private_bytes;
    std::ranges::copy(grid(), launch.grid);
    std::ranges::copy(counts_, launch.workgroups);

    std::array<uint32_t, 3> blocks = counts_;
    if (shape_.uneven) {
      const uint64_t count = isa::workgroup_count(packet_), rows = divide_up(count, INT32_MAX);
      if (rows > kMostBlocksAcross) return fail(EINVAL, "it has more workgroups than the card can number");
      blocks = {static_cast<uint32_t>(divide_up(count, rows)), static_cast<uint32_t>(rows), 1};
      flight_.row = blocks[0];
    }
    const Handle function = flight_.kernel->in(context)->handle;
    const uint32_t threads = flight_.kernel->translation.threads;
    void* parameters[] = {&launch};
    const InContext current(context.handle);
    const auto [x, y, z] = blocks;
    TRY(check(dispatch.global_sync ? cuda.cuLaunchCooperativeKernel(function, x, y, z, threads, 1, 1, launch.lds_bytes,
                                                                    stream.handle, parameters)
                                   : cuda.cuLaunchKernel(function, x, y, z, threads, 1, 1, launch.lds_bytes,
                                                         stream.handle, parameters, nullptr),
              "launch its translation"));
    engine_.mailbox.flights[serial_] = &flight_;
    context_ = &context;
    stream_ = &stream;
    number_ = stream.count();
    waiting_since_ = 0;
    if (packet_.completion_signal.handle != 0) stream.mark();
    return {};
  }

  Engine& engine_;
  Flight flight_;
  const hsa_kernel_dispatch_packet_t& packet_;
  const std::array<uint32_t, 3> counts_;
  ptx::Shape shape_;
  bool reaches_host_ = false;   // through a pointer among its arguments
  uint64_t waiting_since_ = 0;  // in system nanoseconds

  // Once it has been launched.
  uint32_t serial_ = 0;
  Context* context_ = nullptr;
  Stream* stream_ = nullptr;
  uint64_t number_ = 0;
};

}  // namespace

ptx::Shape shape_of(const hsa_kernel_dispatch_packet_t& packet) {
  const auto [x, y, z] = isa::workgroup_counts(packet);
  return {.workgroup = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
          .private_bytes = static_cast<uint32_t>(align_up(packet.private_segment_size, 16)),
          .uneven =
              packet.grid_size_x % packet.workgroup_size_x != 0 || packet.grid_size_y % packet.workgroup_size_y != 0 ||
              packet.grid_size_z % packet.workgroup_size_z != 0 || x > INT32_MAX || std::max(y, z) > kMostBlocksAcross};
}

std::shared_ptr<isa::Execution> make_execution(Engine& engine, const isa::Dispatch& dispatch) {
  return std::make_shared<CardExecution>(engine, dispatch);
}

}  // namespace coxa::nvidia
