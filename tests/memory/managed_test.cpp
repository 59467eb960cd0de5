// What managed objects share, and what they do not.
#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <fstream>
#include <string>

#include "memory/bytes.h"
#include "support/process.h"

namespace {

constexpr size_t kPage = 4096;

uint8_t* managed(size_t size) {
  uint8_t* object = nullptr;
  OK(hipMallocManaged(&object, size));
  return object;
}

std::vector<int32_t> attributes_of(const void* object, size_t size) {
  std::vector<int32_t> values;
  for (const hipMemRangeAttribute attribute :
       {hipMemRangeAttributeReadMostly, hipMemRangeAttributePreferredLocation, hipMemRangeAttributeAccessedBy,
        hipMemRangeAttributeLastPrefetchLocation, hipMemRangeAttributeCoherencyMode}) {
    OK(hipMemRangeGetAttribute(&values.emplace_back(), sizeof(int32_t), attribute, object, size));
  }
  return values;
}

bool is_resident(void* page) {
  unsigned char state = 0;
  return mincore(page, kPage, &state) == 0 && state & 1;
}

// The VmFlags line of the mapping that holds the address.
std::string flags_of_mapping(const void* start) {
  std::ifstream maps("/proc/self/smaps");
  bool found = false;
  for (std::string line; std::getline(maps, line);) {
    char* end = nullptr;
    const uintptr_t first = std::strtoull(line.c_str(), &end, 16), wanted = reinterpret_cast<uintptr_t>(start);
    if (*end == '-') found = first <= wanted && wanted < std::strtoull(end + 1, nullptr, 16);
    if (found && line.starts_with("VmFlags:")) return line;
  }
  return {};
}

}  // namespace

TEST_CASE("small managed objects take few mappings, however they are freed, and give their memory back") {
  const size_t size = GENERATE(64, 5 * kPage);
  OK(hipFree(managed(size)));
  const int before = memory_mappings();
  std::vector<uint8_t*> objects(2000);
  for (uint8_t*& object : objects) *(object = managed(size)) = 1;
  for (size_t index = 0; index < objects.size(); index += 2) OK(hipFree(objects[index]));
  CHECK(memory_mappings() - before < 50);
  CHECK(std::ranges::count_if(objects, is_resident) == 1000);
  for (size_t index = 1; index < objects.size(); index += 2) {
    REQUIRE(*objects[index] == 1);
    OK(hipFree(objects[index]));
  }
  CHECK(std::ranges::count_if(objects, [](void* page) { return msync(page, kPage, MS_ASYNC) == 0; }) == 0);
}

TEST_CASE("a managed object's hints and contents show neither on its neighbours nor on its successor") {
  const size_t size = GENERATE(64, 3 * kPage);
  const std::vector<int32_t> defaults = {0, hipInvalidDeviceId, hipInvalidDeviceId, hipInvalidDeviceId,
                                         hipMemRangeCoherencyModeFineGrain};
  uint8_t *before = managed(size), *object = managed(size), *after = managed(size);
  for (uint8_t* each : {before, object, after}) std::fill_n(each, size, 7);
  for (const hipMemoryAdvise advice : {hipMemAdviseSetReadMostly, hipMemAdviseSetPreferredLocation,
                                       hipMemAdviseSetAccessedBy, hipMemAdviseSetCoarseGrain}) {
    OK(hipMemAdvise(object, size, advice, 1));
  }
  size_t bytes = size;
  OK(hipMemDiscardBatchAsync(reinterpret_cast<void**>(&object), &bytes, 1, 0, hipStreamLegacy));
  OK(hipMemPrefetchAsync(object, size, 1));
  OK(hipMemset(object, 9, size));
  CHECK(attributes_of(object, size) == std::vector<int32_t>{1, 1, 1, 1, hipMemRangeCoherencyModeCoarseGrain});
  OK(hipFree(object));

  uint8_t* const successor = managed(size);
  CHECK(successor == object);
  SAME(download(successor, size), Bytes(size, 0));
  OK(hipMemset(successor, 7, size));
  for (uint8_t* each : {before, successor, after}) {
    CHECK(attributes_of(each, size) == defaults);
    SAME(download(each, size), Bytes(size, 7));
    OK(hipFree(each));
  }
}

TEST_CASE("managed memory of 2 MiB and more is aligned for huge pages, and asks for them") {
  const size_t size = GENERATE(2 * kMiB, 5 * kMiB + 1);
  uint8_t* const object = managed(size);
  CHECK(reinterpret_cast<uintptr_t>(object) % (2 * kMiB) == 0);
  if (std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled")) {
    CHECK(flags_of_mapping(object).find(" hg") != std::string::npos);
  }
  OK(hipMemset(object + size - 1, 3, 1));
  CHECK(object[size - 1] == 3);
  OK(hipFree(object));
  CHECK(msync(object, kPage, MS_ASYNC) != 0);
}
