// The runtime on machines that lack what the default software GPU has.
#include <fcntl.h>
#include <hip/hip_runtime.h>

#include <catch2/generators/catch_generators.hpp>
#include <numeric>

#include "support/hip.h"
#include "support/machine.h"
#include "support/output.h"
#include "support/paths.h"
#include "support/process.h"

namespace {

constexpr size_t kMiB = 1 << 20;

__global__ void add(int* word, int value) { *word += value; }
__global__ void greet() { printf("hello\n"); }
__global__ void read_queue_address(const void** out) {
  constexpr int kQueueSlot = 25;
  *out = ((const void* const*)__builtin_amdgcn_implicitarg_ptr())[kQueueSlot];
  // This is what makes the compiler ask for the argument.
  out[1] = (const void*)__builtin_amdgcn_queue_ptr();
}

bool contains(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

int attribute(hipDeviceAttribute_t which, int device = 0) {
  int value = -1;
  OK(hipDeviceGetAttribute(&value, which, device));
  return value;
}

void check_usable(void* memory) {
  int word = 40;
  OK(hipMemcpy(memory, &word, sizeof word, hipMemcpyHostToDevice));
  add<<<1, 1>>>(static_cast<int*>(memory), 2);
  OK(hipMemcpy(&word, memory, sizeof word, hipMemcpyDeviceToHost));
  CHECK(word == 42);
}

}  // namespace

TEST_CASE("outside a hive, fine-grained and uncached device memory can be had") {
  needs_machine("no-hive,gfx1201");
  for (const unsigned flags : {hipDeviceMallocFinegrained, hipDeviceMallocUncached}) {
    void* memory = nullptr;
    OK(hipSetDevice(0));
    OK(hipExtMallocWithFlags(&memory, 4096, flags));
    check_usable(memory);
    OK(hipSetDevice(1));
    OK(hipExtMallocWithFlags(&memory, 4096, flags));
  }
  for (const int device : {0, 1}) {
    CHECK(attribute(hipDeviceAttributeFineGrainSupport, device) == 1);
    const hipMemAllocationProp properties = {.type = hipMemAllocationTypeUncached,
                                             .location = {hipMemLocationTypeDevice, device}};
    hipMemGenericAllocationHandle_t physical = nullptr;
    OK(hipMemCreate(&physical, 2 * kMiB, &properties, 0));
    OK(hipMemRelease(physical));
  }
}

TEST_CASE("imported virtual memory knows its device, can be exported again, and leaves the descriptor alone") {
  const std::string traits = GENERATE("hive", "no-hive,peers", "no-hive,no-peers");
  CAPTURE(traits);
  CHECK(in_child([&] {
          setenv("COXA_GPU", "gfx942,gfx942", 1);
          needs_machine(traits);
          constexpr hipMemAllocationHandleType kFile = hipMemHandleTypePosixFileDescriptor;
          const auto import = [](int descriptor) {
            hipMemGenericAllocationHandle_t handle = nullptr;
            OK(hipMemImportFromShareableHandle(&handle, reinterpret_cast<void*>(intptr_t{descriptor}), kFile));
            return handle;
          };
          hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned,
                                             .location = {hipMemLocationTypeDevice, 1}};
          properties.requestedHandleType = kFile;
          hipMemGenericAllocationHandle_t made = nullptr;
          int first = -1, second = -1;
          OK(hipMemCreate(&made, 2 * kMiB, &properties, 0));
          OK(hipMemExportToShareableHandle(&first, made, kFile, 0));
          const int descriptors = open_descriptors();
          const auto imported = import(first);
          OK(hipMemExportToShareableHandle(&second, imported, kFile, 0));
          OK(hipMemRelease(imported));
          REQUIRE(fcntl(first, F_GETFD) >= 0);
          REQUIRE(open_descriptors() == descriptors + 1);

          const auto again = import(second);
          close(second);
          OK(hipMemGetAllocationPropertiesFromHandle(&properties, again));
          REQUIRE(properties.location.id == 1);
          void* range = nullptr;
          const hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
          OK(hipSetDevice(1));
          OK(hipMemAddressReserve(&range, 2 * kMiB, 0, nullptr, 0));
          OK(hipMemMap(range, 2 * kMiB, 0, again, 0));
          OK(hipMemSetAccess(range, 2 * kMiB, &access, 1));
          int word = 0;
          OK(hipMemsetD32(range, 7, 1));
          OK(hipMemcpy(&word, range, sizeof word, hipMemcpyDeviceToHost));
          return word != 7;
        }) == 0);
}

