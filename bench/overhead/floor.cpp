// floor CODE_OBJECT: times the least that a launch can cost, which is writing a packet and ringing the doorbell.
#include <hsa/hsa.h>
#include <sched.h>

#include <atomic>
#include <cstdint>

#include "loading.h"

#define HSA(name, ...) require(name(__VA_ARGS__) <= HSA_STATUS_INFO_BREAK, #name)

namespace {

constexpr int kBatch = 500;

hsa_agent_t first_gpu() {
  const auto pick = [](hsa_agent_t agent, void* found) {
    hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;
    HSA(hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type);
    *static_cast<hsa_agent_t*>(found) = agent;
    return type == HSA_DEVICE_TYPE_GPU ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
  };
  hsa_agent_t gpu = {};
  require(hsa_iterate_agents(pick, &gpu) == HSA_STATUS_INFO_BREAK, "find a GPU");
  return gpu;
}

uint64_t load_kernel(hsa_agent_t gpu, const std::vector<char>& code) {
  hsa_code_object_reader_t reader = {};
  hsa_executable_t executable = {};
  hsa_executable_symbol_t symbol = {};
  uint64_t kernel = 0;
  HSA(hsa_code_object_reader_create_from_memory, code.data(), code.size(), &reader);
  HSA(hsa_executable_create_alt, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr, &executable);
  HSA(hsa_executable_load_agent_code_object, executable, gpu, reader, nullptr, nullptr);
  HSA(hsa_executable_freeze, executable, nullptr);
  HSA(hsa_executable_get_symbol_by_name, executable, "scale.kd", &gpu, &symbol);
  HSA(hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel);
  return kernel;
}

void dispatch(hsa_queue_t* queue, uint64_t index, uint64_t kernel) {
  constexpr uint16_t kHeader = HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER;
  auto& slot = static_cast<hsa_kernel_dispatch_packet_t*>(queue->base_address)[index & (queue->size - 1)];
  slot = {.header = HSA_PACKET_TYPE_INVALID,
          .setup = 1,
          .workgroup_size_x = 256,
          .workgroup_size_y = 1,
          .workgroup_size_z = 1,
          .grid_size_x = 1024,
          .grid_size_y = 1,
          .grid_size_z = 1,
          .kernel_object = kernel};
  std::atomic_ref(slot.header).store(kHeader, std::memory_order_release);
  hsa_queue_store_write_index_screlease(queue, index + 1);
  hsa_signal_store_screlease(queue->doorbell_signal, static_cast<hsa_signal_value_t>(index));
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2, "usage: floor CODE_OBJECT");
  load_rocr(ROCR_LIBRARY);
  HSA(hsa_init);
  const hsa_agent_t gpu = first_gpu();
  const std::vector<char> code = read_file(argv[1]);
  const uint64_t kernel = load_kernel(gpu, code);
  hsa_queue_t* queue = nullptr;
  HSA(hsa_queue_create, gpu, 8192, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, UINT32_MAX, UINT32_MAX, &queue);

  uint64_t written = 0;
  const auto drain = [&] {
    while (hsa_queue_load_read_index_scacquire(queue) != written) sched_yield();
  };
  print_samples("launch", sample_each(kBatch, [&] { dispatch(queue, written++, kernel); }, drain));
  std::fflush(stdout);
  std::_Exit(0);
}
