// AMD's settings for choosing devices and for debugging. They are read once, so each trial is a child process.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <string>

#include "stream/kernels.h"
#include "support/output.h"
#include "support/process.h"

using Catch::Matchers::ContainsSubstring;

static __global__ void give_up() { abort(); }

// It runs for long enough that a launch which does not wait returns first.
static __global__ void set_late(volatile unsigned* word) {
  for (const long long start = wall_clock64(); wall_clock64() - start < 2'000'000;) __builtin_amdgcn_s_sleep(1);
  *word = 1;
}

namespace {

using Variables = std::vector<std::pair<const char*, const char*>>;

template <class Body>
int with(const Variables& variables, Body body) {
  return in_child([&] {
    for (const auto& [name, value] : variables) setenv(name, value, 1);
    return body();
  });
}

int device_count() {
  int count = 0;
  return hipGetDeviceCount(&count) == (count ? hipSuccess : hipErrorNoDevice) ? count : 99;
}

}  // namespace

TEST_CASE("The first list of devices that is set decides, even if it is empty") {
  const int all = with({}, device_count);
  CHECK(with({{"HIP_VISIBLE_DEVICES", ""}, {"CUDA_VISIBLE_DEVICES", "0"}}, device_count) == 0);
  CHECK(with({{"CUDA_VISIBLE_DEVICES", ""}}, device_count) == 0);
  CHECK(with({{"ROCR_VISIBLE_DEVICES", ""}}, device_count) == 0);
  CHECK(with({{"HIP_VISIBLE_DEVICES", "\"0\""}, {"GPU_DEVICE_ORDINAL", ""}}, device_count) == 1);
  const std::string last = std::to_string(all - 1);
  CHECK(with({{"GPU_DEVICE_ORDINAL", last.c_str()}}, device_count) == 1);
  CHECK(with({{"GPU_DEVICE_ORDINAL", last.c_str()}, {"ROCR_VISIBLE_DEVICES", last.c_str()}}, device_count) == 1);
}

TEST_CASE("A launch that is told to block returns when its kernel has ended") {
  const Variables variables =
      GENERATE(values<Variables>({{{"HIP_LAUNCH_BLOCKING", "1"}}, {{"AMD_SERIALIZE_KERNEL", "3"}}}));
  CHECK(with(variables, [] {
          const HostArray<unsigned> words(2);
          const OwnedStream stream;
          set_late<<<1, 1, 0, stream>>>(words.data());
          const unsigned after_launch = words[0];
          hipGraph_t graph = nullptr;
          hipGraphExec_t executable = nullptr;
          OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
          set_late<<<1, 1, 0, stream>>>(words.data() + 1);
          OK(hipStreamEndCapture(stream, &graph));
          OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
          OK(hipGraphLaunch(executable, stream));
          return after_launch + words[1];
        }) == 2);
}

TEST_CASE("A copy that is serialised waits for its stream, before or after") {
  const char* when = GENERATE("1", "2");
  CHECK(with({{"AMD_SERIALIZE_COPY", when}}, [&] {
          const HostArray<unsigned> words(2);
          const OwnedStream stream;
          set_late<<<1, 1, 0, stream>>>(words.data());
          OK(hipMemcpyAsync(words.data() + 1, words.data(), sizeof(unsigned), hipMemcpyDefault, stream));
          return words[*when - '1'] + 0;
        }) == 1);
}

TEST_CASE("AMD's log level prints failures, and from 3 on calls too") {
  const auto said_at = [](const char* level) {
    return output_of(stderr, [&] {
      with({{"AMD_LOG_LEVEL", level}}, [] {
        // The parent's first call, before main(), has decided whether calls are logged.
        execl("/proc/self/exe", "stream_test", "[fails one call]", nullptr);
        return 1;
      });
    });
  };
  CHECK_THAT(said_at("0"), !ContainsSubstring("hipSetDevice"));
  CHECK_THAT(said_at("1"), ContainsSubstring("hipSetDevice failed") && !ContainsSubstring("hipSetDevice("));
  CHECK_THAT(said_at("3"), ContainsSubstring("hipSetDevice failed") && ContainsSubstring("hipSetDevice("));
}
TEST_CASE("One call fails", "[.][fails one call]") { CHECK(hipSetDevice(99) == hipErrorInvalidDevice); }

TEST_CASE("A fault ends the process only if it is asked to") {
  const auto fault = [] {
    std::signal(SIGABRT, SIG_DFL);
    give_up<<<1, 1>>>();
    return hipDeviceSynchronize() == hipSuccess;
  };
  CHECK(with({{"HIP_SKIP_ABORT_ON_GPU_ERROR", "1"}}, fault) == 0);
  CHECK(with({{"HIP_SKIP_ABORT_ON_GPU_ERROR", "0"}}, fault) == -SIGABRT);
}

TEST_CASE("A version that is meant for a real card leaves a software GPU as it is") {
  CHECK(with({{"COXA_GPU", "gfx942"}, {"HSA_OVERRIDE_GFX_VERSION", "11.0.0"}, {"HSA_OVERRIDE_GFX_VERSION_1", "10.3.0"}},
             [] {
               hipDeviceProp_t device;
               OK(hipGetDeviceProperties(&device, 0));
               return std::string_view(device.gcnArchName).starts_with("gfx942");
             }) == 1);
}
