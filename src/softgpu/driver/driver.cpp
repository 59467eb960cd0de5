#include "softgpu/driver/driver.h"

#include <pthread.h>
#include <sys/mman.h>

#include <bit>
#include <cstring>

#include "base/checker.h"
#include "base/log.h"
#include "base/settings.h"
#include "softgpu/check/checker.h"
#include "softgpu/cpu/engine.h"
#include "softgpu/jit/executor.h"
#include "softgpu/nvidia/engine.h"
#include "softgpu/queue/aql_queue.h"
#include "softgpu/queue/residency.h"
#include "softgpu/queue/sdma_queue.h"

namespace coxa::softgpu {
namespace {

std::atomic<Driver*> instance;

// A request's argument, whose type its number implies.
struct Argument {
  void* pointer;

  template <class T>
  T& as() const {
    return *static_cast<T*>(pointer);
  }
};

Status read_clocks(kfd::ClockCounters& args) {
  const uint64_t now = cpu::system_nanoseconds();
  args = {.gpu = gpu_ticks(now), .cpu = now, .system = now, .system_frequency = 1'000'000'000};
  return {};
}

std::unique_ptr<isa::Engine> make_engine(Gpu& gpu, cpu::WorkerPool& workers) {
  const Engine choice = settings().engine == Engine::nvidia ? Engine::automatic : settings().engine;
  return cpu::make_engine(jit::make_executor(gpu.model.target, gpu.memory, gpu, choice), workers,
                          {.room = gpu_room(gpu.model.target, gpu.model.compute_units),
                           .spare_workgroups = gpu.model.resident_waves(),
                           .strict_random = gpu.strict_random.get(),
                           .observe = check::start_dispatch});
}

// Null if the CPU is to run the GPUs.
Result<std::unique_ptr<nvidia::Cards>> open_cards() {
  if (settings().engine != Engine::nvidia) return nullptr;
  if (settings().strict_seed || checker_is_asked_for()) {
    report("{} runs kernels on the CPU, though COXA_ENGINE=nvidia",
           settings().strict_seed ? "strict mode" : "coxa check");
    return nullptr;
  }
  Result<std::unique_ptr<nvidia::Cards>> cards = nvidia::Cards::open();
  if (cards.ok()) return cards;
  return fail(cards.status().code(), "COXA_ENGINE=nvidia, but {}", cards.status().message());
}

// Preemption would write past the end of a shorter one.
Status check_save_area(const GpuModel& gpu, const kfd::CreateQueue& args) {
  if (args.control_stack_size == gpu.control_stack_bytes() && args.save_area_size >= gpu.save_area_bytes()) return {};
  return fail(EINVAL, "a queue of a {} needs a save area of {} bytes with a control stack of {}, not {} with {}",
              info(gpu.target).name, gpu.save_area_bytes(), gpu.control_stack_bytes(), args.save_area_size,
              args.control_stack_size)
      .loud();
}

// Hardware would take the queue, and slow down every process that uses the GPU. The thunk makes one queue at a time.
Status check_queue_slots(const Gpu& gpu) {
  if (!gpu.strict_random || gpu.aql_queues < kQueueSlots) return {};
  return fail(ENOMEM, "strict mode refuses more than {} queues, since hardware would time-slice them", kQueueSlots)
      .loud();
}

}  // namespace

void report_failure(const char* call, const Status& failure) {
  if (failure.is_loud() || settings().log_gpu) report("software GPU: {}: {}", call, failure.message());
  errno = failure.code();
}

Driver* Driver::current() { return instance.load(std::memory_order_acquire); }

// The thunk holds its own lock here, and also takes it around fork.
Result<Driver*> Driver::open() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { instance = nullptr; });
  if (!current()) {
    std::vector<GpuModel> models = configured_gpus();
    std::unique_ptr<nvidia::Cards> cards = TRY(open_cards());
    if (cards) cards->seat(models);
    std::unique_ptr<Driver> driver(new Driver(models, std::move(cards)));
    TRY(driver->start(models));
    instance = driver.release();
  }
  return current();
}

