// The checker's side of the runtime: tells it what orders the program's work, and what memory and code it has.
#include <algorithm>
#include <mutex>

#include "base/fifo.h"
#include "observe/host_watch.h"
#include "observe/observe.h"

namespace coxa::observe {
namespace {

using Memory = Checker::Memory;

constinit std::atomic<HostWatch*> host_watch = nullptr;

// The checker finds device variables in their code, and a graph's memory is allocated when the graph runs.
std::optional<Memory> kind_of(const Allocation& allocation) {
  const MemoryKind kind = allocation.kind;
  if (allocation.managed) return kind == MemoryKind::variable ? Memory::managed_variable : Memory::managed;
  if (kind == MemoryKind::variable || kind == MemoryKind::graph) return std::nullopt;
  if (kind == MemoryKind::registered) return Memory::registered;
  if (kind == MemoryKind::mapped) return Memory::mapped;
  if (kind == MemoryKind::imported || kind == MemoryKind::external) return Memory::imported;
  return allocation.on_host ? Memory::pinned : kind == MemoryKind::pooled ? Memory::pooled : Memory::device;
}

class CheckObserver final : public Observer {
 public:
  explicit CheckObserver(Checker& checker) : checker_(checker) { checker.set_host(&Frontier::host()); }

  void order(const Frontier& before, const Frontier& after) override { checker_.order(&before, &after); }
  void forget(const Frontier& frontier) override { checker_.forget(&frontier); }
  void dispatch(const Frontier& at, hsa::DispatchPacket& packet) override {
    packet.reserved1 = checker_.add_dispatch(&at);
  }
  void begin_operation(const Frontier&, Timeline&, const Operation& operation) override {
    host_watch.load()->begin_operation(operation);
  }
  void end_operation(const Frontier&, Timeline& timeline) override { host_watch.load()->end_operation(timeline); }
  void engine_copy(const Frontier& at, uint64_t to, uint64_t from, uint64_t size) override {
    checker_.add_copy(&at, to, from, size);
  }
  void task(const Frontier& at, const Frontier& task) override { checker_.add_task(&at, &task); }
  void allocate_in_order(const Frontier& at, uint64_t address, uint64_t size) override {
    checker_.add_allocation(&at, address, size, Memory::graph);
  }
  void free_in_order(const Frontier& at, uint64_t address) override { checker_.add_free(&at, address); }
  void own_code(uint64_t address) override { checker_.mark_runtime_code(address); }

  void listed(const Allocation& allocation) override {
    if (const auto kind = kind_of(allocation))
      checker_.add_allocation(nullptr, allocation.address, allocation.size, *kind);
  }
  // A module's variables outlast its queued work, and go with their arena.
  void unlisted(const Allocation& allocation) override {
    if (allocation.kind != MemoryKind::variable) checker_.add_free(&Frontier::host(), allocation.address);
  }
  void exported(const Allocation& allocation) override { checker_.share(allocation.address); }
  void add_arena(uint64_t address, uint64_t size) override { checker_.add_arena(address, size); }
  void remove_arena(uint64_t address) override { checker_.remove_arena(address); }
  void loaded(uint64_t base, std::span<const std::byte> file) override { checker_.add_code(base, file); }
  void unloaded(uint64_t base) override { checker_.remove_code(base); }

  size_t gap_after(size_t size) const override { return std::clamp<size_t>(size, 256, kMiB); }
  void quarantine(size_t bytes, std::function<void()> release) override {
    shrink_quarantine(256 * kMiB);
    const std::scoped_lock lock(mutex_);
    quarantined_.push({bytes, std::move(release)});
    quarantined_bytes_ += bytes;
  }
  void empty_quarantine() override { shrink_quarantine(0); }

 private:
  void shrink_quarantine(size_t limit) {
    for (std::unique_lock lock(mutex_); quarantined_bytes_ > limit; lock.lock()) {
      auto [bytes, release] = quarantined_.pop();
      quarantined_bytes_ -= bytes;
      lock.unlock();
      std::exchange(release, nullptr)();
    }
  }

  Checker& checker_;
  std::mutex mutex_;
  Fifo<std::pair<size_t, std::function<void()>>> quarantined_;
  size_t quarantined_bytes_ = 0;
};

}  // namespace

Observer* make_check_observer(Checker& checker) {
  host_watch = new HostWatch(checker);
  return new CheckObserver(checker);
}

WatchedCall::WatchedCall() : watch_(host_watch) {
  if (watch_) watch_->begin_call();
}

WatchedCall::~WatchedCall() {
  if (watch_) watch_->end_call();
}

}  // namespace coxa::observe