TEST_CASE("without PCIe atomics, what needs them is refused with the reason, and the rest works") {
  needs_machine("no-atomics");
  setenv("COXA_GPU", "gfx942,gfx1100", 1);
  CHECK(attribute(hipDeviceAttributeHostNativeAtomicSupported) == 0);
  CHECK(attribute(hipDeviceAttributeCooperativeMultiDeviceLaunch) == 0);
  const std::string said = output_of(stderr, [] { greet<<<1, 1>>>(); });
  CHECK(hipGetLastError() == hipErrorIllegalState);
  CHECK(contains(said, "greet"));
  CHECK(contains(said, "PCIe atomics"));
  OK(hipSetDevice(1));
  CHECK(contains(output_of(stderr, [] { greet<<<1, 1>>>(); }), "PCIe atomics"));
  OK(hipSetDevice(0));

  const HostArray<uint32_t> counter(1);
  CHECK(hipStreamWriteValue32(nullptr, counter.data(), 1, hipExtStreamWriteValueIncrement) == hipErrorNotSupported);
  const OwnedStream alone;
  const HostArray<uint64_t> words(2);
  const DeviceArray<int> pair(2);
  void *to = pair.data(), *from = pair.data() + 1;
  size_t bytes = sizeof(int);
  hipExtMemcpyWait never = {.addr = words.data(), .value = 1, .compareOp = hipExtMemcpyWaitEq};
  hipExtMemcpySignal update = {.addr = words.data() + 1, .data = 1, .signalOp = hipExtMemcpySignalAdd};
  CHECK(hipExtMemcpyBatchAsync(&to, &from, &bytes, nullptr, &never, &update, 1, nullptr, nullptr, 0, alone) ==
        hipErrorNotSupported);
  CHECK(hipStreamQuery(alone) == hipSuccess);
  words[0] = 1;
  int *no_word = nullptr, value = 0;
  void* arguments[] = {&no_word, &value};
  hipLaunchParams grid = {reinterpret_cast<void*>(add), 1, 1, arguments, 0, alone};
  CHECK(hipLaunchCooperativeKernelMultiDevice(&grid, 1, 0) == hipErrorNotSupported);

  // Launches of one graph share a counter only where the host and the device can.
  const DeviceArray<int> sum(1);
  const OwnedStream stream;
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  add<<<1, 1, 0, stream>>>(sum.data(), 3);
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  for (int launch = 0; launch < 50; ++launch) OK(hipGraphLaunch(executable, stream));
  CHECK(sum.read()[0] == 150);
}

TEST_CASE("without peer links, access is refused and copies pass through the host") {
  setenv("COXA_GPU", "gfx942,gfx942", 1);
  needs_machine("no-hive,no-peers");
  int can = -1;
  OK(hipDeviceCanAccessPeer(&can, 0, 1));
  CHECK(can == 0);
  CHECK(hipDeviceEnablePeerAccess(1, 0) == hipErrorInvalidDevice);
  for (const size_t count : {size_t{5}, kMiB}) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 1);
    OK(hipSetDevice(1));
    const DeviceArray<int> target(count);
    OK(hipSetDevice(0));
    const DeviceArray<int> source(count);
    OK(hipMemcpy(source.data(), values.data(), count * sizeof(int), hipMemcpyHostToDevice));
    OK(hipMemcpyPeer(target.data(), 1, source.data(), 0, count * sizeof(int)));
    CHECK((target.read() == values));
  }
}

TEST_CASE("on a distribution's kernel, an export that fails names the setting that makes it work") {
  needs_machine("no-ipc");
  const auto export_with = [](const char* legacy) {
    return in_child([&] {
      setenv("HSA_ENABLE_IPC_MODE_LEGACY", legacy, 1);
      hipIpcMemHandle_t handle = {};
      return hipIpcGetMemHandle(&handle, DeviceArray<int>(1).data());
    });
  };
  const std::string said = output_of(stderr, [&] { CHECK(export_with("1") == hipErrorInvalidValue); });
  CHECK(contains(said, "HSA_ENABLE_IPC_MODE_LEGACY=0"));
  CHECK(export_with("0") == hipSuccess);
}

