// Devices, contexts, errors, and finding functions by name. The devices are a gfx942 and a gfx1100.
#include <dlfcn.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <set>
#include <string>
#include <thread>

#include "support/hip.h"
#include "support/machine.h"
#include "support/output.h"

namespace {

// The value that a call gives through its first parameter.
template <class T, class... Parameters, class... Arguments>
T get(hipError_t (*call)(T*, Parameters...), Arguments... arguments) {
  T value = {};
  OK(call(&value, arguments...));
  return value;
}

template <class Signature>
Signature* exported(const char* name) {
  return reinterpret_cast<Signature*>(dlsym(RTLD_DEFAULT, name));
}

void* find(const char* name, int version, uint64_t flags) {
  void* function = nullptr;
  OK(hipGetProcAddress(name, &function, version, flags, nullptr));
  return function;
}

}  // namespace

TEST_CASE("The runtime says which HIP it is") {
  OK(hipInit(0));
  CHECK(hipInit(1) == hipErrorInvalidValue);
  CHECK(get(hipRuntimeGetVersion) == HIP_VERSION);
  CHECK(get(hipDriverGetVersion) / 10'000'000 == 7);
  CHECK(amd_dbgapi_get_git_hash() == std::string(HIP_VERSION_GITHASH));
  CHECK(amd_dbgapi_get_build_name() == std::string(HIP_VERSION_BUILD_NAME));
  CHECK(amd_dbgapi_get_build_id() == HIP_VERSION_BUILD_ID);

  const char* header = "";
  unsigned bytes = 1;
  exported<void(const char**, unsigned*)>("__hipGetPCH")(&header, &bytes);
  CHECK((header == nullptr && bytes == 0));
}

TEST_CASE("Older compilers' half floats widen exactly, and narrow to the nearest even") {
  auto* const widen = exported<float(uint16_t)>("__gnu_h2f_ieee");
  auto* const narrow = exported<uint16_t(float)>("__gnu_f2h_ieee");
  constexpr int kInfinity = 0x7c00, kSign = 0x8000;
  // By IEEE 754's definition, with 65536 in the place of infinity.
  const auto value_of = [](int half) {
    return half < 1024 ? std::ldexp(static_cast<float>(half), -24)
                       : std::ldexp(static_cast<float>(1024 + half % 1024), half / 1024 - 25);
  };
  int wrong = 0;
  for (int half = 0; half < kInfinity; ++half) {
    const float value = value_of(half), middle = (value + value_of(half + 1)) / 2;
    wrong += widen(half) != value || widen(kSign | half) != -value || narrow(-value) != (kSign | half);
    wrong += narrow(std::nextafter(middle, 0.F)) != half || narrow(middle) != half + half % 2 ||
             narrow(std::nextafter(middle, INFINITY)) != half + 1;
  }
  CHECK(wrong == 0);
  CHECK(narrow(1e-30F) == 0);
  CHECK(narrow(1e30F) == kInfinity);
  CHECK(widen(narrow(-INFINITY)) == -INFINITY);
  CHECK(std::isnan(widen(narrow(NAN))));
}