Driver::Driver(const std::vector<GpuModel>& models, std::unique_ptr<nvidia::Cards> cards)
    : topology_(describe_topology(models)),
      cards_(std::move(cards)),
      card_pages_(cards_.get()),
      // The kernels' cache needs its fences to fall between their turns, so strict mode has one thread run them all.
      grace_(settings().strict_seed ? 1 : host_cores()),
      svm_(models),
      buffers_(gpus_, grace_, card_pages_),
      workers_(grace_, [this] { scheduler_.wake(); }),
      scheduler_(grace_, workers_) {}

Status Driver::start(const std::vector<GpuModel>& models) {
  for (const GpuModel& model : models) {
    auto doorbells = TRY(Pages::allocate_shared({.size = Gpu::kDoorbellBytes, .gpu_id = model.id()}, nullptr));
    Gpu::MakeEngine make = [this](Gpu& gpu) { return make_engine(gpu, workers_); };
    if (cards_) {
      const nvidia::Engine::Memory memory = TRY(nvidia::Engine::Memory::allocate(*cards_, cards_->card_of(model)));
      make = [this, memory](Gpu& gpu) { return std::make_unique<nvidia::Engine>(gpu, *cards_, memory); };
    }
    gpus_.add(std::make_unique<Gpu>(model, svm_, events_, std::move(doorbells), make));
  }
  fd_ = memfd_create("coxa-kfd", MFD_CLOEXEC);
  if (fd_ < 0) return fail(errno, "cannot open a descriptor: {}", std::strerror(errno));
  cpu::catch_host_faults();
  int32_t xnack = settings().xnack;
  TRY(set_xnack_mode(xnack));
  if (settings().log_gpu && settings().strict_seed) {
    report("strict={}", *settings().strict_seed);
    report("machine={}", models.front().machine.describe());
  }
  return {};
}

Status Driver::get_apertures(kfd::GetApertures& args) const {
  constexpr uint64_t kWindow = 4 * kGiB;
  const size_t total = gpus_.all().size();
  const size_t count = std::min<size_t>(args.count, total);
  for (size_t index = 0; index < count; ++index) {
    args.apertures[index] = {.lds_base = isa::kSharedAperture,
                             .lds_limit = isa::kSharedAperture + kWindow - 1,
                             .scratch_base = isa::kPrivateAperture,
                             .scratch_limit = isa::kPrivateAperture + kWindow - 1,
                             .vm_base = 64 * kKiB,
                             .vm_limit = (uint64_t{1} << 47) - 1,
                             .gpu_id = gpus_.all()[index]->model.id()};
  }
  args.count = args.count == 0 ? total : count;
  return {};
}

Status Driver::create_queue(kfd::CreateQueue& args) {
  Gpu& gpu = *TRY(gpus_.find(args.gpu_id));
  if (args.type == kfd::QueueType::pm4 || args.type > kfd::QueueType::sdma_by_engine) {
    return fail(EINVAL, "queues of type {} are not modelled", static_cast<uint32_t>(args.type)).loud();
  }
  if (!std::has_single_bit(args.ring_size)) return fail(EINVAL, "a ring's size must be a power of two");
  if (args.type == kfd::QueueType::aql) {
    TRY(check_save_area(gpu.model, args));
    TRY(check_queue_slots(gpu));
  }
  if (!info(gpu.model.target).runs_code)
    return fail(ENODEV, "the {} is only listed, and runs nothing", info(gpu.model.target).name).loud();
  std::unique_ptr<Queue> queue;
  try {
    queue = args.type == kfd::QueueType::aql ? make_aql_queue(gpu, args) : make_sdma_queue(gpu, args);
  } catch (const MemoryFault& fault) {
    return fail(EFAULT, "the queue's memory at {:#x} is not mapped for its GPU", fault.address);
  }
  args.queue_id = TRY(scheduler_.add(std::move(queue)));
  args.doorbell_offset = Buffers::doorbell_mmap_offset(gpu) + args.queue_id % Gpu::kDoorbells * sizeof(uint64_t);
  return {};
}

