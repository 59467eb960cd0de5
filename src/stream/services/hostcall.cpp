#include "stream/services/hostcall.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <unordered_map>
#include <vector>

#include "base/background.h"
#include "base/bits.h"
#include "base/log.h"
#include "hsa/buffer.h"
#include "hsa/signal.h"
#include "stream/services/heap.h"
#include "stream/services/printf_format.h"

namespace coxa {
namespace {

// A wave takes a packet from the free stack, fills a slot for each active lane, pushes it on the ready stack and rings
// the doorbell. It then waits until `pending` is cleared, reads its slots, and frees the packet. The stacks link
// "tagged" indices: a count of uses lies above index_mask, and zero ends a stack.
enum class Service : uint32_t { function_call = 1, printf = 2, device_memory = 3 };

struct PacketHeader {
  uint64_t next;
  uint64_t active_lanes;
  Service service;
  std::atomic<uint32_t> pending;
};

using Slot = std::array<uint64_t, 8>;  // the answer replaces the first two words
using Payload = std::array<Slot, 64>;

struct SharedState {
  PacketHeader* headers;
  Payload* payloads;
  uint64_t doorbell;
  uint64_t free_stack;
  std::atomic<uint64_t> ready_stack;
  uint64_t index_mask;
};
static_assert(sizeof(PacketHeader) == 24 && sizeof(SharedState) == 48);

// Gathers printf calls, which arrive up to seven words at a time.
class PrintfMessages {
 public:
  void receive(Slot& slot) {
    auto descriptor = std::bit_cast<Descriptor>(slot[0]);
    if (descriptor.begins) descriptor.id = ++last_id_;
    const uint64_t id = descriptor.id;
    std::string& message = partial_[id];
    message.append(reinterpret_cast<const char*>(&slot[1]), descriptor.words * sizeof(uint64_t));
    if (descriptor.ends) {
      slot[0] = print(message);
      partial_.erase(id);
    } else {
      slot[0] = std::bit_cast<uint64_t>(Descriptor{.id = id});
    }
  }

 private:
  struct Descriptor {
    uint64_t begins : 1, ends : 1, reserved : 3, words : 3, id : 56;
  };

  // Gives printf's result. A message holds a word that picks the stream, the format, and the arguments.
  static size_t print(std::string_view message) {
    PrintfArguments arguments(message);
    const bool to_standard_error = arguments.number() & 1;
    const std::string_view pattern = arguments.string();
    const std::string text = format_printf(pattern, arguments);
    print_for_kernel(text, to_standard_error);
    return text.size();
  }

  uint64_t last_id_ = 0;
  std::unordered_map<uint64_t, std::string> partial_;
};

class Listener {
 public:
  explicit Listener(const Device& device) : device_(device) {}

  Result<uint64_t> address() {
    if (SharedState* shared = shared_.load(std::memory_order_acquire)) [[likely]]
      return address_of(shared);
    const std::scoped_lock lock(start_mutex_);
    if (!shared_) TRY(start());
    return address_of(shared_.load());
  }

 private:
  // A wave assumes that it will find a free packet, so there is one for every wave that can be resident. The floor
  // covers a software GPU, where each queue's waves may be resident at once.
  uint64_t packet_count() const {
    return std::bit_ceil(std::max(device_.compute_units * device_.waves_per_unit, 1024u));
  }

  Status start() {
    const uint64_t count = packet_count();
    const uint64_t payloads_offset = align_up(sizeof(SharedState) + count * sizeof(PacketHeader), sizeof(Payload));
    doorbell_.emplace(TRY(hsa::Signal::create(hsa::Signal::Kind::wakes_host)));
    memory_.emplace(
        TRY(hsa::Buffer::allocate_shared(device_.host_pools.fine, payloads_offset + count * sizeof(Payload))));

    // Index 0 starts with a tag, since a plain zero is the end of the stack.
    auto* headers = reinterpret_cast<PacketHeader*>(memory_->data() + sizeof(SharedState));
    for (uint64_t i = 0; i < count; ++i) new (&headers[i]) PacketHeader{.next = (i + 1) % count};
    shared_ =
        new (memory_->data()) SharedState{.headers = headers,
                                          .payloads = reinterpret_cast<Payload*>(memory_->data() + payloads_offset),
                                          .doorbell = doorbell_->handle(),
                                          .free_stack = count,
                                          .index_mask = count - 1};
    run_in_background([this] { listen(); });
    return {};
  }

  [[noreturn]] void listen() {
    SharedState& shared = *shared_;
    std::vector<uint64_t> ready;
    while (true) {
      const int64_t rings = doorbell_->load();
      // All the links are read before any packet is answered, because its wave may then reuse it.
      ready.clear();
      for (uint64_t tagged = shared.ready_stack.exchange(0); tagged != 0; tagged = shared.headers[ready.back()].next) {
        ready.push_back(tagged & shared.index_mask);
      }
      for (const uint64_t index : std::views::reverse(ready)) answer(shared.headers[index], shared.payloads[index]);
      if (ready.empty()) doorbell_->wait_for_change(rings);
    }
  }

  void answer(PacketHeader& header, Payload& payload) {
    for (uint64_t lanes = header.active_lanes; lanes != 0; lanes &= lanes - 1) {
      serve(header.service, payload[std::countr_zero(lanes)]);
    }
    header.pending.store(0, std::memory_order_release);
  }

  void serve(Service service, Slot& slot) {
    switch (service) {
      case Service::function_call:
        return call_function(slot);
      case Service::printf:
        return messages_.receive(slot);
      case Service::device_memory:
        return serve_heap(slot);
    }
    report("a kernel asked for host service {}, which does not exist here", static_cast<uint32_t>(service));
    slot = {};
  }

  static void call_function(Slot& slot) {
    using Function = void(uint64_t* results, const uint64_t* arguments);
    const Slot request = std::exchange(slot, {});
    reinterpret_cast<Function*>(request[0])(slot.data(), &request[1]);
  }

  // The slot holds an address to free, or zero and a size to allocate.
  void serve_heap(Slot& slot) const {
    DeviceHeap& heap = per_device<DeviceHeap>(device_);
    if (slot[0] != 0) return heap.free(slot[0]);
    slot[0] = heap.allocate(slot[1]);
  }

  const Device& device_;
  std::mutex start_mutex_;
  std::optional<hsa::Signal> doorbell_;
  std::optional<hsa::Buffer> memory_;
  std::atomic<SharedState*> shared_ = nullptr;  // publishes the two above
  PrintfMessages messages_;                     // the listening thread's
};

}  // namespace

Result<uint64_t> hostcall_buffer(const Device& device) { return per_device<Listener>(device).address(); }

}  // namespace coxa