TEST_CASE("Every way to ask about a device agrees") {
  REQUIRE(get(hipGetDeviceCount) == 2);
  std::set<std::string> uuids, addresses;
  for (const int device : {0, 1}) {
    const hipDeviceProp_t properties = get(hipGetDevicePropertiesR0600, device);
    CHECK(std::string(properties.gcnArchName).starts_with(device == 0 ? "gfx942" : "gfx1100"));
    CHECK(properties.warpSize == (device == 0 ? 64 : 32));
    CHECK(get(hipDeviceGet, device) == device);
    CHECK(get(hipDeviceTotalMem, device) == properties.totalGlobalMem);
    CHECK(get(hipDeviceGetAttribute, hipDeviceAttributeWarpSize, device) == properties.warpSize);
    CHECK(get(hipDeviceGetAttribute, hipDeviceAttributeMaxSharedMemoryPerBlock, device) == 65536);
    CHECK(get(hipDeviceGetAttribute, hipDeviceAttributeWallClockRate, device) > 0);
    const hipChannelFormatDesc format = {32, 0, 0, 0, hipChannelFormatKindFloat};
    size_t texels = SIZE_MAX;  // a device with no images can bind none
    OK(hipDeviceGetTexture1DLinearMaxWidth(&texels, &format, device));
    CHECK((texels != 0) == (get(hipDeviceGetAttribute, hipDeviceAttributeImageSupport, device) != 0));
    CHECK(hipDeviceGetTexture1DLinearMaxWidth(&texels, &format, device + 2) == hipErrorInvalidDevice);

    const hipDeviceProp_tR0000 old = get(hipGetDevicePropertiesR0000, device);
    CHECK(old.gcnArch == (device == 0 ? 942 : 1100));
    CHECK(old.multiProcessorCount == properties.multiProcessorCount);
    CHECK(get(exported<decltype(hipGetDevicePropertiesR0000)>("hipGetDeviceProperties"), device).gcnArch ==
          old.gcnArch);

    int major = 0, minor = 0;
    OK(hipDeviceComputeCapability(&major, &minor, device));
    CHECK(10 * major + minor == (device == 0 ? 94 : 110));
    char text[256] = {};
    OK(hipDeviceGetName(text, sizeof(text), device));
    CHECK(text == std::string(properties.name));
    OK(hipDeviceGetName(text, 4, device));
    CHECK(std::strlen(text) == 3);
    OK(hipDeviceGetPCIBusId(text, sizeof(text), device));
    CHECK(get(hipDeviceGetByPCIBusId, text) == device);
    addresses.insert(text);
    const hipUUID uuid = get(hipDeviceGetUuid, device);
    CHECK(std::memcmp(uuid.bytes, properties.uuid.bytes, sizeof(uuid.bytes)) == 0);
    uuids.emplace(uuid.bytes, sizeof(uuid.bytes));
  }
  CHECK((uuids.size() == 2 && addresses.size() == 2));
}

TEST_CASE("Questions about no device are refused") {
  int value = 0;
  unsigned mask = 0;
  char text[8] = {};
  hipDeviceProp_t properties = {};
  for (const int device : {-1, 2}) {
    CHECK(hipSetDevice(device) == hipErrorInvalidDevice);
    CHECK(hipGetDevicePropertiesR0600(&properties, device) == hipErrorInvalidDevice);
    CHECK(hipDeviceGetAttribute(&value, hipDeviceAttributeWarpSize, device) == hipErrorInvalidDevice);
  }
  CHECK(hipDeviceGetAttribute(&value, hipDeviceAttributeAmdSpecificEnd, 0) == hipErrorInvalidValue);
  CHECK(hipDeviceGetPCIBusId(text, sizeof(text), 0) == hipErrorInvalidValue);
  CHECK(hipDeviceGetByPCIBusId(&value, "ffff:ff:1f.0") == hipErrorInvalidValue);
  CHECK(hipDeviceGetLuid(text, &mask, 0) == hipErrorNotSupported);
  CHECK(hipGetDeviceCount(nullptr) == hipErrorInvalidValue);
}

TEST_CASE("The device that meets most wishes is chosen") {
  const hipDeviceProp_t wide = {.warpSize = 64}, recent = {.major = 11};
  const hipDeviceProp_tR0000 old_recent = {.major = 11};
  CHECK(get(hipChooseDeviceR0600, &wide) == 0);
  CHECK(get(hipChooseDeviceR0600, &recent) == 1);
  CHECK(get(hipChooseDeviceR0000, &old_recent) == 1);
  CHECK(get(exported<decltype(hipChooseDeviceR0000)>("hipChooseDevice"), &old_recent) == 1);
}

TEST_CASE("Each thread has its own device and last error") {
  int preferred[] = {1, 0};
  OK(hipSetValidDevices(preferred, 2));
  CHECK(get(hipGetDevice) == 1);
  CHECK(hipGetStreamDeviceId(nullptr) == 1);
  CHECK(hipSetDevice(7) == hipErrorInvalidDevice);

  int device = -1;
  hipError_t error = hipErrorUnknown;
  std::thread([&] { error = hipGetDevice(&device) == hipSuccess ? hipGetLastError() : error; }).join();
  CHECK((device == 0 && error == hipSuccess));

  OK(hipSetDevice(0));
  CHECK(hipExtGetLastError() == hipSuccess);
  CHECK(hipPeekAtLastError() == hipErrorInvalidDevice);
  CHECK(hipGetLastError() == hipErrorInvalidDevice);
  CHECK(hipGetLastError() == hipSuccess);
  CHECK(hipInit(1) == hipErrorInvalidValue);
  CHECK(hipExtGetLastError() == hipErrorInvalidValue);
}

