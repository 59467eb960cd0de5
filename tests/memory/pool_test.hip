// Allocating in stream order: when a freed block may serve again, and when memory goes back.
#include "memory/bytes.h"
#include "support/gate.h"

namespace {

void* allocate(size_t size, hipStream_t stream, hipMemPool_t pool = default_pool()) {
  void* block = nullptr;
  OK(hipMallocFromPoolAsync(&block, size, pool, stream));
  return block;
}

void set_policies(int events, int opportunistic, int dependencies) {
  uint64_t keep_all = UINT64_MAX;
  OK(hipMemPoolSetAttribute(default_pool(), hipMemPoolAttrReleaseThreshold, &keep_all));
  OK(hipMemPoolSetAttribute(default_pool(), hipMemPoolReuseFollowEventDependencies, &events));
  OK(hipMemPoolSetAttribute(default_pool(), hipMemPoolReuseAllowOpportunistic, &opportunistic));
  OK(hipMemPoolSetAttribute(default_pool(), hipMemPoolReuseAllowInternalDependencies, &dependencies));
}

hipMemPool_t create_pool(hipMemPoolProps properties) {
  hipMemPool_t pool = nullptr;
  OK(hipMemPoolCreate(&pool, &properties));
  return pool;
}

}  // namespace

TEST_CASE("an unfinished free serves its own stream, and another only after an event") {
  for (const int follows_events : {0, 1}) {
    set_policies(follows_events, 1, 1);
    const OwnedStream first, second;
    const OwnedEvent freed;
    const Gate gate;
    gate.hold(first);
    void* block = allocate(5000, first);
    OK(hipFreeAsync(block, first));
    REQUIRE(allocate(5000, first) == block);
    OK(hipFreeAsync(block, first));
    REQUIRE(allocate(5000, second) != block);
    OK(hipEventRecord(freed, first));
    OK(hipStreamWaitEvent(second, freed));
    REQUIRE((allocate(5000, second) == block) == follows_events);
    gate.open();
    OK(hipDeviceSynchronize());
    OK(hipMemPoolTrimTo(default_pool(), 0));
  }
}

TEST_CASE("a finished free serves another stream unasked, if the pool is opportunistic") {
  const OwnedStream first, second;
  for (const int opportunistic : {0, 1}) {
    set_policies(0, opportunistic, 0);
    const size_t size = 1000 << opportunistic;
    void* block = allocate(size, first);
    OK(hipMemsetAsync(block, 0, size, first));
    OK(hipFreeAsync(block, first));
    while (hipStreamQuery(first) == hipErrorNotReady) {
    }
    REQUIRE((allocate(size, second) == block) == opportunistic);
  }
}

TEST_CASE("when memory is short, a stream waits for another's free") {
  const size_t size = warm_up() / 3 * 2;
  const OwnedStream first, second;
  const Gate gate;
  gate.hold(first);
  void* block = allocate(size, first);
  OK(hipMemsetAsync(block, 1, 64, first));
  OK(hipFreeAsync(block, first));
  REQUIRE(allocate(size, second) == block);
  OK(hipMemsetAsync(block, 2, 64, second));
  REQUIRE(hipStreamQuery(second) == hipErrorNotReady);
  gate.open();
  SAME(download(block, 64), Bytes(64, 2));
}

TEST_CASE("a pool counts its memory, and keeps only its threshold after a wait") {
  const size_t before = warm_up();
  hipMemPool_t pool = create_pool(
      {.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}, .maxSize = 20 * kMiB});
  uint64_t threshold = 4 * kMiB, zero = 0;
  OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &threshold));
  OK(hipDeviceSetMemPool(0, pool));
  std::vector<void*> blocks(4);
  for (void*& block : blocks) OK(hipMallocAsync(&block, 4 * kMiB, nullptr));
  void* refused = nullptr;
  REQUIRE(hipMallocAsync(&refused, 5 * kMiB, nullptr) == hipErrorOutOfMemory);
  for (void* block : blocks) OK(hipFreeAsync(block, nullptr));
  REQUIRE(hipFreeAsync(blocks[0], nullptr) == hipErrorInvalidValue);
  REQUIRE(pool_bytes(pool, hipMemPoolAttrUsedMemCurrent) == 0);
  REQUIRE(pool_bytes(pool, hipMemPoolAttrUsedMemHigh) == 16 * kMiB);
  REQUIRE(pool_bytes(pool, hipMemPoolAttrReservedMemCurrent) == 16 * kMiB);
  OK(hipStreamSynchronize(nullptr));
  REQUIRE(pool_bytes(pool, hipMemPoolAttrReservedMemCurrent) == threshold);
  REQUIRE(free_bytes() == before - threshold);
  OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReservedMemHigh, &zero));
  REQUIRE(pool_bytes(pool, hipMemPoolAttrReservedMemHigh) == threshold);

  // An allocation outlives its pool.
  void* survivor = allocate(1000, nullptr, pool);
  OK(hipMemPoolDestroy(pool));
  REQUIRE(hipMemPoolTrimTo(pool, 0) == hipErrorInvalidValue);
  OK(hipDeviceGetMemPool(&pool, 0));
  REQUIRE(pool == default_pool());
  upload(survivor, pattern(1000));
  SAME(download(survivor, 1000), pattern(1000));
  OK(hipFree(survivor));
  REQUIRE(free_bytes() == before);
}

