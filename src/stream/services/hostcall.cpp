#include "stream/services/hostcall.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <unordered_map>
#include <vector>

#include "base/bits.h"
#include "base/log.h"
#include "stream/services/printf_format.h"
#include "stream/workers.h"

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

void serve(Service service, Slot& slot, PrintfMessages& messages, DeviceHeap& heap) {
  if (service == Service::printf) return messages.receive(slot);
  const Slot request = std::exchange(slot, {});
  if (service == Service::function_call) {
    reinterpret_cast<void (*)(uint64_t* results, const uint64_t* arguments)>(request[0])(slot.data(), &request[1]);
  } else if (service != Service::device_memory) {
    report("a kernel asked for host service {}, which does not exist here", static_cast<uint32_t>(service));
  } else if (request[0] != 0) {  // an address to free, or else a size to allocate
    heap.free(request[0]);
  } else {
    slot[0] = heap.allocate(request[1]);
  }
}

[[noreturn]] void listen(SharedState& shared, const hsa::Signal& doorbell, DeviceHeap& heap) {
  PrintfMessages messages;
  std::vector<uint64_t> ready;
  while (true) {
    const int64_t rings = doorbell.load();
    // All the links are read before any packet is answered, because its wave may then reuse it.
    ready.clear();
    for (uint64_t tagged = shared.ready_stack.exchange(0); tagged != 0; tagged = shared.headers[ready.back()].next) {
      ready.push_back(tagged & shared.index_mask);
    }
    for (const uint64_t index : std::views::reverse(ready)) {
      PacketHeader& header = shared.headers[index];
      for (uint64_t lanes = header.active_lanes; lanes != 0; lanes &= lanes - 1) {
        serve(header.service, shared.payloads[index][std::countr_zero(lanes)], messages, heap);
      }
      header.pending.store(0, std::memory_order_release);
    }
    if (ready.empty()) doorbell.wait_for_change(rings);
  }
}

}  // namespace

Result<uint64_t> Hostcall::address() {
  if (const uint64_t known = address_.load(std::memory_order_acquire)) [[likely]]
    return known;
  const std::scoped_lock lock(start_mutex_);
  if (!address_) TRY(start());
  return address_.load();
}

Status Hostcall::start() {
  // A wave assumes that it will find a free packet, so there is one for every wave that can be resident.
  const uint64_t count = std::bit_ceil(device_.compute_units * device_.waves_per_unit);
  const uint64_t payloads_offset = align_up(sizeof(SharedState) + count * sizeof(PacketHeader), sizeof(Payload));
  doorbell_.emplace(TRY(hsa::Signal::create(hsa::Signal::Kind::wakes_host)));
  memory_.emplace(
      TRY(hsa::Buffer::allocate_shared(device_.host_pools.fine, payloads_offset + count * sizeof(Payload))));

  // Index 0 starts with a tag, since a plain zero is the end of the stack.
  auto* headers = reinterpret_cast<PacketHeader*>(memory_->data() + sizeof(SharedState));
  for (uint64_t i = 0; i < count; ++i) new (&headers[i]) PacketHeader{.next = (i + 1) % count};
  auto* payloads = reinterpret_cast<Payload*>(memory_->data() + payloads_offset);
  auto* shared = new (memory_->data()) SharedState{headers, payloads, doorbell_->handle(), count, 0, count - 1};
  TRY(start_thread("coxa-hostcall", [this, shared] { listen(*shared, *doorbell_, heap_); }));
  address_ = address_of(shared);
  return {};
}

}  // namespace coxa
