// The built-in profiler's records.
#include <hip/amd_detail/hip_profiler_ext.h>
#include <hip/hip_runtime.h>

#include <string>

#include "support/hip.h"

__global__ void recorded_kernel(int* word) { *word = 1; }

TEST_CASE("Each call is recorded with its work, while any session lasts") {
  const OwnedStream stream;
  const DeviceArray<int> word(1);
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipMemsetAsync(word.data(), 0, 4, stream));
  recorded_kernel<<<3, 5, 0, stream>>>(word.data());
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));

  uint64_t first = 9, end = 0;
  void* memory = nullptr;
  int value = 0;
  OK(hipProfilerEnableExt(&first, 0));
  OK(hipProfilerEnableExt(nullptr, 0));
  OK(hipMalloc(&memory, 100));
  OK(hipProfilerDisableExt(nullptr));
  OK(hipMemcpy(memory, &value, 4, hipMemcpyHostToDevice));
  OK(hipGraphLaunch(executable, stream));
  OK(hipProfilerDisableExt(&end));
  OK(hipFree(memory));

  const hipApiRecordExt* const* chunks = nullptr;
  size_t chunk_count = 0, chunk_size = 0, count = 0;
  OK(hipProfilerGetRecordsExt(&chunks, &chunk_count, &chunk_size, &count));
  REQUIRE((end == first + 3 && count == end && chunk_count == 1));
  const hipApiRecordExt &allocation = chunks[0][first], &copy = chunks[0][first + 1], &launch = chunks[0][first + 2];
  CHECK(allocation.api_name == std::string("hipMalloc"));
  CHECK((allocation.memory1 == memory && allocation.size == 100 && !allocation.has_gpu_activity));
  CHECK((allocation.start_ns <= allocation.end_ns && allocation.end_ns <= copy.start_ns));
  CHECK((copy.gpu.copy_kind == HIP_COPY_KIND_H2D_EXT && copy.gpu.bytes == 4 && copy.memory2 == &value));
  REQUIRE((launch.stream == stream && launch.gpu.gpu_op_count == 2 && launch.gpu.is_graph));
  const hipGpuActivityExt& kernel = *launch.gpu.next;
  CHECK(kernel.kernel_name == std::string("_Z15recorded_kernelPi"));
  CHECK((kernel.grid_x == 3 && kernel.block_x == 5 && kernel.begin_ns >= launch.gpu.end_ns && !kernel.next));
  OK(hipGraphExecDestroy(executable));
  OK(hipGraphDestroy(graph));
}

TEST_CASE("A callback gets each full chunk of records in order") {
  std::vector<uint32_t> seen;
  const auto take = [](const hipApiRecordExt* records, uint32_t count, uint32_t chunk, void* list) {
    for (const uint32_t number : {chunk, records[count - 1].chunk_id})
      static_cast<std::vector<uint32_t>*>(list)->push_back(number);
  };
  OK(hipProfilerRegisterChunkCallbackExt(take, &seen));
  OK(hipProfilerEnableExt(nullptr, 0));
  for (int call = 0; call < 25'000; ++call) (void)hipPeekAtLastError();
  OK(hipProfilerDisableExt(nullptr));
  OK(hipProfilerRegisterChunkCallbackExt(nullptr, nullptr));
  CHECK(seen == std::vector<uint32_t>{0, 9'999, 1, 19'999});
}
