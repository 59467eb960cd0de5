#include "hsa/queue.h"

#include <emmintrin.h>

#include <algorithm>

#include "base/bits.h"
#include "hsa/device_memory.h"
#include "hsa/fault.h"
#include "hsa/rocr.h"

namespace coxa::hsa {
namespace {

static_assert(sizeof(Packet) == sizeof(hsa_kernel_dispatch_packet_t));
static_assert(offsetof(DispatchPacket, threads) == offsetof(hsa_kernel_dispatch_packet_t, grid_size_x));
static_assert(offsetof(DispatchPacket, kernel) == offsetof(hsa_kernel_dispatch_packet_t, kernel_object));
static_assert(offsetof(DispatchPacket, completion) == offsetof(hsa_kernel_dispatch_packet_t, completion_signal));
static_assert(offsetof(BarrierPacket, awaited) == offsetof(hsa_barrier_and_packet_t, dep_signal));
static_assert(packet_header(PacketType::barrier_and, Scope::agent, Scope::system) ==
              (HSA_PACKET_TYPE_BARRIER_AND | 1 << HSA_PACKET_HEADER_BARRIER |
               HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
               HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE));

void on_queue_error(hsa_status_t status, hsa_queue_t*, void*) {
  const Status error = check(status, "finish a kernel");
  const int code = error.code() == hipErrorOutOfMemory ? hipErrorLaunchOutOfResources
                   : error.code() == hipErrorUnknown   ? hipErrorLaunchFailure
                                                       : error.code();
  report_fault(Status(code, std::string(error.message())));
}

// ROCR's mask has a bit for each compute unit, and HIP's has one for each pair where units come in pairs.
std::vector<uint32_t> hardware_mask(const Device& device, const std::vector<uint32_t>& mask) {
  const uint32_t width = device.unit_width;
  std::vector<uint32_t> bits(divide_up(device.compute_units * width, 32));
  for (uint32_t bit = 0; bit < device.compute_units * width; ++bit) {
    const uint32_t unit = bit / width;
    if (mask.empty() || (unit / 32 < mask.size() && mask[unit / 32] >> unit % 32 & 1)) bits[bit / 32] |= 1U << bit % 32;
  }
  return bits;
}

// Both ways spare fetching each slot only to overwrite it. On Intel's cores the string move takes half the time.
void overwrite(Packet* slots, std::span<const Packet> packets) {
  auto* to = reinterpret_cast<__m128i*>(slots);
  const auto* from = reinterpret_cast<const __m128i*>(packets.data());
  size_t bytes = packets.size_bytes();
  if (__builtin_cpu_is("intel")) {
    asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
  } else {
    for (size_t part = 0; part < bytes / sizeof(__m128i); ++part) _mm_stream_si128(to + part, from[part]);
  }
}

}  // namespace

Result<Queue*> Queue::create(const Device& device) {
  hsa_queue_t* created = nullptr;
  TRY(check(hsa_queue_create({device.agent}, kPackets, HSA_QUEUE_TYPE_MULTI, on_queue_error, nullptr, UINT32_MAX,
                             UINT32_MAX, &created),
            "create a hardware queue"));
  // Timestamps are written only for packets with a completion signal, so plain launches pay nothing for this.
  TRY(check(hsa_amd_profiling_set_profiler_enabled(created, 1), "turn on timestamps"));
  return new Queue(device, created);
}

Result<Queue*> Queue::create_cooperative(const Device& device) {
  hsa_queue_t* created = nullptr;
  TRY(check(hsa_queue_create({device.agent}, kPackets, HSA_QUEUE_TYPE_COOPERATIVE, on_queue_error, nullptr, UINT32_MAX,
                             UINT32_MAX, &created),
            "get the cooperative queue"));
  return new Queue(device, created);
}

Queue::Queue(const Device& device, hsa_queue_t* queue)
    : device_(device),
      queue_(queue),
      ring_(static_cast<Packet*>(queue->base_address)),
      write_combined_(is_gpu_memory(ring_)),
      mask_(queue->size - 1),
      written_(hsa_queue_load_write_index_relaxed(queue)),
      rung_(written_) {}

Status Queue::configure(const QueueOptions& options) {
  if (options.priority != options_.priority) {
    const hsa_amd_queue_priority_t priority = options.priority < 0   ? HSA_AMD_QUEUE_PRIORITY_HIGH
                                              : options.priority > 0 ? HSA_AMD_QUEUE_PRIORITY_LOW
                                                                     : HSA_AMD_QUEUE_PRIORITY_NORMAL;
    TRY(check(hsa_amd_queue_set_priority(queue_, priority), "set a queue's priority"));
    options_.priority = options.priority;
  }
  if (options.cu_mask != options_.cu_mask) {
    const std::vector<uint32_t> bits = hardware_mask(device_, options.cu_mask);
    const hsa_status_t status = hsa_amd_queue_cu_set_mask(queue_, bits.size() * 32, bits.data());
    if (static_cast<int>(status) != HSA_STATUS_CU_MASK_REDUCED) TRY(check(status, "set a queue's compute units"));
    options_.cu_mask = options.cu_mask;
  }
  return {};
}

uint64_t Queue::taken() const { return hsa_queue_load_read_index_scacquire(queue_); }

// The stores of a long run are unordered, but the device cannot pass the first slot, whose header is written after the
// fence.
void Queue::write(std::span<const Packet> packets) {
  constexpr size_t kLongRun = 64;
  if (packets.size() < kLongRun) {
    for (const Packet& packet : packets) write(packet);
    return;
  }
  const uint64_t first = std::exchange(written_, written_ + packets.size());
  const size_t before_wrap = std::min<size_t>(packets.size(), mask_ + 1 - (first & mask_));
  overwrite(&ring_[first & mask_] + 1, packets.subspan(1, before_wrap - 1));
  overwrite(ring_, packets.subspan(before_wrap));
  _mm_sfence();
  publish(ring_[first & mask_], packets.front());
}

void Queue::ring() {
  if (rung_ == written_) return;
  rung_ = written_;
  if (write_combined_) [[unlikely]]
    _mm_sfence();
  hsa_queue_store_write_index_screlease(queue_, written_);
  hsa_signal_store_screlease(queue_->doorbell_signal, static_cast<hsa_signal_value_t>(written_ - 1));
}

}  // namespace coxa::hsa
