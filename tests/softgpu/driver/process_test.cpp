// Getting beneath ROCR, what it then sees, and the life of the process.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <cstring>

#include "softgpu/driver/client.h"

namespace coxa::tests {
namespace {

using Name = std::array<char, 64>;

std::string isa_name(const Agent& gpu) {
  Name name{};
  must(hsa_isa_get_info_alt(gpu.info<hsa_isa_t>(HSA_AGENT_INFO_ISA), HSA_ISA_INFO_NAME, name.data()));
  return name.data();
}

template <class T>
T pool_info(const Agent& from, const Agent& owner, hsa_amd_agent_memory_pool_info_t attribute) {
  T value{};
  must(hsa_amd_agent_memory_pool_get_info(from.handle, owner.pool, attribute, &value));
  return value;
}

bool copy_works(const Machine& machine) {
  int* host = machine.shared();
  int* device = machine.gpu().allocate(kPage);
  host[0] = 42;
  machine.copy(device, machine.gpu(), host, machine.host, 4);
  machine.copy(host + 1, machine.host, device, machine.gpu(), 4);
  return host[1] == 42;
}

void touch_forbidden_page() {
  *static_cast<volatile int*>(mmap(nullptr, kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
}

}  // namespace

TEST_CASE("ROCR sees the GPUs that the settings name") {
  setenv("COXA_GPU_MEMORY", "512M", 1);
  const Machine machine("gfx942,gfx90a,gfx1100");
  REQUIRE(machine.gpus.size() == 3);
  CHECK(isa_name(machine.gpus[0]) == "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-");
  CHECK(isa_name(machine.gpus[1]) == "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-");
  CHECK(isa_name(machine.gpus[2]) == "amdgcn-amd-amdhsa--gfx1100");
  CHECK(std::string(machine.gpu().info<Name>(HSA_AMD_AGENT_INFO_PRODUCT_NAME).data()) == "Coxa software GPU (gfx942)");
  CHECK(machine.gpus[2].info<uint32_t>(HSA_AGENT_INFO_WAVEFRONT_SIZE) == 32);

  for (const Agent& gpu : machine.gpus) {
    CHECK(gpu.available_memory() <= 512 * kMegabyte);
    CHECK(gpu.available_memory() > 500 * kMegabyte);
    CHECK(gpu.info<bool>(HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES));
    const auto link =
        pool_info<hsa_amd_memory_pool_link_info_t>(gpu, machine.host, HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO);
    CHECK(link.atomic_support_64bit);
    for (const Agent& other : {machine.host, machine.gpus[0], machine.gpus[2]}) {
      CHECK(pool_info<uint32_t>(other, gpu, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS) !=
            HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED);
    }
  }
}

TEST_CASE("a mistyped setting is explained, and no GPU starts") {
  const std::string error = [] {
    try {
      const Machine machine("gfx943");
    } catch (const std::exception& failure) {
      return std::string(failure.what());
    }
    return std::string();
  }();
  CHECK(error.starts_with("COXA_GPU=\"gfx943\" is not valid"));
}

TEST_CASE("ROCR can be shut down and started again") {
  for (int round = 0; round < 3; ++round) {
    CHECK(copy_works(Machine()));
    must(hsa_shut_down());
  }
}

TEST_CASE("the preloaded library serves a client") {
  const bool attach_too = GENERATE(false, true);
  CHECK(in_child([&] {
          setenv("LD_PRELOAD", gpu_library().c_str(), 1);
          if (!attach_too) setenv("TEST_GPU_IS_PRELOADED", "1", 1);
          dup2(memfd_create("output", 0), STDOUT_FILENO);
          return execl("/proc/self/exe", "driver_test", "ROCR can be shut down and started again", nullptr);
        }) == 0);
}

TEST_CASE("a child forked before ROCR starts has GPUs of its own") {
  REQUIRE(dlopen(gpu_library().c_str(), RTLD_NOW));
  CHECK(in_child([] { return copy_works(Machine()) ? 0 : 1; }) == 0);
  CHECK(copy_works(Machine()));
}

TEST_CASE("a child forked later gets errors, exits, and leaves its parent alone") {
  const Machine machine;
  int* device = machine.gpu().allocate(4 * kMegabyte);
  int* host = machine.shared();
  host[0] = 7;
  machine.copy(device, machine.gpu(), host, machine.host, 4);
  CHECK(in_child([&] {
          void* pointer = nullptr;
          hsa_amd_memory_pool_free(device);
          return hsa_amd_memory_pool_allocate(machine.gpu().pool, 4 * kMegabyte, 0, &pointer) == HSA_STATUS_SUCCESS;
        }) == 0);
  machine.copy(host + 1, machine.host, device, machine.gpu(), 4);
  CHECK(host[1] == 7);
}

TEST_CASE("an injected failure refuses the chosen calls and no others") {
  // ROCR makes a queue of its own along with the first of ours.
  setenv("COXA_INJECT", "queue:3-4", 1);
  const Machine machine;
  CHECK_NOTHROW(Queue(machine.gpu()));
  CHECK(capture_stderr([&] { CHECK_THROWS(Queue(machine.gpu())); }).ends_with("injected failure of call 3\n"));
  CHECK_THROWS(Queue(machine.gpu()));
  CHECK_NOTHROW(Queue(machine.gpu()));
}

TEST_CASE("the program's own faults reach its own handler") {
  const bool installed_first = GENERATE(false, true);
  CHECK(in_child([&] {
          const auto install = [] { std::signal(SIGSEGV, [](int) { _exit(5); }); };
          if (installed_first) install();
          const Machine machine;
          if (!installed_first) install();
          if (copy_works(machine)) touch_forbidden_page();
          return 0;
        }) == 5);
}

TEST_CASE("a handler that passes a fault back to ours does not loop") {
  static struct sigaction covered;
  CHECK(in_child([] {
          std::signal(SIGSEGV, SIG_DFL);
          const Machine machine;
          struct sigaction action = {};
          action.sa_flags = SA_SIGINFO;
          action.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
            static int calls;
            if (++calls > 2) _exit(1);
            covered.sa_sigaction(signal, info, context);
          };
          sigaction(SIGSEGV, &action, &covered);
          if (copy_works(machine)) touch_forbidden_page();
          return 0;
        }) == -SIGSEGV);
}

}  // namespace coxa::tests
