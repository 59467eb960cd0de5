// Random allocations, frees, copies, fills and events, from several threads on shared streams, against a host model.
//
// A block belongs to one thread and, at any time, to one stream; it changes stream through an event. Every block is
// read back just before it is freed, by a copy that nobody waits for. So a block that is handed out too early, or
// that overlaps another, changes bytes that some later comparison sees.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <catch2/generators/catch_generators.hpp>
#include <cstring>
#include <map>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>

#include "memory/bytes.h"

namespace {

// Catch2's assertions belong to the main thread.
void expect(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}
#define MUST(...) expect((__VA_ARGS__) == hipSuccess, #__VA_ARGS__)

// The ranges that the program holds, across all threads.
class LiveRanges {
 public:
  void add(const uint8_t* start, size_t size) {
    const std::scoped_lock lock(mutex_);
    const auto next = starts_by_end_.upper_bound(start);
    expect(next == starts_by_end_.end() || next->second >= start + size, "two live blocks overlap");
    starts_by_end_[start + size] = start;
  }
  void remove(const uint8_t* start, size_t size) {
    const std::scoped_lock lock(mutex_);
    starts_by_end_.erase(start + size);
  }

 private:
  std::mutex mutex_;
  std::map<const uint8_t*, const uint8_t*> starts_by_end_;
};

class Worker {
 public:
  Worker(uint64_t seed, const std::vector<hipStream_t>& streams, LiveRanges& live)
      : random_(seed), streams_(streams), live_(live) {
    MUST(hipEventCreateWithFlags(&event_, hipEventDisableTiming));
  }

  void run(int steps) {
    for (int step = 0; step < steps; ++step) {
      const size_t choice = below(100);
      if (blocks_.size() < 2 || (choice < 25 && blocks_.size() < 12)) {
        allocate();
      } else if (choice < 50) {
        free(below(blocks_.size()));
      } else if (choice < 75) {
        copy();
      } else if (choice < 85) {
        overwrite(any_block());
      } else if (choice < 92) {
        move(any_block(), any_stream());
      } else {
        disturb();
      }
    }
    while (!blocks_.empty()) free(0);
    compare();
    MUST(hipEventDestroy(event_));
  }

 private:
  enum class Kind { device, pinned, managed, pooled };
  struct Block {
    uint8_t* data;
    Kind kind;
    hipStream_t stream;
    Bytes model;
  };
  struct Reading {
    uint8_t* seen;
    hipStream_t stream;
    Bytes expected;
  };

  size_t below(size_t limit) { return random_() % limit; }
  hipStream_t any_stream() { return streams_[below(streams_.size())]; }
  Block& any_block() { return blocks_[below(blocks_.size())]; }

  // Few sizes of block, so that they are often reused.
  void allocate() {
    constexpr std::array<size_t, 6> kSizes = {256, 256, 5 * kKiB, 5 * kKiB, 80 * kKiB, 640 * kKiB};
    const size_t size = kSizes[below(kSizes.size())] - below(200);
    Block block = {nullptr, static_cast<Kind>(std::min<size_t>(below(12), 3)), any_stream(), Bytes(size, below(256))};
    MUST(block.kind == Kind::device    ? hipMalloc(&block.data, size)
         : block.kind == Kind::pinned  ? hipHostMalloc(&block.data, size)
         : block.kind == Kind::managed ? hipMallocManaged(&block.data, size)
                                       : hipMallocAsync(&block.data, size, block.stream));
    live_.add(block.data, size);
    MUST(hipMemsetAsync(block.data, block.model[0], size, block.stream));
    blocks_.push_back(std::move(block));
  }

  void free(size_t index) {
    Block block = std::move(blocks_[index]);
    blocks_.erase(blocks_.begin() + static_cast<ptrdiff_t>(index));
    const size_t size = block.model.size();
    Reading reading = {nullptr, block.stream, std::move(block.model)};
    MUST(hipHostMalloc(&reading.seen, size));
    MUST(hipMemcpyAsync(reading.seen, block.data, size, hipMemcpyDefault, block.stream));
    readings_.push_back(std::move(reading));
    if (below(4) == 0) move(block, any_stream());
    live_.remove(block.data, size);
    const bool in_order = block.kind == Kind::pooled ? below(10) != 0 : below(2) == 0;
    if (!in_order && block.kind == Kind::pooled) MUST(hipStreamSynchronize(block.stream));
    MUST(in_order ? hipFreeAsync(block.data, block.stream) : hipFree(block.data));
    if (readings_.size() == 24) compare();
  }

