#include "observe/host_watch.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "memory/address_map.h"

namespace coxa::observe {
namespace {

using namespace std::chrono_literals;

// Short beside the kernels with which programs keep a stream busy on purpose.
constexpr auto kLongestWait = 25ms;

constinit thread_local bool has_queued_use = false;  // in this call
constinit thread_local bool is_copying = false;

bool is_shared_with_host(const void* address) {
  const Ref<Allocation> allocation = AddressMap::find(address);
  return allocation && (allocation->kind == MemoryKind::managed || allocation->kind == MemoryKind::pinned);
}

bool holds_such_pointer(const void* bytes, size_t size) {
  for (size_t offset = 0; offset + sizeof(void*) <= size; offset += sizeof(void*)) {
    const void* word = nullptr;
    std::memcpy(&word, static_cast<const std::byte*>(bytes) + offset, sizeof word);
    if (is_shared_with_host(word)) return true;
  }
  return false;
}

bool uses_such_memory(const Launch& launch) {
  if (!launch.validate().ok()) return false;
  if (!launch.arguments) return holds_such_pointer(launch.packed_arguments.data(), launch.packed_arguments.size());
  void* const* argument = launch.arguments;
  return std::ranges::any_of(launch.function->info.parameters,
                             [&](const auto& parameter) { return holds_such_pointer(*argument++, parameter.size); });
}
bool uses_such_memory(const Copy& copy) {
  return is_shared_with_host(copy.to.base) || is_shared_with_host(copy.from.base);
}
bool uses_such_memory(const Fill& fill) { return is_shared_with_host(fill.to.base); }
bool uses_such_memory(const auto&) { return false; }

}  // namespace

void HostWatch::begin_call() {
  if (caller().process != process_) return;
  const std::scoped_lock lock(mutex_);
  if (calls_++ == 0) checker_.lift_protection();
}

void HostWatch::begin_operation(const Operation& operation) {
  const bool uses = std::visit([](const auto& each) { return uses_such_memory(each); }, operation);
  has_queued_use |= uses;
  is_copying = uses && std::holds_alternative<Copy>(operation);
  if (const auto* word = std::get_if<MemoryWord>(&operation); word && !word->waits()) checker_.note_flag();
}

void HostWatch::end_operation(Timeline& timeline) {
  if (!std::exchange(is_copying, false)) return;
  Result<Ref<Marker>> end = timeline.mark(Audience::other_device);
  if (!end.ok() || !*end) return;
  const std::scoped_lock lock(mutex_);
  std::swap(copies_[timeline.id()], *end);
}

bool HostWatch::is_idle() {
  std::erase_if(copies_, [](const auto& copy) { return copy.second->reached(); });
  return copies_.empty() && checker_.is_idle();
}

void HostWatch::end_call() {
  if (caller().process != process_) return;
  std::unique_lock lock(mutex_);
  if (std::exchange(has_queued_use, false)) {
    for (const auto start = std::chrono::steady_clock::now(); !gave_up_ && calls_ == 1 && !is_idle(); lock.lock()) {
      const auto waited = std::chrono::steady_clock::now() - start;
      gave_up_ = waited > kLongestWait;
      lock.unlock();
      waited < 200us ? std::this_thread::yield() : std::this_thread::sleep_for(waited / 4);
    }
  }
  if (--calls_ != 0 || !is_idle()) return;
  gave_up_ = false;
  checker_.protect_used_memory();
}

}  // namespace coxa::observe
