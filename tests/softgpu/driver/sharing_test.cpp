// Memory and signals shared between two processes.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <thread>

#include "softgpu/driver/client.h"

namespace coxa::tests {
namespace {

struct Handles {
  hsa_amd_ipc_memory_t memory;
  hsa_amd_ipc_signal_t signal;
};

// Adds one to the second word of the exporter's memory, and counts its signal down from the GPU.
int import_and_answer(int channel, size_t size) {
  Handles handles{};
  if (read(channel, &handles, sizeof handles) != sizeof handles) return 1;
  const Machine machine;
  void* device = nullptr;
  hsa_signal_t signal{};
  must(hsa_amd_ipc_memory_attach(&handles.memory, size, 1, &machine.gpu().handle, &device));
  must(hsa_amd_ipc_signal_attach(&handles.signal, &signal));

  int* host = machine.shared();
  machine.copy(host, machine.host, device, machine.gpu(), 8);
  ++host[1];
  machine.copy(device, machine.gpu(), host, machine.host, 8);
  const hsa_barrier_and_packet_t barrier = {.header = header_of(HSA_PACKET_TYPE_BARRIER_AND),
                                            .completion_signal = signal};
  Queue(machine.gpu()).push(&barrier);
  hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
  must(hsa_amd_ipc_memory_detach(device));
  return 0;
}

bool export_and_await_answer(size_t size) {
  int channel[2];
  if (pipe(channel) != 0) return false;
  int importer_status = -1;
  const pid_t importer = fork();
  if (importer == 0) {
    close(channel[1]);
    _exit(in_child([&] { return import_and_answer(channel[0], size); }));
  }

  const Machine machine;
  machine.gpu().allocate(kPage);  // so that a small allocation lies inside its block
  int* device = machine.gpu().allocate(size);
  int* host = machine.shared();
  host[1] = 41;
  machine.copy(device, machine.gpu(), host, machine.host, 8);
  Handles handles{};
  hsa_signal_t signal{};
  must(hsa_amd_signal_create(1, 0, nullptr, HSA_AMD_SIGNAL_IPC, &signal));
  must(hsa_amd_ipc_signal_create(signal, &handles.signal));
  must(hsa_amd_ipc_memory_create(device, size, &handles.memory));
  const Signal answered =
      Queue(machine.gpu())
          .submit(hsa_barrier_and_packet_t{.header = header_of(HSA_PACKET_TYPE_BARRIER_AND), .dep_signal = {signal}});
  if (write(channel[1], &handles, sizeof handles) != sizeof handles || !answered.wait()) return false;
  machine.copy(host, machine.host, device, machine.gpu(), 8);
  waitpid(importer, &importer_status, 0);
  return host[1] == 42 && importer_status == 0;
}

}  // namespace

TEST_CASE("two processes share device memory and a signal") {
  const size_t size = GENERATE(kPage, 8 * kMegabyte);
  CHECK(in_child([&] { return export_and_await_answer(size) ? 0 : 1; }) == 0);
}

TEST_CASE("a handle to freed memory is refused") {
  const Machine machine;
  int* device = machine.gpu().allocate(4 * kMegabyte);
  hsa_amd_ipc_memory_t stale{};
  hsa_amd_ipc_memory_t fresh{};
  must(hsa_amd_ipc_memory_create(device, 4 * kMegabyte, &stale));
  must(hsa_amd_memory_pool_free(device));
  must(hsa_amd_ipc_memory_create(machine.gpu().allocate(4 * kMegabyte), 4 * kMegabyte, &fresh));
  void* pointer = nullptr;
  CHECK(hsa_amd_ipc_memory_attach(&stale, 4 * kMegabyte, 0, nullptr, &pointer) == HSA_STATUS_ERROR_INVALID_ARGUMENT);
}

TEST_CASE("exporting a buffer loses no write that is made meanwhile") {
  constexpr size_t kSize = 32 * kMegabyte;
  const Machine machine;
  int* device = machine.gpu().allocate(kSize);
  std::atomic<int> written = 0;
  std::atomic<bool> exported = false;
  std::thread writer([&] {
    for (; !exported; ++written) __atomic_fetch_add(device, 1, __ATOMIC_RELAXED);
  });
  CHECK(eventually([&] { return written > 0; }));
  int fd = -1;
  uint64_t offset = 0;
  const hsa_status_t status = hsa_amd_portable_export_dmabuf(device, kSize, &fd, &offset);
  exported = true;
  writer.join();
  must(status);
  CHECK(*device == written);
  CHECK(*static_cast<int*>(mmap(nullptr, kPage, PROT_READ, MAP_SHARED, fd, offset)) == written);
}

}  // namespace coxa::tests