  void move(Block& block, hipStream_t to) {
    MUST(hipEventRecord(event_, block.stream));
    MUST(hipStreamWaitEvent(to, event_));
    block.stream = to;
  }

  void copy() {
    Block &to = any_block(), &from = any_block();
    if (&to == &from) return;
    if (to.stream != from.stream) move(from, to.stream);
    const size_t size = 1 + below(std::min(to.model.size(), from.model.size()));
    const size_t to_offset = below(to.model.size() - size + 1), from_offset = below(from.model.size() - size + 1);
    MUST(hipMemcpyAsync(to.data + to_offset, from.data + from_offset, size, hipMemcpyDefault, to.stream));
    std::memcpy(&to.model[to_offset], &from.model[from_offset], size);
  }

  void overwrite(Block& block) {
    const Bytes fresh = pattern(1 + below(block.model.size()), random_());
    const size_t offset = below(block.model.size() - fresh.size() + 1);
    MUST(hipMemcpyAsync(block.data + offset, fresh.data(), fresh.size(), hipMemcpyDefault, block.stream));
    std::memcpy(&block.model[offset], fresh.data(), fresh.size());
  }

  // Holds a stream back, so that others run ahead of it; or makes the pool release memory.
  void disturb() {
    hipMemPool_t pool = nullptr;
    MUST(hipDeviceGetDefaultMemPool(&pool, 0));
    const size_t choice = below(6);
    MUST(choice == 0   ? hipMemPoolTrimTo(pool, 0)
         : choice == 1 ? hipStreamSynchronize(any_stream())
                       : hipLaunchHostFunc(any_stream(), [](void*) { usleep(2000); }, nullptr));
  }

  void compare() {
    for (const Reading& reading : std::exchange(readings_, {})) {
      MUST(hipStreamSynchronize(reading.stream));
      expect(std::memcmp(reading.seen, reading.expected.data(), reading.expected.size()) == 0,
             "a block lost its bytes");
      MUST(hipHostFree(reading.seen));
    }
  }

  std::mt19937_64 random_;
  const std::vector<hipStream_t>& streams_;
  LiveRanges& live_;
  hipEvent_t event_ = nullptr;
  std::vector<Block> blocks_;
  std::vector<Reading> readings_;
};

}  // namespace

TEST_CASE("random work matches a host model, and all memory comes back", "[ordering]") {
  const uint64_t seed = GENERATE(1, 2, 3);
  CAPTURE(seed);
  const size_t before = warm_up();
  uint64_t threshold = seed == 1 ? 0 : seed * kMiB;
  OK(hipMemPoolSetAttribute(default_pool(), hipMemPoolAttrReleaseThreshold, &threshold));
  const OwnedStream first(hipStreamNonBlocking), second(hipStreamNonBlocking), blocking;
  const std::vector<hipStream_t> streams = {first, second, blocking, nullptr};

  LiveRanges live;
  std::array<std::string, 3> failures;
  {
    std::vector<std::jthread> threads;
    for (std::string& failure : failures) {
      threads.emplace_back([&, own_seed = seed * failures.size() + threads.size()] {
        try {
          Worker(own_seed, streams, live).run(600);
        } catch (const std::runtime_error& error) {
          failure = error.what();
        }
      });
    }
  }
  for (const std::string& failure : failures) REQUIRE(failure == "");
  OK(hipDeviceSynchronize());
  OK(hipMemPoolTrimTo(default_pool(), 0));
  REQUIRE(pool_bytes(default_pool(), hipMemPoolAttrUsedMemCurrent) == 0);
  REQUIRE(pool_bytes(default_pool(), hipMemPoolAttrReservedMemCurrent) == 0);
  // On gfx11, each queue that the streams came to use keeps a page.
  hipDeviceProp_t device = {};
  OK(hipGetDeviceProperties(&device, 0));
  const size_t kept_by_queue = std::string_view(device.gcnArchName).starts_with("gfx11") ? 4 * kKiB : 0;
  REQUIRE(before - free_bytes() <= streams.size() * kept_by_queue);
}