Status Driver::allocate_memory(kfd::AllocateMemory& args) {
  // The thunk has just reserved this range, so attributes here belong to pages that have gone.
  if (args.address != 0) forget_host_range(args.address, args.size);
  const bool borrowed = args.flags & kfd::kUserPointer && args.mmap_offset != args.address;
  if (args.flags & kfd::kContiguous && settings().log_gpu) report("{} bytes of contiguous memory", args.size);
  if (borrowed) scheduler_.expect_host_faults();
  return buffers_.allocate(args);
}

void Driver::drop_translations() {
  for (const std::unique_ptr<Gpu>& gpu : gpus_.all()) gpu->memory.drop_translations();
  grace_.wait();
}

void Driver::forget_host_range(uint64_t address, uint64_t size) {
  card_pages_.forget(address, size);
  if (svm_.forget(address, size)) drop_translations();
}

Result<void*> Driver::map_for_host(void* address, size_t size, int protection, int flags, uint64_t offset) {
  void* mapped = TRY(buffers_.map_for_host(address, size, protection, flags, offset));
  if (svm_.deny(address_of(mapped), size)) drop_translations();
  return mapped;
}

Status Driver::control_svm(kfd::Svm& args) {
  const std::span attributes(reinterpret_cast<kfd::SvmAttribute*>(&args + 1), args.count);
  if (args.operation == kfd::Svm::Operation::get) return svm_.get(args.address, args.size, attributes);
  scheduler_.expect_host_faults();
  // The program may have unmapped these pages and mapped others since they were last given to a GPU.
  const auto grants = [](const kfd::SvmAttribute& change) {
    return change.type == kfd::SvmAttribute::Type::access || change.type == kfd::SvmAttribute::Type::access_in_place ||
           change.type == kfd::SvmAttribute::Type::set_flags;
  };
  if (std::ranges::any_of(attributes, grants)) card_pages_.renew(args.address, args.size);
  if (TRY(svm_.set(args.address, args.size, attributes))) drop_translations();
  return {};
}

// A negative mode is a query.
Status Driver::set_xnack_mode(int32_t& mode) {
  if (mode > 0 && !settings().allows_xnack()) return fail(EPERM, "not all of the GPUs can retry page faults (XNACK)");
  if (mode >= 0) {
    svm_.set_xnack(mode != 0);
    drop_translations();
  }
  if (svm_.xnack()) scheduler_.expect_host_faults();
  mode = svm_.xnack();
  return {};
}

Status Driver::inject_failure(kfd::Request request) {
  // In the order of InjectedFailures::Call.
  constexpr kfd::Request kRequests[] = {kfd::Request::allocate_memory, kfd::Request::map_memory,
                                        kfd::Request::create_queue, kfd::Request::create_event};
  const InjectedFailures& chosen = *settings().inject;
  if (request != kRequests[static_cast<int>(chosen.call)]) return {};
  const uint64_t count = ++injectable_calls_;
  if (count < chosen.first || count > chosen.last) return {};
  return fail(ENOMEM, "injected failure of call {}", count).loud();
}

