// How allocation and pointer queries scale with the number of live blocks, and how fast large transfers run beside the
// host's own memcpy and memset. The exit status is 1 if a ratio misses its target.
#include <algorithm>
#include <chrono>
#include <cstring>
#include <random>
#include <vector>

#include "check.h"

namespace {

constexpr size_t kFewBlocks = 1000, kManyBlocks = 1'000'000, kBlockBytes = 256;
constexpr size_t kTransferBytes = size_t{256} << 20;
constexpr double kMaxSlowdown = 3, kMinShareOfHost = 0.5;

// The shortest of several runs, in seconds: other load only ever adds time.
template <class Work>
double seconds(Work work, int runs = 7) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int run = 0; run < runs; ++run) {
    const Clock::time_point start = Clock::now();
    work();
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  return best.count();
}

struct Cost {
  const char* name;
  double nanoseconds;
};

std::vector<Cost> measure_calls(const std::vector<char*>& live) {
  constexpr size_t kCalls = 100'000;
  const auto each = [](auto call) {
    return seconds([&] {
             for (size_t index = 0; index < kCalls; ++index) call(index);
           }) *
           1e9 / kCalls;
  };
  // The queries go, in random order, to `blocks` blocks that are scattered over all the live ones.
  const auto query = [&](size_t blocks, auto ask) {
    std::mt19937_64 random(1);
    std::vector<char*> asked(kCalls);
    for (char*& pointer : asked) pointer = live[random() % blocks * (live.size() / blocks)] + random() % kBlockBytes;
    return each([&](size_t index) { ask(asked[index]); });
  };
  hipPointerAttribute_t attributes = {};
  void* block = nullptr;
  const auto ask_attributes = [&](char* pointer) { CHECK(hipPointerGetAttributes(&attributes, pointer)); };
  const auto ask_range = [&](char* pointer) { CHECK(hipMemGetAddressRange(&block, nullptr, pointer)); };
  return {{"attributes, of 1,000 blocks", query(kFewBlocks, ask_attributes)},
          {"attributes, of all blocks", query(live.size(), ask_attributes)},
          {"address range, of 1,000 blocks", query(kFewBlocks, ask_range)},
          {"address range, of all blocks", query(live.size(), ask_range)},
          {"hipMalloc + hipFree", each([&](size_t) {
             CHECK(hipMalloc(&block, kBlockBytes));
             CHECK(hipFree(block));
           })},
          {"hipMallocAsync + hipFreeAsync", each([&](size_t) {
             CHECK(hipMallocAsync(&block, kBlockBytes, nullptr));
             CHECK(hipFreeAsync(block, nullptr));
           })}};
}

bool report_scaling() {
  std::vector<char*> live;
  const auto costs_with = [&](size_t blocks) {
    while (live.size() < blocks) CHECK(hipMalloc(&live.emplace_back(), kBlockBytes));
    return measure_calls(live);
  };
  const std::vector<Cost> few = costs_with(kFewBlocks), many = costs_with(kManyBlocks);
  for (char* block : live) CHECK(hipFree(block));

  bool met = true;
  std::printf("%-34s %12s %12s %7s\n", "ns a call, by live blocks", "1,000", "1,000,000", "ratio");
  for (size_t row = 0; row < few.size(); ++row) {
    const double ratio = many[row].nanoseconds / few[row].nanoseconds;
    met &= ratio <= kMaxSlowdown;
    std::printf("%-34s %12.0f %12.0f %7.2f%s\n", few[row].name, few[row].nanoseconds, many[row].nanoseconds, ratio,
                ratio <= kMaxSlowdown ? "" : "  missed");
  }
  return met;
}

bool report_bandwidth() {
  std::vector<char> pageable(kTransferBytes, 1), other(kTransferBytes, 2);
  char *pinned = nullptr, *device = nullptr, *second = nullptr;
  CHECK(hipHostMalloc(&pinned, kTransferBytes));
  CHECK(hipMalloc(&device, kTransferBytes));
  CHECK(hipMalloc(&second, kTransferBytes));

  bool met = true;
  std::printf("\n%-34s %12s %12s %7s\n", "GB/s, 256 MiB", "host", "device", "ratio");
  const auto row = [&](const char* name, auto on_host, auto on_device) {
    constexpr int kRuns = 4;
    const double host = kTransferBytes / seconds(on_host, kRuns) / 1e9;
    const double ours = kTransferBytes / seconds([&] { on_device(), CHECK(hipDeviceSynchronize()); }, kRuns) / 1e9;
    met &= ours / host >= kMinShareOfHost;
    std::printf("%-34s %12.1f %12.1f %7.2f%s\n", name, host, ours, ours / host,
                ours / host >= kMinShareOfHost ? "" : "  missed");
  };
  // Through volatile pointers, so that the compiler keeps every run.
  void* (*volatile host_copy)(void*, const void*, size_t) = std::memcpy;
  void* (*volatile host_fill)(void*, int, size_t) = std::memset;
  const auto copy = [&](const char* name, void* to, const void* from) {
    row(
        name, [&] { host_copy(other.data(), pageable.data(), kTransferBytes); },
        [&] { CHECK(hipMemcpy(to, from, kTransferBytes, hipMemcpyDefault)); });
  };
  row(
      "fill", [&] { host_fill(other.data(), 3, kTransferBytes); },
      [&] { CHECK(hipMemset(device, 3, kTransferBytes)); });
  copy("device to device", second, device);
  copy("device to pinned", pinned, device);
  copy("pinned to device", device, pinned);
  copy("device to pageable", other.data(), device);
  copy("pageable to device", device, pageable.data());
  return met;
}

}  // namespace

int main() {
  const bool scales = report_scaling();
  return report_bandwidth() && scales ? 0 : 1;
}