TEST_CASE("hipMalloc's memory can be freed in stream order") {
  const OwnedStream stream;
  void *block = nullptr, *next = nullptr;
  OK(hipMalloc(&block, 4 * kMiB));
  const Gate gate;
  gate.hold(stream);
  const size_t with_block = free_bytes();
  OK(hipFreeAsync(block, stream));
  OK(hipMalloc(&next, 4 * kMiB));
  REQUIRE(next != block);
  gate.open();
  OK(hipFree(next));
  OK(hipStreamSynchronize(stream));
  REQUIRE(free_bytes() == with_block + 4 * kMiB);
}

TEST_CASE("pools give pinned and managed memory too") {
  for (const hipMemAllocationType type : {hipMemAllocationTypePinned, hipMemAllocationTypeManaged}) {
    hipMemLocation host = {hipMemLocationTypeHost, 0};
    hipMemPool_t pool = create_pool({.allocType = type, .location = host}), current = nullptr;
    OK(hipMemSetMemPool(&host, type, pool));
    OK(hipMemGetMemPool(&current, &host, type));
    REQUIRE(current == pool);
    REQUIRE(hipDeviceSetMemPool(0, pool) == hipErrorInvalidValue);
    auto* block = static_cast<char*>(allocate(100, nullptr, pool));
    OK(hipMemset(block, 3, 100));
    REQUIRE(block[99] == 3);
    REQUIRE(type_of(block) == (type == hipMemAllocationTypePinned ? hipMemoryTypeHost : hipMemoryTypeManaged));
  }
}

// ROCm/rocm-systems#10943
TEST_CASE("a pattern survives a pool that keeps nothing, when one stream allocates and another frees", "[ordering]") {
  constexpr size_t kSize = 3000;
  const OwnedStream producer(hipStreamNonBlocking), consumer(hipStreamNonBlocking);
  const OwnedEvent filled, freed;
  const HostArray<uint8_t> seen(kSize);
  for (int round = 0; round < 600; ++round) {
    const Bytes sent = pattern(kSize, round);
    void* block = allocate(kSize, producer);
    if (round % 2) OK(hipStreamSynchronize(consumer));
    OK(hipMemcpyAsync(block, sent.data(), kSize, hipMemcpyHostToDevice, producer));
    OK(hipEventRecord(filled, producer));
    if (round % 3) OK(hipStreamSynchronize(producer));
    OK(hipStreamWaitEvent(consumer, filled));
    OK(hipMemcpyAsync(seen.data(), block, kSize, hipMemcpyDeviceToHost, consumer));
    OK(hipFreeAsync(block, consumer));
    OK(hipEventRecord(freed, consumer));
    OK(hipStreamWaitEvent(producer, freed));
    OK(hipEventSynchronize(freed));
    REQUIRE(__builtin_memcmp(seen.data(), sent.data(), kSize) == 0);
  }
}

// ROCm/rocm-systems#11642, ROCm/hip#3223
TEST_CASE("asking a pool for more than is left is out of memory, and costs nothing") {
  void* held = allocate(warm_up() / 3 * 2, nullptr);
  const size_t left = free_bytes();
  void* refused = held;
  REQUIRE(hipMallocAsync(&refused, left + 4 * kMiB, nullptr) == hipErrorOutOfMemory);
  REQUIRE(refused == nullptr);
  REQUIRE(free_bytes() == left);
  OK(hipFreeAsync(held, nullptr));
  OK(hipDeviceSynchronize());
}

// ROCm/hip#3775
TEST_CASE("whatever fits with hipMalloc fits with hipMallocAsync, even in a pool that keeps all") {
  const size_t part = warm_up() / 100;
  set_policies(1, 1, 1);
  for (const bool pooled : {false, true, false}) {
    for (const size_t parts : {30, 55, 5, 80, 41, 98, 60, 97}) {
      void* block = nullptr;
      OK(pooled ? hipMallocAsync(&block, parts * part, nullptr) : hipMalloc(&block, parts * part));
      OK(hipMemsetAsync(block, 0, 16));
      OK(pooled ? hipFreeAsync(block, nullptr) : hipFree(block));
      OK(hipDeviceSynchronize());
    }
  }
}
