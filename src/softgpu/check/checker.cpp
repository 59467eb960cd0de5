#include "softgpu/check/checker.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/bits.h"
#include "softgpu/check/kernel_check.h"
#include "softgpu/check/transfers.h"
#include "softgpu/cpu/host_faults.h"

namespace coxa::check {
namespace {

using Kind = Operation::Kind;

// In the order of Checker::Memory. Only where the host and other mappings cannot write is memory ever unwritten.
constexpr struct {
  const char* name;
  bool on_device;
} kMemoryKinds[] = {
    {"device memory", true},      {"pooled memory", true},     {"graph memory", true},
    {"managed memory", false},    {"managed variable", false}, {"pinned memory", false},
    {"registered memory", false}, {"mapped memory", false},    {"imported memory", false},
};

AllocationRef make_allocation(AllocationInfo info, bool on_device) {
  auto allocation = std::make_shared<Allocation>();
  allocation->history = std::make_shared<History>(info.address, info.size, !on_device);
  allocation->info = std::move(info);
  allocation->on_device = on_device;
  return allocation;
}

class ProcessChecker final : public Checker {
 public:
  explicit ProcessChecker(const char* log_path) : program(log_path) {}

  void set_host(Point host) override { program.order.set_host(host); }
  void order(Point before, Point after) override { program.order.order(before, after); }
  void forget(Point point) override { program.order.forget(point); }
  uint64_t add_dispatch(Point point) override {
    trim_backlog();
    return program.order.add_dispatch(point, program.sites.host_stack());
  }
  void add_task(Point point, Point task) override { program.order.add_task(point, task, program.sites.host_stack()); }

  void add_copy(Point point, uint64_t to, uint64_t from, uint64_t size) override {
    trim_backlog();
    program.order.add_action(point, Kind::transfer, program.sites.host_stack(),
                             [=, this](uint32_t operation, const Knowledge& known) {
                               check_copy(program, {program.order.operations(), operation, known}, to, from, size);
                             });
  }

  void add_allocation(Point point, uint64_t address, uint64_t size, Memory kind) override {
    if (size == 0) return;
    const auto [name, on_device] = kMemoryKinds[static_cast<int>(kind)];
    // A variable gets its memory in whichever call first needs it.
    const uint32_t stack = kind == Memory::managed_variable ? 0 : program.sites.host_stack();
    const AllocationRef allocation = make_allocation({name, address, size, stack}, on_device);
    allocation->staging_may_reuse = kind == Memory::pinned;
    allocation->may_hold_flags = !on_device;
    if ((kind == Memory::managed || kind == Memory::pinned) && address % PageBits::kPageBytes == 0)
      allocation->page_uses = std::make_shared<PageUses>(address, size);
    {
      const std::scoped_lock lock(mutex_);
      unfreed_[address] = allocation;
    }
    if (!point) return program.allocations.add(allocation);
    program.order.add_action(point, Kind::transfer, 0,
                             [=, this](uint32_t, const Knowledge&) { program.allocations.add(allocation); });
  }

  void add_free(Point point, uint64_t address) override {
    std::unique_lock lock(mutex_);
    const auto entry = unfreed_.extract(address);
    lock.unlock();
    if (!entry) return;
    entry.mapped()->is_freed = true;
    const uint32_t stack = program.sites.host_stack();
    program.order.add_action(point, Kind::free, stack,
                             [=, this, allocation = entry.mapped()](uint32_t operation, const Knowledge& known) {
                               check_free(program, {program.order.operations(), operation, known}, *allocation, stack);
                             });
  }

  void add_arena(uint64_t address, uint64_t size) override { program.allocations.add_arena(address, size); }
  void remove_arena(uint64_t address) override { program.allocations.remove_arena(address); }

  void share(uint64_t address) override {
    if (const Extent extent = program.allocations.find(address); extent.history())
      extent.history()->written.count_all_as_written();
  }

  // The loader maps whole pages, so what follows the last variable is in the arena too.
  void add_code(uint64_t base, std::span<const std::byte> file) override {
    constexpr uint64_t kPageBytes = 4 * kKiB;
    const std::shared_ptr<Code> code = program.sites.add_code(base, file);
    const auto [begin, end] = code->variables;
    if (begin != end) add_arena(base + begin, align_up(end, kPageBytes) - begin);
    for (const auto& [name, address, size] : code->info.variables()) {
      if (name.starts_with("__hip_cuid_")) continue;  // the compiler's mark of a source file, which no code uses
      program.allocations.add(make_allocation({"device variable", base + address, size, 0, 0, name}, false));
    }
  }

  void remove_code(uint64_t base) override {
    const std::shared_ptr<Code> code = program.sites.remove_code(base);
    if (!code) return;
    remove_arena(base + code->variables.begin);
    program.allocations.erase(base + code->variables.begin, base + code->variables.end);
  }

  void mark_runtime_code(uint64_t address) override {
    if (const std::shared_ptr<Code> code = program.sites.code_at(address)) code->of_runtime = true;
  }

  bool is_idle() override { return program.order.is_idle(); }
  void note_flag() override { program.host_guard.note_flag(); }
  void protect_used_memory() override { program.host_guard.protect(); }
  void lift_protection() override { program.host_guard.lift(); }

  void finish() {
    if (getpid() != process_) return;
    program.host_guard.lift();
    program.findings.flush_repeats();
    std::vector<AllocationRef> leaks;
    for (const std::scoped_lock lock(mutex_); const auto& [address, allocation] : unfreed_)
      if (allocation->on_device) leaks.push_back(allocation);
    program.findings.note_leaks(leaks);
  }

  Program program;
  GroupCheckPool spare_checks;

 private:
  void trim_backlog() { program.backlog.forget(program.order.operations(), program.order.retired()); }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::map<uint64_t, AllocationRef> unfreed_;  // as the host sees it, which may be ahead of the streams
};

std::atomic<ProcessChecker*> started = nullptr;

ProcessChecker* start() {
  started = new ProcessChecker(std::getenv(kCheckerLogVariable));
  cpu::set_fault_filter([](uint64_t address, bool writes, uint64_t pc) {
    return started.load()->program.host_guard.catch_fault(address, writes, pc);
  });
  return started;
}

// Libraries end after the program's own static destructors, which may free memory.
[[gnu::destructor]] void finish_at_exit() {
  if (ProcessChecker* checker = started) checker->finish();
}

}  // namespace

Checker* process_checker() {
  static ProcessChecker* const checker = checker_is_asked_for() ? start() : nullptr;
  return checker;
}

bool is_checking() { return started.load(std::memory_order_relaxed); }

std::unique_ptr<cpu::DispatchObserver> start_dispatch(const isa::Dispatch& dispatch) {
  if (!is_checking()) return nullptr;
  const hsa_kernel_dispatch_packet_t& packet = dispatch.packet;
  Program& program = started.load()->program;
  const std::shared_ptr<Code> code = program.sites.code_at(packet.kernel_object);
  const Operation operation = {.kind = code && code->of_runtime ? Kind::transfer : Kind::kernel,
                               .lanes = static_cast<uint8_t>(dispatch.wave_size),
                               .block = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
                               .grid = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
                               .entry_site = program.sites.find(0, packet.kernel_object, 0)};
  std::optional<Order::Started> start = program.order.start_dispatch(packet.reserved2, operation);
  if (!start) return nullptr;
  return std::make_unique<KernelCheck>(program, started.load()->spare_checks, packet, *std::move(start));
}

}  // namespace coxa::check