Status Driver::ioctl(kfd::Request request, void* pointer) {
  using enum kfd::Request;
  const Argument argument{pointer};
  if (settings().inject) TRY(inject_failure(request));
  if ((request == export_ipc || request == import_ipc) && !gpus_.all().front()->model.machine.ipc) {
    return fail(EINVAL, "this machine's driver has no IPC requests");
  }
  switch (request) {
    case get_version:
      // ROCR offers virtual memory from version 1.15 on.
      argument.as<kfd::Version>() = {kfd::kMajorVersion,
                                     settings().machine.vmm.value_or(true) ? kfd::kMinorVersion : 14};
      return {};
    case get_clock_counters:
      return read_clocks(argument.as<kfd::ClockCounters>());
    case get_apertures:
      return this->get_apertures(argument.as<kfd::GetApertures>());
    case set_xnack_mode:
      return this->set_xnack_mode(argument.as<int32_t>());
    case runtime_enable:
      // Otherwise ROCR tries to dump a core itself after a trap, through the debugger's interface.
      argument.as<kfd::RuntimeEnable>().capabilities = kfd::RuntimeEnable::kDumpsCore;
      for (const std::unique_ptr<Gpu>& gpu : gpus_.all()) gpu->debug_map = argument.as<kfd::RuntimeEnable>().debug_map;
      // ROCR is starting afresh, and places its own kernels without flushing instruction caches.
      for (const std::unique_ptr<Gpu>& gpu : gpus_.all()) gpu->invalidate_code();
      return {};
    case get_tile_config:
      argument.as<kfd::GetTileConfig>() = {};
      return {};
    case sample_pc:
      return fail(EOPNOTSUPP, "PC sampling is not modelled");

    // These set up hardware that has no counterpart here.
    case acquire_vm:
    case set_memory_policy:
    case set_scratch_backing:
    case set_trap_handler:
      return {};

    case create_queue:
      return this->create_queue(argument.as<kfd::CreateQueue>());
    case destroy_queue:
      return scheduler_.remove(argument.as<uint32_t>());
    case update_queue: {
      count(&GpuCounts::queue_changes);
      const auto& args = argument.as<kfd::UpdateQueue>();
      return scheduler_.update(args.queue_id, [&](Queue& queue) { queue.set_paused(args.percentage == 0); });
    }
    case set_cu_mask: {
      count(&GpuCounts::queue_changes);
      const auto& args = argument.as<kfd::SetCuMask>();
      if (args.bits == 0 || args.bits % 32 != 0) return fail(EINVAL, "a mask of compute units must be whole words");
      const std::vector<uint32_t> mask(args.words, args.words + args.bits / 32);
      return scheduler_.update(args.queue_id, [&](Queue& queue) { queue.set_cu_mask(mask); });
    }
    case allocate_gws: {
      auto& args = argument.as<kfd::AllocateGws>();
      args.first = 0;
      return scheduler_.update(args.queue_id, [&](Queue& queue) { queue.set_cooperative(args.count != 0); });
    }

    case create_event:
      return events_.create(argument.as<kfd::CreateEvent>());
    case destroy_event:
      return events_.destroy(argument.as<uint32_t>());
    case reset_event:
      return events_.reset(argument.as<uint32_t>());
    case set_event:
      // The host has changed a signal, for which a queue may be waiting too.
      scheduler_.wake();
      return events_.raise(argument.as<uint32_t>()) ? Status() : fail(EINVAL, "there is no such event");
    case wait_events:
      scheduler_.assist();
      return events_.wait(argument.as<kfd::WaitEvents>());

    case allocate_memory:
      return this->allocate_memory(argument.as<kfd::AllocateMemory>());
    case free_memory:
      return buffers_.free(argument.as<uint64_t>());
    case map_memory:
      return buffers_.map(argument.as<kfd::MapMemory>());
    case unmap_memory:
      return buffers_.unmap(argument.as<kfd::MapMemory>());
    case available_memory: {
      auto& args = argument.as<kfd::AvailableMemory>();
      args.bytes = TRY(gpus_.find(args.gpu_id))->vram.available();
      return {};
    }
    case svm:
      return control_svm(argument.as<kfd::Svm>());
    case export_dmabuf:
      return buffers_.export_dmabuf(argument.as<kfd::ExportDmabuf>());
    case get_dmabuf_info:
      return buffers_.describe_dmabuf(argument.as<kfd::DmabufInfo>());
    case import_dmabuf:
      return buffers_.import_dmabuf(argument.as<kfd::ImportDmabuf>());
    case export_ipc:
      return buffers_.export_ipc(argument.as<kfd::ExportIpc>());
    case import_ipc:
      return buffers_.import_ipc(argument.as<kfd::ImportIpc>());
  }
  return fail(ENOTTY, "request {:#04x} is not modelled", static_cast<int>(request)).loud();
}

}  // namespace coxa::softgpu