TEST_CASE("Errors have names and meanings") {
  CHECK(hipGetErrorName(hipErrorNoBinaryForGpu) == std::string("hipErrorNoBinaryForGpu"));
  CHECK(hipGetErrorString(hipErrorOutOfMemory) == std::string("out of memory"));
  std::set<std::string> names, texts;
  for (int number = 0; number < 1100; ++number) {
    const auto code = static_cast<hipError_t>(number);
    const char *name = nullptr, *text = nullptr;
    if (hipDrvGetErrorName(code, &name) != hipSuccess) {
      REQUIRE(hipGetErrorName(code) == std::string("hipErrorUnknown"));
      continue;
    }
    OK(hipDrvGetErrorString(code, &text));
    CHECK((names.insert(name).second && texts.insert(text).second));
  }
  CHECK(names.size() > 70);
}

TEST_CASE("A device says what a mask's bits stand for, and sets no cache aside") {
  for (const int device : {0, 1}) {
    CHECK(get(hipDeviceGetExecAffinitySupport, hipExecAffinityTypeCUCount, device) == 1);
    CHECK(get(hipDeviceGetExecAffinitySupport, hipExtExecAffinityTypeGranularityCU, device) == (device == 0));
    CHECK(get(hipDeviceGetExecAffinitySupport, hipExtExecAffinityTypeGranularityWGP, device) == (device == 1));
  }
  int supported = 0;
  CHECK(hipDeviceGetExecAffinitySupport(&supported, hipExecAffinityTypeMax, 0) == hipErrorInvalidValue);
  CHECK(hipDeviceGetExecAffinitySupport(&supported, hipExecAffinityTypeCUCount, 2) == hipErrorInvalidDevice);

  const size_t most = get(hipGetDevicePropertiesR0600, 0).persistingL2CacheMaxSize;
  OK(hipDeviceSetLimit(hipLimitPersistingL2CacheSize, most));
  CHECK(hipDeviceSetLimit(hipLimitPersistingL2CacheSize, most + 1) == hipErrorInvalidValue);
  CHECK(get(hipDeviceGetLimit, hipLimitPersistingL2CacheSize) == most);
}

TEST_CASE("A device with virtual memory can give it to a network card, and knows its last cache") {
  CHECK(get(hipDeviceGetAttribute, hipDeviceAttributeGPUDirectRDMAWithHipVMMSupported, 0) ==
        get(hipDeviceGetAttribute, hipDeviceAttributeVirtualMemoryManagementSupported, 0));
  const int bytes = get(hipDeviceGetAttribute, hipDeviceAttributeL3CacheSize, 0);
  CHECK((bytes == 0 || bytes > get(hipDeviceGetAttribute, hipDeviceAttributeL2CacheSize, 0)));
}

TEST_CASE("The limit on scratch may be set anywhere in its range") {
  const size_t initial = get(hipDeviceGetLimit, hipExtLimitScratchCurrent);
  const size_t least = get(hipDeviceGetLimit, hipExtLimitScratchMin),
               most = get(hipDeviceGetLimit, hipExtLimitScratchMax);
  CHECK((least < initial && initial <= most));
  for (const size_t bytes : {most, least}) {
    OK(hipDeviceSetLimit(hipExtLimitScratchCurrent, bytes));
    CHECK(get(hipDeviceGetLimit, hipExtLimitScratchCurrent) == bytes);
  }
  size_t value = 0;
  CHECK(hipDeviceSetLimit(hipExtLimitScratchCurrent, most + 1) == hipErrorInvalidValue);
  CHECK(hipDeviceSetLimit(hipExtLimitScratchMax, most) == hipErrorUnsupportedLimit);
  CHECK(hipDeviceGetLimit(&value, hipLimitRange) == hipErrorInvalidValue);
  OK(hipDeviceReset());
  CHECK(get(hipDeviceGetLimit, hipExtLimitScratchCurrent) == initial);
}

