// The callback through which AMD's tracers follow a program. The layouts here are those of their headers.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <string>

#include "support/hip.h"

extern "C" {
void hipRegisterTracerCallback(int (*callback)(uint32_t domain, uint32_t operation, void* data));
const char* hipGetCmdName(uint32_t kind);
}

__global__ void traced_kernel(int* word) { *word = 1; }

namespace {

constexpr uint32_t kWorkDomain = 2, kCallDomain = 3;

struct CallRecord {
  uint64_t correlation;
  uint32_t phase;
  union {
    struct {
      void** pointer;
      void* pointee;
      size_t size;
    } malloc;
    struct {
      const void* function;
      dim3 grid, block;
      void** arguments;
      void* first_argument;
      size_t shared_bytes;
      hipStream_t stream;
    } launch;
    struct {
      hipDeviceProp_t* properties;
      hipDeviceProp_t copy;
      int device;
    } describe;
    char largest[1496];
  };
  uint64_t tracers_own[3];
  void (*enter)(uint32_t, CallRecord*);
  void (*exit)(uint32_t, CallRecord*);
};

struct WorkRecord {
  uint32_t domain, kind, operation;
  uint64_t correlation, begin, end;
  int device;
  uint64_t queue;
  union {
    size_t bytes;
    const char* name;
  };
};

// Each line ends with the number of the call that it belongs to.
std::vector<std::string> lines;
uint64_t calls = 0;

void note(const std::string& text, uint64_t correlation) { lines.push_back(text + " #" + std::to_string(correlation)); }

void on_enter(uint32_t id, CallRecord* call) {
  std::string text = hipApiName(id);
  if (text == "hipMalloc") text += " " + std::to_string(call->malloc.size);
  if (text == "hipLaunchKernel") text += " " + std::to_string(call->launch.block.y + call->launch.shared_bytes);
  if (text == "hipGetDevicePropertiesR0600") text += " " + std::to_string(call->describe.device);
  note(text, call->correlation);
}

void on_exit(uint32_t id, CallRecord* call) {
  if (hipApiName(id) == std::string("hipMalloc")) note(*call->malloc.pointer ? "allocated" : "null", call->correlation);
}

int follow(uint32_t domain, uint32_t operation, void* data) {
  if (domain == kCallDomain) {
    if (hipApiName(operation)[0] == '_') return -1;
    auto* call = static_cast<CallRecord*>(data);
    call->correlation = ++calls;
    call->enter = on_enter;
    call->exit = on_exit;
  } else if (const auto* work = static_cast<WorkRecord*>(data); work && domain == kWorkDomain) {
    const std::string what = operation == 0 ? work->name : std::to_string(work->bytes);
    note(hipGetCmdName(work->kind) + (work->begin != 0 && work->begin <= work->end ? " " + what : " untimed"),
         work->correlation);
  }
  return 0;
}

}  // namespace

TEST_CASE("A tracer that comes late sees calls with their arguments, and work with its times") {
  const OwnedStream stream;
  int *word = nullptr, copied = 0;
  hipDeviceProp_t properties;
  hipRegisterTracerCallback(follow);
  OK(hipProfilerStart());
  OK(hipMalloc(&word, 24));
  (void)hipGetDeviceProperties(&properties, 41);
  traced_kernel<<<1, dim3(1, 3), 100, stream>>>(word);
  OK(hipMemcpy_spt(&copied, word, 0, hipMemcpyDeviceToHost));
  OK(hipMemsetAsync(word + 1, 0, 20, stream));
  OK(hipMemcpyWithStream(&copied, word, sizeof copied, hipMemcpyDeviceToHost, stream));
  OK(hipProfilerStop());
  hipRegisterTracerCallback(nullptr);
  OK(hipFree(word));

  std::vector<std::string> expected = {"hipProfilerStart #1",    "hipMalloc 24 #2",
                                       "allocated #2",           "hipGetDevicePropertiesR0600 41 #3",
                                       "hipLaunchKernel 103 #4", "KernelExecution _Z13traced_kernelPi #4",
                                       "hipMemcpy #5",           "hipMemsetAsync #6",
                                       "FillBuffer 20 #6",       "hipMemcpyWithStream #7",
                                       "CopyDeviceToHost 4 #7",  "hipProfilerStop #8"};
  std::ranges::stable_sort(lines, {}, [](const std::string& line) { return line.back(); });
  CHECK(lines == expected);
  CHECK(copied == 1);
}