TEST_CASE("an APU says that it is integrated, and the host reaches its memory even in strict mode") {
  setenv("COXA_STRICT", "1", 0);
  needs_machine("no-apu");
  CHECK(in_child([] { return attribute(hipDeviceAttributeIntegrated) + attribute(hipDeviceAttributeIsLargeBar); }) ==
        0);
  needs_machine("apu");
  CHECK(attribute(hipDeviceAttributeIntegrated) == 1);
  CHECK(attribute(hipDeviceAttributeIsLargeBar) == 1);
  const DeviceArray<int> word(1);
  add<<<1, 1>>>(word.data(), 5);
  OK(hipDeviceSynchronize());
  CHECK(*word.data() == 5);
}

TEST_CASE("a strict seed chooses each trait both ways") {
  unsetenv("COXA_MACHINE");
  setenv("COXA_LOG", "gpu", 1);
  const std::string said = output_of(stderr, [] {
    for (int seed = 1; seed <= 20; ++seed) {
      setenv("COXA_STRICT", std::to_string(seed).c_str(), 1);
      CHECK(in_child([] { return hipInit(0); }) == 0);
    }
  });
  for (const char* trait :
       {"=hive", "=no-hive", ",atomics", ",no-atomics", ",peers", ",no-peers", ",ipc", ",no-ipc", ",apu", ",no-apu"}) {
    CAPTURE(trait);
    CHECK(contains(said, trait));
  }
}

TEST_CASE("arguments are where a newer command processor may fetch them") {
  setenv("COXA_STRICT", "1", 0);
  setenv("COXA_GPU", "gfx1100", 1);
  const DeviceArray<int> sum(1);
  int *word = sum.data(), value = 4;
  void* arguments[] = {&word, &value};
  const hipKernelNodeParams node = {
      .blockDim = 1, .func = reinterpret_cast<void*>(add), .gridDim = 1, .kernelParams = arguments};
  hipGraph_t graph = nullptr;
  hipGraphNode_t added = nullptr;
  hipGraphExec_t executable = nullptr;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddKernelNode(&added, graph, nullptr, 0, &node));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(executable, nullptr));
  add<<<1, 1>>>(word, 1);
  CHECK(sum.read()[0] == 5);
}

TEST_CASE("the very first kernel is told of a queue") {
  const HostArray<const void*> seen(2);
  read_queue_address<<<1, 1>>>(seen.data());
  OK(hipDeviceSynchronize());
  CHECK(seen.data()[0] != nullptr);
}

TEST_CASE("contiguous memory is asked of the driver, one allocation at a time") {
  setenv("COXA_LOG", "gpu", 1);
  OK(hipInit(0));
  for (int round = 0; round < 2; ++round) {
    void* memory = nullptr;
    CHECK(contains(output_of(stderr, [&] { OK(hipExtMallocWithFlags(&memory, 100, hipDeviceMallocContiguous)); }),
                   "contiguous"));
    check_usable(memory);
  }
}

TEST_CASE("a module's constructors run when it loads, and its destructors when it unloads") {
  // Their kernels call through pointers, and so ask for a hostcall buffer that they do not use.
  needs_machine("no-atomics");
  hipModule_t module = nullptr;
  OK(hipModuleLoad(&module, beside_program("constructors.co").c_str()));
  void *logger = nullptr, *farewell = nullptr;
  OK(hipModuleGetGlobal(&logger, nullptr, module, "logger"));
  OK(hipModuleGetGlobal(&farewell, nullptr, module, "farewell"));
  int value = 0;
  OK(hipMemcpy(&value, logger, sizeof value, hipMemcpyDeviceToHost));
  CHECK(value == 42);

  const HostArray<int> said(1);
  const int* const address = said.data();
  OK(hipMemcpy(farewell, static_cast<const void*>(&address), sizeof(void*), hipMemcpyHostToDevice));
  OK(hipModuleUnload(module));
  CHECK(said[0] == 43);
}
