#include "softgpu/driver/client.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <stdexcept>

#include "support/paths.h"

namespace coxa::tests {
namespace {

constexpr int kPatienceSeconds = 20;

void attach() {
  void* library = dlopen(gpu_library().c_str(), RTLD_NOW);
  if (!library) throw std::runtime_error(dlerror());
  const auto attach = reinterpret_cast<const char* (*)()>(dlsym(library, "coxa_gpu_attach"));
  if (const char* error = attach()) throw std::runtime_error(error);
}

hsa_amd_memory_pool_t find_pool(hsa_agent_t agent, uint32_t flag) {
  std::vector<hsa_amd_memory_pool_t> pools;
  const auto collect = [](hsa_amd_memory_pool_t pool, void* list) {
    static_cast<decltype(pools)*>(list)->push_back(pool);
    return HSA_STATUS_SUCCESS;
  };
  must(hsa_amd_agent_iterate_memory_pools(agent, collect, &pools));
  for (const hsa_amd_memory_pool_t pool : pools) {
    uint32_t flags = 0;
    must(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    if (flags & flag) return pool;
  }
  throw std::runtime_error("the agent has no such pool");
}

hsa_status_t add_agent(hsa_agent_t handle, void* context) {
  auto& machine = *static_cast<Machine*>(context);
  if (Agent{handle}.info<hsa_device_type_t>(HSA_AGENT_INFO_DEVICE) == HSA_DEVICE_TYPE_GPU) {
    machine.gpus.push_back({handle, find_pool(handle, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)});
  } else {
    machine.host = {handle, find_pool(handle, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)};
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t record_fault(const hsa_amd_event_t* event, void* context) {
  auto& fault = *static_cast<MemoryFault*>(context);
  fault.info = event->memory_fault;
  fault.seen = true;
  return HSA_STATUS_SUCCESS;
}

MemoryFault the_fault;

}  // namespace

std::string gpu_library() { return beside_program("../../../prefix/lib/libcoxa-gpu.so"); }

void must(hsa_status_t status, const char* file, int line) {
  if (status == HSA_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": HSA status " + std::to_string(status));
}

bool eventually(const std::function<bool()>& condition) {
  const time_t deadline = std::time(nullptr) + kPatienceSeconds;
  while (!condition()) {
    if (std::time(nullptr) > deadline) return false;
    usleep(200);
  }
  return true;
}

void give_gpu_time() { usleep(30'000); }

int in_child(const std::function<int()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kPatienceSeconds);
    try {
      std::exit(body());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
      _exit(99);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

std::string capture_stderr(const std::function<void()>& body) {
  const int original = dup(STDERR_FILENO);
  const int file = memfd_create("stderr", 0);
  dup2(file, STDERR_FILENO);
  body();
  dup2(original, STDERR_FILENO);
  std::string text(lseek(file, 0, SEEK_END), '\0');
  text.resize(pread(file, text.data(), text.size(), 0));
  close(file);
  close(original);
  return text;
}

Signal::Signal(hsa_signal_value_t value) { must(hsa_signal_create(value, 0, nullptr, &handle)); }

bool Signal::wait() const {
  uint64_t frequency = 0;
  must(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency));
  return hsa_signal_wait_scacquire(handle, HSA_SIGNAL_CONDITION_EQ, 0, kPatienceSeconds * frequency,
                                   HSA_WAIT_STATE_BLOCKED) == 0;
}

int* Agent::allocate(size_t bytes) const {
  void* pointer = nullptr;
  must(hsa_amd_memory_pool_allocate(pool, bytes, 0, &pointer));
  return static_cast<int*>(pointer);
}

void Agent::allow(const void* allocation) const { must(hsa_amd_agents_allow_access(1, &handle, nullptr, allocation)); }

Machine::Machine(const std::string& targets) : fault(the_fault) {
  setenv("COXA_GPU", targets.c_str(), 1);
  if (!std::getenv("TEST_GPU_IS_PRELOADED")) attach();
  must(hsa_init());
  must(hsa_iterate_agents(add_agent, this));
  must(hsa_amd_register_system_event_handler(record_fault, &fault));
}

int* Machine::shared(size_t bytes) const {
  int* memory = host.allocate(bytes);
  std::vector<hsa_agent_t> agents;
  agents.reserve(gpus.size());
  for (const Agent& gpu : gpus) agents.push_back(gpu.handle);
  must(hsa_amd_agents_allow_access(agents.size(), agents.data(), nullptr, memory));
  return static_cast<int*>(std::memset(memory, 0, bytes));
}

int* Machine::cacheable() const {
  int* memory =
      Agent{host.handle, find_pool(host.handle, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)}.allocate(kPage);
  gpu().allow(memory);
  return memory;
}

void Machine::copy(void* to, const Agent& to_agent, const void* from, const Agent& from_agent, size_t bytes) const {
  const Signal done;
  must(hsa_amd_memory_async_copy(to, to_agent.handle, from, from_agent.handle, bytes, 0, nullptr, done));
  if (!done.wait()) throw std::runtime_error("the copy did not finish");
}

Kernels::Kernels(const Machine& machine, const Agent& gpu) : machine_(machine), agent_(gpu.handle) {
  const auto target = gpu.info<std::array<char, 64>>(HSA_AGENT_INFO_NAME);
  const int file = open((beside_program("../driver/kernels-") + target.data() + ".co").c_str(), O_RDONLY);
  hsa_code_object_reader_t reader{};
  must(hsa_code_object_reader_create_from_file(file, &reader));
  must(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr, &executable_));
  must(hsa_executable_load_agent_code_object(executable_, agent_, reader, nullptr, nullptr));
  must(hsa_executable_freeze(executable_, nullptr));
}

hsa_kernel_dispatch_packet_t Kernels::packet(const std::string& name, Arguments arguments, uint32_t items,
                                             uint16_t workgroup_size) const {
  hsa_kernel_dispatch_packet_t packet = {.header = header_of(HSA_PACKET_TYPE_KERNEL_DISPATCH),
                                         .setup = 1,
                                         .workgroup_size_x = workgroup_size,
                                         .workgroup_size_y = 1,
                                         .workgroup_size_z = 1,
                                         .grid_size_x = items,
                                         .grid_size_y = 1,
                                         .grid_size_z = 1};
  hsa_executable_symbol_t symbol{};
  must(hsa_executable_get_symbol_by_name(executable_, (name + ".kd").c_str(), &agent_, &symbol));
  must(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &packet.kernel_object));
  must(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
                                      &packet.private_segment_size));
  packet.kernarg_address = std::memcpy(machine_.shared(), &arguments, sizeof arguments);
  return packet;
}

hsa_kernel_dispatch_packet_t with_scopes(hsa_kernel_dispatch_packet_t packet, hsa_fence_scope_t acquire,
                                         hsa_fence_scope_t release) {
  packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH | kBarrierBit | acquire << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                  release << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
  return packet;
}

Queue::Queue(const Agent& gpu, hsa_queue_type_t type) : error(*new std::atomic(HSA_STATUS_SUCCESS)) {
  const auto record = [](hsa_status_t status, hsa_queue_t*, void* error) {
    *static_cast<std::atomic<hsa_status_t>*>(error) = status;
  };
  must(hsa_queue_create(gpu.handle, 64, type, record, &error, UINT32_MAX, UINT32_MAX, &handle));
}

uint64_t Queue::write(const void* packet) const {
  const uint64_t index = hsa_queue_add_write_index_scacq_screl(handle, 1);
  while (index - hsa_queue_load_read_index_scacquire(handle) >= handle->size) sched_yield();
  std::array<uint32_t, 16> words{};
  std::memcpy(words.data(), packet, sizeof words);
  uint32_t* slot = static_cast<uint32_t*>(handle->base_address) + index % handle->size * words.size();
  std::memcpy(slot + 1, &words[1], sizeof words - sizeof words[0]);
  __atomic_store_n(slot, words[0], __ATOMIC_RELEASE);
  return index;
}

void Queue::push(const void* packet) const { hsa_signal_store_screlease(handle->doorbell_signal, write(packet)); }

}  // namespace coxa::tests
