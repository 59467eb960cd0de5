// A small client of ROCR, for tests. Each test runs in a process of its own, so nothing here is ever released.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace coxa::tests {

constexpr size_t kPage = 4096;
constexpr size_t kMegabyte = 1 << 20;

// The path of libcoxa-gpu.so.
std::string gpu_library();

// Throws unless the call succeeded.
void must(hsa_status_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE());

// Waits up to 20 seconds.
bool eventually(const std::function<bool()>& condition);

// Gives the GPU time to do what it should not.
void give_gpu_time();

// Runs `body` in a forked child, and returns its exit status or the negated signal that ended it. A throw gives 99.
int in_child(const std::function<int()>& body);

// What is written to standard error while `body` runs.
std::string capture_stderr(const std::function<void()>& body);

struct Signal {
  explicit Signal(hsa_signal_value_t value = 1);
  operator hsa_signal_t() const { return handle; }
  hsa_signal_value_t value() const { return hsa_signal_load_scacquire(handle); }
  void set(hsa_signal_value_t value) const { hsa_signal_store_screlease(handle, value); }
  // Sleeps on the signal's event. False if it is not zero within 20 seconds.
  bool wait() const;

  hsa_signal_t handle{};
};

struct Agent {
  template <class T, class Attribute>
  T info(Attribute attribute) const {
    T value{};
    must(hsa_agent_get_info(handle, static_cast<hsa_agent_info_t>(attribute), &value));
    return value;
  }

  // From the GPU's coarse-grained pool, or the host's fine-grained one. No other agent has access yet.
  int* allocate(size_t bytes) const;
  void allow(const void* allocation) const;
  uint64_t available_memory() const { return info<uint64_t>(HSA_AMD_AGENT_INFO_MEMORY_AVAIL); }

  hsa_agent_t handle{};
  hsa_amd_memory_pool_t pool{};
};

struct MemoryFault {
  std::atomic<bool> seen;
  hsa_amd_gpu_memory_fault_info_t info;
};

// Attaches the software GPU, unless it is preloaded, and starts ROCR.
struct Machine {
  explicit Machine(const std::string& targets = "gfx942");

  const Agent& gpu() const { return gpus.front(); }
  // Zeroed host memory that every GPU may reach.
  int* shared(size_t bytes = kPage) const;
  // A page of coarse-grained host memory, which the first GPU may reach and cache.
  int* cacheable() const;
  // Copies by SDMA and waits.
  void copy(void* to, const Agent& to_agent, const void* from, const Agent& from_agent, size_t bytes) const;

  Agent host;
  std::vector<Agent> gpus;
  MemoryFault& fault;
};

// The kernels of kernels.cl, loaded for one GPU.
class Kernels {
 public:
  struct Arguments {
    void* out;
    const void* in;
    int n;
  };

  Kernels(const Machine& machine, const Agent& gpu);
  hsa_kernel_dispatch_packet_t packet(const std::string& name, Arguments arguments, uint32_t items = 1,
                                      uint16_t workgroup_size = 64) const;

 private:
  const Machine& machine_;
  hsa_agent_t agent_;
  hsa_executable_t executable_{};
};

constexpr uint16_t kBarrierBit = 1 << HSA_PACKET_HEADER_BARRIER;

// With the barrier bit, and fences of system scope.
constexpr uint16_t header_of(hsa_packet_type_t type) {
  return type | kBarrierBit | HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
         HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
}

hsa_kernel_dispatch_packet_t with_scopes(hsa_kernel_dispatch_packet_t packet, hsa_fence_scope_t acquire,
                                         hsa_fence_scope_t release);

struct Queue {
  explicit Queue(const Agent& gpu, hsa_queue_type_t type = HSA_QUEUE_TYPE_MULTI);

  // These take any 64-byte packet. The first leaves the doorbell alone, and returns the packet's index.
  uint64_t write(const void* packet) const;
  void push(const void* packet) const;

  template <class Packet>
  Signal submit(Packet packet) const {
    const Signal done;
    packet.completion_signal = done;
    push(&packet);
    return done;
  }

  hsa_queue_t* handle = nullptr;
  std::atomic<hsa_status_t>& error;
};

}  // namespace coxa::tests
