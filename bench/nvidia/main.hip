// One side of what against_cuda.py compares: built as HIP it is Coxa's, and built by nvcc it is the peer's.
// It prints the device's name, and then a line for each row named: the seconds that one operation takes, or "wrong".
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <future>
#include <numeric>
#include <optional>
#include <string_view>

#include "check.h"
#include "device.h"
#include "threads.h"

namespace bench {
namespace {

// A row that hangs ends the program, and against_cuda.py starts it again for the others.
constexpr int kSecondsForRow = 20;

// Nothing if the result was wrong.
using Seconds = std::optional<double>;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// The median time of one operation, where `batch` starts `count` of them and waits for the last.
double median_seconds(int count, const std::function<void()>& batch) {
  constexpr double kWarmUp = 0.05, kBudget = 0.1;
  constexpr size_t kFewest = 5;
  for (const double until = now() + kWarmUp; now() < until;) batch();
  std::vector<double> samples;
  for (const double until = now() + kBudget; samples.size() < kFewest || now() < until;) {
    const double start = now();
    batch();
    samples.push_back((now() - start) / count);
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

Seconds time_kernel(Workload work) {
  constexpr int kBatch = 10;
  constexpr double kSlack = 10;  // sums are long at these sizes, and tensor cores do not round them to nearest
  const std::unique_ptr<Device> device = open_hip();
  if (!device->load(work)) check_call(hipErrorNotSupported, work.launches[0].kernel);
  device->run();
  {
    Threads threads;
    work.native(threads, work.buffers, work.launches[0].n);
  }
  if (!agree(work.output, work.buffers[0], device->output(), kSlack)) return std::nullopt;
  work.launches = std::vector<Launch>(kBatch, work.launches[0]);
  device->load(work);
  return median_seconds(kBatch, [&] { device->run(); });
}

enum class Memory : uint8_t { device, pinned, pageable };

std::shared_ptr<void> allocate(Memory memory, size_t size) {
  if (memory == Memory::pageable) return {std::malloc(size), std::free};
  void* block = nullptr;
  if (memory == Memory::pinned) {
    CHECK(hipHostMalloc(&block, size, hipHostMallocDefault));
    return {block, [](void* pinned) { CHECK(hipHostFree(pinned)); }};
  }
  CHECK(hipMalloc(&block, size));
  return {block, [](void* on_device) { CHECK(hipFree(on_device)); }};
}

void copy(void* to, const void* from, size_t size, int times = 1) {
  for (int time = 0; time < times; ++time) CHECK(hipMemcpy(to, from, size, hipMemcpyDefault));
  CHECK(hipDeviceSynchronize());
}

Seconds time_copy(Memory from, Memory to, size_t size) {
  const int batch = from == to ? 10 : 2;
  const std::shared_ptr<void> source = allocate(from, size), target = allocate(to, size);
  std::vector<uint32_t, AlignedAllocator<uint32_t>> words(size / sizeof(uint32_t));
  std::iota(words.begin(), words.end(), 1);
  copy(source.get(), words.data(), size);
  std::fill(words.begin(), words.end(), 0);
  copy(target.get(), words.data(), size);
  const double seconds = median_seconds(batch, [&] { copy(target.get(), source.get(), size, batch); });
  copy(words.data(), target.get(), size);
  for (size_t index = 0; index < words.size(); ++index)
    if (words[index] != index + 1) return std::nullopt;
  return seconds;
}

__global__ void empty() {}

Seconds time_launches(int batch) {
  return median_seconds(batch, [=] {
    for (int launch = 0; launch < batch; ++launch)
      CHECK(hipLaunchKernel(reinterpret_cast<const void*>(empty), dim3(1), dim3(1), nullptr, 0, nullptr));
    CHECK(hipDeviceSynchronize());
  });
}

Workload no_data() { return {}; }

struct Row {
  const char* group;
  const char* name;
  std::function<Seconds(Workload)> time;
  Workload (*make)() = no_data;
};

std::vector<Row> all_rows(bool is_small) {
  std::vector<Row> rows;
  for (const Problem& problem : problems()) {
    if (!problem.make_large) continue;
    const bool is_matrix = std::string_view(problem.name).starts_with("matrix");
    rows.push_back(
        {is_matrix ? "matrix" : "kernel", problem.name, time_kernel, is_small ? problem.make : problem.make_large});
  }
  const auto add_copy = [&](const char* name, Memory from, Memory to) {
    rows.push_back({"copy", name, [=](const Workload&) { return time_copy(from, to, (is_small ? 4 : 256) << 20); }});
  };
  add_copy("pinned_to_device", Memory::pinned, Memory::device);
  add_copy("device_to_pinned", Memory::device, Memory::pinned);
  add_copy("pageable_to_device", Memory::pageable, Memory::device);
  add_copy("device_to_pageable", Memory::device, Memory::pageable);
  add_copy("device_to_device", Memory::device, Memory::device);
  rows.push_back({"launch", "back_to_back", [](const Workload&) { return time_launches(1000); }});
  rows.push_back({"launch", "launch_and_wait", [](const Workload&) { return time_launches(1); }});
  return rows;
}

// False if any result was wrong.
bool report(const std::vector<Row>& rows) {
  alarm(kSecondsForRow);
  std::printf("%s\n", open_hip()->name().c_str());
  std::fflush(stdout);

  // Each row's data is made on a thread of its own, so it is the same whichever rows run. All is ready before any
  // timing.
  std::vector<std::future<Workload>> workloads;
  for (const Row& row : rows) workloads.push_back(std::async(std::launch::async, row.make));
  for (const std::future<Workload>& workload : workloads) workload.wait();

  bool all_right = true;
  for (size_t index = 0; index < rows.size(); ++index) {
    alarm(kSecondsForRow);
    if (const Seconds seconds = rows[index].time(workloads[index].get())) {
      std::printf("%.6g\n", *seconds);
    } else {
      std::puts("wrong");
      all_right = false;
    }
    std::fflush(stdout);
  }
  return all_right;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  std::vector<std::string_view> words(argv + 1, argv + argc);
  const std::vector<bench::Row> rows = bench::all_rows(std::erase(words, "--small") != 0);
  if (std::erase(words, "--list") != 0) {
    for (const bench::Row& row : rows) std::printf("%s %s\n", row.name, row.group);
    return 0;
  }
  std::vector<bench::Row> chosen;
  for (const std::string_view word : words)
    for (const bench::Row& row : rows)
      if (row.name == word) chosen.push_back(row);
  if (!chosen.empty() && chosen.size() == words.size()) return bench::report(chosen) ? 0 : 1;
  std::fprintf(stderr, "usage: %s --list | [--small] ROW...\n", argv[0]);
  return 2;
}