TEST_CASE("Settings belong to one device until it is reset") {
  OK(hipInitDevice(1, hipDeviceScheduleSpin, hipInitDeviceFlagsAreValid));
  OK(hipSetDeviceFlags(hipDeviceScheduleBlockingSync));
  OK(hipDeviceSetLimit(hipLimitStackSize, 4096));
  OK(hipDeviceSetLimit(hipLimitMallocHeapSize, 1 << 20));
  OK(hipDeviceSetCacheConfig(hipFuncCachePreferL1));
  OK(hipDeviceSetSharedMemConfig(hipSharedMemBankSizeEightByte));
  CHECK(get(hipGetDeviceFlags) == hipDeviceScheduleBlockingSync);
  CHECK(get(hipDeviceGetLimit, hipLimitStackSize) == 4096);
  CHECK(get(hipDeviceGetLimit, hipLimitMallocHeapSize) == 1 << 20);
  CHECK(get(hipDeviceGetCacheConfig) == hipFuncCachePreferL1);
  CHECK(get(hipDeviceGetSharedMemConfig) == hipSharedMemBankSizeFourByte);  // the only width
  CHECK(hipSetDeviceFlags(hipDeviceScheduleSpin | hipDeviceScheduleYield) == hipErrorInvalidValue);
  CHECK(hipDeviceSetLimit(hipLimitStackSize, SIZE_MAX) == hipErrorInvalidValue);
  CHECK(hipDeviceSetLimit(hipLimitRange, 1) == hipErrorInvalidValue);
  OK(hipDeviceFlushGPUDirectRDMAWrites(hipFlushGPUDirectRDMAWritesTargetCurrentDevice,
                                       hipFlushGPUDirectRDMAWritesToOwner));

  const OwnedStream stream;
  const DeviceArray<int> memory(1);
  OK(hipDeviceReset());
  CHECK(hipStreamQuery(stream) != hipSuccess);
  CHECK(hipFree(memory.data()) == hipErrorInvalidValue);
  CHECK(get(hipGetDeviceFlags) == hipDeviceScheduleAuto);
  CHECK(get(hipDeviceGetLimit, hipLimitStackSize) == 1024);
  CHECK(get(hipDeviceGetCacheConfig) == hipFuncCachePreferNone);
  OK(hipSetDevice(1));
  CHECK(get(hipGetDeviceFlags) == hipDeviceScheduleSpin);
}

TEST_CASE("The stack of contexts chooses the device") {
  needs_machine("peers");
  hipCtx_t first = get(hipCtxCreate, 0, 0), second = get(hipCtxCreate, hipDeviceScheduleYield, 1);
  CHECK(get(hipCtxGetCurrent) == second);
  CHECK(get(hipCtxGetDevice) == 1);
  CHECK(get(hipCtxGetFlags) == hipDeviceScheduleYield);
  OK(hipCtxSetCacheConfig(hipFuncCachePreferShared));
  OK(hipCtxSetSharedMemConfig(hipSharedMemBankSizeEightByte));
  CHECK(get(hipCtxGetCacheConfig) == hipFuncCachePreferShared);
  CHECK(get(hipCtxGetSharedMemConfig) == hipSharedMemBankSizeFourByte);  // the only width
  OK(hipCtxEnablePeerAccess(first, 0));
  CHECK(hipDeviceEnablePeerAccess(0, 0) == hipErrorPeerAccessAlreadyEnabled);
  OK(hipCtxDisablePeerAccess(first));
  OK(hipCtxSynchronize());
  unsigned version = 0;
  OK(hipCtxGetApiVersion(second, &version));
  CHECK(version == HIP_VERSION);

  CHECK(get(hipCtxPopCurrent) == second);
  CHECK(get(hipGetDevice) == 0);
  OK(hipCtxSetCurrent(second));
  OK(hipCtxPushCurrent(first));
  OK(hipCtxDestroy(first));
  CHECK(get(hipGetDevice) == 1);
  CHECK(hipCtxPushCurrent(first) == hipErrorInvalidContext);
  OK(hipCtxDestroy(second));
  CHECK(hipCtxPopCurrent(&first) == hipErrorInvalidContext);
}

