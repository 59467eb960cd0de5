// The copy engine.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <random>

#include "softgpu/driver/client.h"

namespace coxa::tests {
namespace {

char* random_bytes(const Machine& machine, size_t size, std::mt19937& random) {
  int* words = machine.shared(size);
  std::generate_n(words, size / sizeof(int), [value = random()]() mutable { return value = value * 1664525 + 1; });
  return reinterpret_cast<char*>(words);
}

void check_rectangles(const char* gpu) {
  constexpr size_t kSize = 64 * 1024;
  const Machine machine(gpu);
  std::mt19937 random(2);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  char* source = random_bytes(machine, kSize, random);
  char* target = reinterpret_cast<char*>(machine.shared(kSize));
  std::vector<char> expected(kSize);
  for (int round = 0; round < 40; ++round) {
    const hsa_pitched_ptr_t from = {source, 128, 128 * 32};
    const hsa_pitched_ptr_t to = {target, 100, 100 * 40};
    const hsa_dim3_t from_at = {below(32), below(8), below(4)};
    const hsa_dim3_t to_at = {below(32), below(8), below(4)};
    const hsa_dim3_t box = {1 + below(64), 1 + below(20), 1 + below(8)};
    const Signal done;
    must(hsa_amd_memory_async_copy_rect(&to, &to_at, &from, &from_at, &box, machine.gpu().handle, hsaHostToDevice, 0,
                                        nullptr, done));
    for (uint32_t z = 0; z < box.z; ++z) {
      for (uint32_t y = 0; y < box.y; ++y) {
        std::memcpy(&expected[to_at.x + (to_at.y + y) * to.pitch + (to_at.z + z) * to.slice],
                    &source[from_at.x + (from_at.y + y) * from.pitch + (from_at.z + z) * from.slice], box.x);
      }
    }
    REQUIRE(done.wait());
    REQUIRE(std::memcmp(target, expected.data(), kSize) == 0);
  }
}

}  // namespace

TEST_CASE("copies of any size and alignment arrive, between any two agents") {
  constexpr size_t kSize = 9 * kMegabyte;
  const Machine machine("gfx90a,gfx942,gfx1100,gfx1201");
  std::mt19937 random(1);
  const char* source = random_bytes(machine, kSize, random);
  char* result = reinterpret_cast<char*>(machine.shared(kSize));
  std::vector<char*> buffers;
  for (const Agent& gpu : machine.gpus) {
    buffers.push_back(reinterpret_cast<char*>(gpu.allocate(kSize)));
    const hsa_agent_t all[] = {machine.gpus[0].handle, machine.gpus[1].handle, machine.gpus[2].handle,
                               machine.gpus[3].handle};
    must(hsa_amd_agents_allow_access(4, all, nullptr, buffers.back()));
  }
  for (const size_t size : {size_t{1}, size_t{4099}, kSize - 64}) {
    const char* from = source + random() % 64;
    const char* previous = from;
    const Agent* owner = &machine.host;
    for (size_t index = 0; index < buffers.size(); ++index) {
      char* next = buffers[index] + random() % 64;
      machine.copy(next, machine.gpus[index], previous, *owner, size);
      previous = next;
      owner = &machine.gpus[index];
    }
    machine.copy(result, machine.host, previous, *owner, size);
    CHECK(std::memcmp(result, from, size) == 0);
    CHECK(result[size] == 0);
  }
}

TEST_CASE("a rectangular copy moves its box and nothing else") { check_rectangles("gfx942"); }
TEST_CASE("gfx12's command for a rectangular copy does the same") { check_rectangles("gfx1201"); }

TEST_CASE("a copy waits for its dependencies, and is timed") {
  const Machine machine;
  must(hsa_amd_profiling_async_copy_enable(true));
  const Signal gate(int64_t{1} << 32);
  const Signal done;
  must(hsa_amd_memory_async_copy(machine.gpu().allocate(kPage), machine.gpu().handle, machine.shared(),
                                 machine.host.handle, kPage, 1, &gate.handle, done));
  give_gpu_time();
  CHECK(done.value() == 1);
  uint64_t opened = 0;
  must(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &opened));
  gate.set(0);
  REQUIRE(done.wait());
  hsa_amd_profiling_async_copy_time_t time{};
  must(hsa_amd_profiling_get_async_copy_time(done, &time));
  CHECK(time.start + 100 >= opened);
  CHECK(time.end >= time.start);
}

TEST_CASE("the copy ring wraps") {
  constexpr int kCopies = 20'000;
  const Machine machine;
  int* from = machine.shared(kCopies * sizeof(int));
  int* to = machine.gpu().allocate(kCopies * sizeof(int));
  const Signal done(kCopies);
  for (int index = 0; index < kCopies; ++index) {
    from[index] = index;
    must(hsa_amd_memory_async_copy(to + index, machine.gpu().handle, from + index, machine.host.handle, sizeof(int), 0,
                                   nullptr, done));
  }
  REQUIRE(done.wait());
  CHECK(std::equal(from, from + kCopies, to));
}

}  // namespace coxa::tests
