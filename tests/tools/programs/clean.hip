// A program with no fault of its own on the host, in two threads. With an argument it has a leak and a race.
#include <hip/hip_runtime.h>

#include <atomic>
#include <thread>
#include <vector>

#define OK(call) ((call) == hipSuccess ? void() : std::abort())

__global__ void add_index(int* numbers) { numbers[threadIdx.x] += threadIdx.x; }

static void work(int seed) {
  constexpr size_t kCount = 100'000, kBytes = kCount * sizeof(int);
  std::vector<int> pageable(kCount, seed);
  int *device = nullptr, *pinned = nullptr, called = 1;
  hipStream_t stream = nullptr;
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  OK(hipMalloc(&device, kBytes));
  OK(hipHostMalloc(&pinned, kBytes));
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  pinned[5] = 0;

  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  add_index<<<1, 64, 0, stream>>>(device);
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipMemcpyAsync(device, pageable.data(), kBytes, hipMemcpyHostToDevice, stream));
  OK(hipGraphLaunch(executable, stream));
  OK(hipMemcpyAsync(pinned, device, kBytes, hipMemcpyDeviceToHost, stream));
  for (int call = 0; call < 2; ++call)
    OK(hipLaunchHostFunc(stream, [](void* count) { ++*static_cast<int*>(count); }, &called));
  OK(hipStreamSynchronize(stream));
  if (pinned[5] != seed + 5 || called != 3) std::abort();

  OK(hipGraphExecDestroy(executable));
  OK(hipGraphDestroy(graph));
  OK(hipStreamDestroy(stream));
  OK(hipHostFree(pinned));
  OK(hipFree(device));
}

// Nothing orders the host function and the program's own store.
static void misbehave() {
  [[maybe_unused]] static int* volatile lost;
  static std::atomic<bool> stored;
  const auto store_second = [](void*) {
    while (!stored.load(std::memory_order_relaxed)) std::this_thread::yield();
    lost = nullptr;
  };
  OK(hipLaunchHostFunc(nullptr, store_second, nullptr));
  lost = nullptr;
  stored.store(true, std::memory_order_relaxed);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  OK(hipDeviceSynchronize());
  for (int block = 0; block < 100; ++block) lost = new int;
}

int main(int argc, char**) {
  if (argc > 1) return misbehave(), 0;
  std::thread other([] { work(1), work(2); });
  work(3), work(4);
  other.join();
}
