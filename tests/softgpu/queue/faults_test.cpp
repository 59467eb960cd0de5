// How each kind of fault reaches the client, and what is printed.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>

#include "softgpu/driver/client.h"

namespace coxa::tests {
namespace {

bool contains(const std::string& text, const std::string& part) {
  UNSCOPED_INFO(text);
  return text.find(part) != text.npos;
}

// Has work-item 70 store to `target`, and returns what was printed about the fault.
std::string fault_at(const Machine& machine, const Agent& gpu, void* target) {
  const auto packet = Kernels(machine, gpu).packet("_Z5storePiS_i", {target, nullptr, 70}, 128);
  const Queue queue(gpu);
  const std::string message = capture_stderr([&] {
    queue.push(&packet);
    eventually([&] { return machine.fault.seen.load(); });
  });
  REQUIRE(machine.fault.seen);
  CHECK(machine.fault.info.virtual_address == reinterpret_cast<uintptr_t>(target));
  CHECK(machine.fault.info.agent.handle == gpu.handle.handle);
  must(hsa_queue_destroy(queue.handle));
  return message;
}

void* lock_fresh_page() {
  void* page = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void* mapped = nullptr;
  must(hsa_amd_memory_lock(page, kPage, nullptr, 0, &mapped));
  return mapped;
}

template <class Packet>
std::string expect_queue_error(const Machine& machine, const Packet& packet, int expected) {
  const Queue queue(machine.gpu());
  const std::string message = capture_stderr([&] {
    queue.push(&packet);
    eventually([&] { return queue.error != HSA_STATUS_SUCCESS; });
  });
  CHECK(queue.error == expected);
  must(hsa_queue_destroy(queue.handle));
  return message;
}

}  // namespace

TEST_CASE("a store to plain host memory is a fault that names the kernel, block and thread") {
  const Machine machine;
  int value = 0;
  const std::string message = fault_at(machine, machine.gpu(), &value);
  CHECK(value == 0);
  CHECK(machine.fault.info.fault_reason_mask == HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT);
  CHECK(contains(message, "kernel \"store(int*, int*, int)\", block (1, 0, 0), thread (6, 0, 0): store of 4 bytes"));
}

TEST_CASE("a peer's memory faults unless access was granted") {
  const Machine machine("gfx942,gfx942");
  CHECK(contains(fault_at(machine, machine.gpus[1], machine.gpus[0].allocate(4 * kMegabyte)), "not mapped"));
}

TEST_CASE("a store to a read-only mapping faults") {
  const Machine machine;
  void* page = lock_fresh_page();
  hsa_amd_svm_attribute_pair_t read_only = {HSA_AMD_SVM_ATTRIB_READ_ONLY, 1};
  must(hsa_amd_svm_attributes_set(page, kPage, &read_only, 1));
  CHECK(contains(fault_at(machine, machine.gpu(), page), "read-only"));
  CHECK(machine.fault.info.fault_reason_mask == HSA_AMD_MEMORY_FAULT_READ_ONLY);
}

TEST_CASE("freeing memory under a running kernel makes it fault") {
  const Machine machine;
  volatile int* counter = machine.gpu().allocate(4 * kMegabyte);
  *counter = 0;
  Queue(machine.gpu())
      .submit(Kernels(machine, machine.gpu()).packet("count", {const_cast<int*>(counter), machine.shared()}, 640));
  REQUIRE(eventually([&] { return *counter > 100'000; }));
  const std::string message = capture_stderr([&] {
    must(hsa_amd_memory_pool_free(const_cast<int*>(counter)));
    eventually([&] { return machine.fault.seen.load(); });
  });
  CHECK(contains(message, "is not mapped for this GPU"));
}

TEST_CASE("a host page that has gone is a kernel's fault, even under the program's own handler") {
  const Machine machine;
  void* page = lock_fresh_page();
  std::signal(SIGSEGV, [](int) { _exit(1); });
  mprotect(page, kPage, PROT_NONE);
  CHECK(contains(fault_at(machine, machine.gpu(), page), "the host has unmapped or protected"));
}

TEST_CASE("a host page that has gone is a copy's fault") {
  const Machine machine;
  int* device = machine.gpu().allocate(kPage);
  machine.copy(device, machine.gpu(), machine.shared(), machine.host, kPage);
  const Signal done;
  void* page = lock_fresh_page();
  syscall(SYS_munmap, page, kPage);  // unseen, as when the C library frees a large block
  const std::string message = capture_stderr([&] {
    must(hsa_amd_memory_async_copy(device, machine.gpu().handle, page, machine.host.handle, kPage, 0, nullptr, done));
    eventually([&] { return machine.fault.seen.load(); });
  });
  CHECK(contains(message, "copy queue"));
  CHECK(machine.fault.info.virtual_address / kPage == reinterpret_cast<uintptr_t>(page) / kPage);
  CHECK(done.value() == 1);
}

TEST_CASE("with no PCIe atomics, only an atomic of system scope on the host's fine-grained memory faults") {
  setenv("COXA_MACHINE", "no-atomics", 1);
  setenv("COXA_ENGINE", GENERATE("interpreter", "jit"), 1);
  CHECK(in_child([] {
          const Machine machine;
          const Kernels kernels(machine, machine.gpu());
          const Queue queue(machine.gpu());
          int* host = machine.shared();
          if (!queue.submit(kernels.packet("add_for_device", {host}, 64)).wait()) return 1;
          if (!queue.submit(kernels.packet("add_for_system", {machine.gpu().allocate(kPage)}, 64)).wait()) return 2;
          const std::string message = capture_stderr([&] {
            queue.submit(kernels.packet("add_for_system", {host}, 64));
            eventually([&] { return machine.fault.seen.load(); });
          });
          return *host != 64 ? 3 : message.find("no PCIe atomics") == std::string::npos ? 4 : 0;
        }) == 0);
}

TEST_CASE("traps and illegal instructions reach the queue's callback, and other queues go on") {
  const Machine machine;
  const Kernels kernels(machine, machine.gpu());
  CHECK(contains(expect_queue_error(machine, kernels.packet("trap", {}), HSA_STATUS_ERROR_EXCEPTION),
                 "trap 2 in kernel \"trap\", block (0, 0, 0)"));
  CHECK(contains(expect_queue_error(machine, kernels.packet("illegal", {}), HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION),
                 "illegal instruction in kernel \"illegal\""));
  CHECK(Queue(machine.gpu()).submit(kernels.packet("increment", {machine.shared()})).wait());
  CHECK_FALSE(machine.fault.seen);
}

TEST_CASE("a trap on the cooperative queue comes as an imprecise memory fault") {
  const Machine machine;
  Queue(machine.gpu(), HSA_QUEUE_TYPE_COOPERATIVE).submit(Kernels(machine, machine.gpu()).packet("trap", {}));
  REQUIRE(eventually([&] { return machine.fault.seen.load(); }));
  CHECK(machine.fault.info.fault_reason_mask == HSA_AMD_MEMORY_FAULT_IMPRECISE);
}

TEST_CASE("a malformed packet is a queue error") {
  const Machine machine;
  const auto good = Kernels(machine, machine.gpu()).packet("nothing", {});
  const auto changed = [&](auto field, auto value) {
    auto packet = good;
    packet.*field = value;
    return packet;
  };
  using Packet = hsa_kernel_dispatch_packet_t;
  expect_queue_error(machine, changed(&Packet::setup, 0), HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
  expect_queue_error(machine, changed(&Packet::workgroup_size_y, 17), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  expect_queue_error(machine, changed(&Packet::workgroup_size_z, 0), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  expect_queue_error(machine, changed(&Packet::group_segment_size, 65537), HSA_STATUS_ERROR_INVALID_ALLOCATION);
  expect_queue_error(machine, changed(&Packet::kernel_object, 0), HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
  CHECK(contains(expect_queue_error(machine, changed(&Packet::header, 77), HSA_STATUS_ERROR_INVALID_PACKET_FORMAT),
                 "its type is 77"));
}

TEST_CASE("a wild signal handle is a memory fault") {
  const Machine machine;
  const hsa_barrier_and_packet_t packet = {.header = header_of(HSA_PACKET_TYPE_BARRIER_AND), .completion_signal = {64}};
  Queue(machine.gpu()).push(&packet);
  REQUIRE(eventually([&] { return machine.fault.seen.load(); }));
  CHECK(machine.fault.info.virtual_address == 64);
}

}  // namespace coxa::tests