TEST_CASE("A primary context is active while it is retained") {
  const auto state = [] {
    std::pair<unsigned, int> flags_and_active;
    OK(hipDevicePrimaryCtxGetState(1, &flags_and_active.first, &flags_and_active.second));
    return flags_and_active;
  };
  OK(hipDevicePrimaryCtxSetFlags(1, hipDeviceScheduleSpin));
  hipCtx_t primary = get(hipDevicePrimaryCtxRetain, 1);
  CHECK(state() == std::pair<unsigned, int>(hipDeviceScheduleSpin, 1));
  OK(hipDevicePrimaryCtxRelease(1));
  OK(hipDevicePrimaryCtxReset(1));
  CHECK(state() == std::pair<unsigned, int>(hipDeviceScheduleAuto, 0));
  OK(hipSetDevice(1));
  CHECK(get(hipCtxGetCurrent) == primary);
}

TEST_CASE("Functions are found by name, version and default stream") {
  CHECK(find("hipMemcpy", 700, 0) == exported<void>("hipMemcpy"));
  CHECK(find("hipMemcpy", 700, HIP_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) == exported<void>("hipMemcpy_spt"));
  CHECK(find("hipFree", 700, HIP_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) == exported<void>("hipFree"));
  CHECK(find("hipGetDeviceProperties", 600, 0) == exported<void>("hipGetDevicePropertiesR0600"));
  CHECK(find("hipGetDeviceProperties", 507, 0) == exported<void>("hipGetDevicePropertiesR0000"));

  void* function = nullptr;
  auto found = hipDriverEntryPointSuccess;
  OK(hipGetDriverEntryPoint("hipChooseDevice", &function, hipEnableDefault, &found));
  CHECK(function == exported<void>("hipChooseDeviceR0600"));
  OK(hipGetDriverEntryPoint_spt("hipMemset", &function, hipEnableDefault, &found));
  CHECK(function == exported<void>("hipMemset_spt"));
  OK(hipGetProcAddress_spt("hipMemcpy", &function, 700, 0, nullptr));
  CHECK(function == exported<void>("hipMemcpy_spt"));
  CHECK(hipGetDriverEntryPoint("hipFly", &function, hipEnableDefault, &found) == hipErrorInvalidValue);
  CHECK((function == nullptr && found == hipDriverEntryPointSymbolNotFound));
  CHECK(hipGetProcAddress("hipFree", &function, 700, 3, nullptr) == hipErrorInvalidValue);

  // Tracers are built with these numbers, from AMD's hip_api_id_t.
  const std::pair<uint32_t, std::string> numbered[] = {
      {0, "unknown"},           {1, "__hipPopCallConfiguration"}, {3, "hipArray3DCreate"},
      {107, "hipLaunchKernel"}, {474, "hipStreamGetDevResource"}, {100000, "unknown"}};
  for (const auto& [id, name] : numbered) CHECK(hipApiName(id) == name);
}

TEST_CASE("The hooks for compilers and debuggers leave the last error alone") {
  CHECK(hipSetDevice(7) == hipErrorInvalidDevice);
  const char* header = "";
  unsigned bytes = 1;
  exported<void(const char**, unsigned*)>("__hipGetPCH")(&header, &bytes);
  CHECK((header == nullptr && bytes == 0));
  exported<void(const void*)>("__hipOnError")(nullptr);
  CHECK(hipGetLastError() == hipErrorInvalidDevice);
}

TEST_CASE("A program can turn the log of calls on and off") {
  OK(hipInit(0));
  const std::string said = output_of(stderr, [] {
    OK(hipExtSetLoggingParams(4, 0, SIZE_MAX));
    OK(hipExtEnableLogging());
    (void)hipSetDevice(7);
    OK(hipExtDisableLogging());
    (void)hipSetDevice(8);
  });
  INFO(said);
  CHECK(said.find("hipSetDevice(device=7)") != said.npos);
  CHECK(said.find("there is no device 7") != said.npos);
  CHECK(said.find('8') == said.npos);
}
