// Virtual memory on the host, and the host's access to mappings.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <catch2/generators/catch_generators.hpp>

#include "memory/mappings.h"
#include "support/machine.h"
#include "support/process.h"

namespace {

constexpr hipMemLocation kHost = {hipMemLocationTypeHost, 0};

hipError_t give_host(char* start, size_t size, hipMemAccessFlags flags = hipMemAccessFlagsProtReadWrite) {
  const hipMemAccessDesc access = {kHost, flags};
  return hipMemSetAccess(start, size, &access, 1);
}

// What the host's own loads and stores may do there. The kernel tries, and reports a fault as an error.
hipMemAccessFlags probe(char* byte) {
  int ends[2] = {};
  REQUIRE(pipe(ends) == 0);
  const bool reads = write(ends[1], byte, 1) == 1, writes = reads && read(ends[0], byte, 1) == 1;
  for (const int end : ends) close(end);
  return writes ? hipMemAccessFlagsProtReadWrite : reads ? hipMemAccessFlagsProtRead : hipMemAccessFlagsProtNone;
}

bool is_reserved(char* start, size_t size) { return msync(start, size, MS_ASYNC) == 0; }

}  // namespace

TEST_CASE("the host and every device share physical memory on the host", "[ordering]") {
  const hipMemLocation location =
      GENERATE(hipMemLocation{hipMemLocationTypeHost, 0}, hipMemLocation{hipMemLocationTypeHostNuma, 0},
               hipMemLocation{hipMemLocationTypeHostNumaCurrent, -7});
  const size_t size = kMiB, before = warm_up();
  const Handle handle = create(size, location);
  hipMemAllocationProp properties = {};
  OK(hipMemGetAllocationPropertiesFromHandle(&properties, handle));
  CHECK((properties.location.type == location.type && properties.location.id == location.id));
  CHECK(free_bytes() == before);
  char *const start = reserve(size), *const alias = reserve(size);
  map(start, size, handle);
  OK(hipMemMap(alias, size, 0, handle, 0));
  OK(hipMemRelease(handle));
  CHECK(type_of(start) == hipMemoryTypeHost);

  // One mapping is for the device alone, and the other for the host alone.
  Bytes expected = pattern(size);
  expected[0] = 0;
  upload(start, expected);
  increment<<<1, 1>>>(start, 0);
  OK(hipDeviceSynchronize());
  expected[0] = 1;
  OK(give_host(alias, size));
  SAME(Bytes(alias, alias + size), expected);
  SAME(download(alias, size), expected);
  alias[0] = 5;
  CHECK(download(start, 1) == Bytes{5});

  int devices = 0;
  OK(hipGetDeviceCount(&devices));
  set_access(start, size, hipMemAccessFlagsProtReadWrite, devices - 1);
  OK(hipSetDevice(devices - 1));
  increment<<<1, 1>>>(start, 0);
  OK(hipDeviceSynchronize());
  OK(hipSetDevice(0));
  CHECK(alias[0] == 6);
  for (char* each : {start, alias}) {
    OK(hipMemUnmap(each, size));
    OK(hipMemAddressFree(each, size));
  }
}

TEST_CASE("the host has the access to a mapping that it was given, and unmapping leaves the range reserved") {
  needs_machine("large-bar");
  const hipMemLocationType type = GENERATE(hipMemLocationTypeDevice, hipMemLocationTypeHost);
  const size_t size = granule();
  char* const start = reserve(size);
  const int descriptors = open_descriptors();
  const Handle handle = create(size, {type, 0});
  for (const char round : {1, 2}) {
    OK(hipMemMap(start, size, 0, handle, 0));
    for (const auto flags : {hipMemAccessFlagsProtRead, hipMemAccessFlagsProtNone, hipMemAccessFlagsProtReadWrite}) {
      OK(give_host(start, size, flags));
      unsigned long long reported = 9;
      OK(hipMemGetAccess(&reported, &kHost, start + 1));
      CHECK(reported == flags);
      // The host's own pages may stay writable.
      const bool exact = type == hipMemLocationTypeDevice || flags != hipMemAccessFlagsProtRead;
      CHECK((exact ? probe(start) : probe(start) & flags) == flags);
    }
    if (round == 2) CHECK(start[size - 1] == 1);
    set_access(start, size);
    OK(hipMemset(start, round, size));
    CHECK(start[size - 1] == round);  // the fill has waited, since the host can see it
    OK(hipMemUnmap(start, size));
    CHECK((is_reserved(start, size) && probe(start) == hipMemAccessFlagsProtNone));
  }
  OK(hipMemRelease(handle));
  CHECK(open_descriptors() == descriptors);
}

TEST_CASE("the host is refused a device's memory behind a small BAR, and nothing else then changes") {
  needs_machine("no-large-bar,no-apu");
  char* const start = reserve(granule());
  OK(hipMemMap(start, granule(), 0, create(granule()), 0));
  const hipMemAccessDesc both[] = {{{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite},
                                   {kHost, hipMemAccessFlagsProtRead}};
  CHECK(hipMemSetAccess(start, granule(), both, 2) == hipErrorNotSupported);
  unsigned long long access = 9;
  OK(hipMemGetAccess(&access, &both[0].location, start));
  CHECK(access == hipMemAccessFlagsProtNone);
}

TEST_CASE("one range may be partly on the host and partly on a device, but its mappings may not overlap") {
  const size_t half = 128 * kKiB;
  char* const start = reserve(2 * half);
  const Handle on_host = create(2 * half, kHost), on_device = create(2 * half);
  map(start + half, half, on_device);
  CHECK(hipMemMap(start, 2 * half, 0, on_host, 0) == hipErrorInvalidValue);
  map(start, half, on_host);
  CHECK(hipMemMap(start + half - granule(), granule(), 0, on_device, 0) == hipErrorInvalidValue);
  OK(give_host(start, half));
  const Bytes bytes = pattern(2 * half);
  upload(start, bytes);
  SAME(download(start, 2 * half), bytes);
  CHECK(std::equal(bytes.begin(), bytes.begin() + half, reinterpret_cast<uint8_t*>(start)));
  OK(hipMemUnmap(start, 2 * half));
  map(start, 2 * half, on_host);
}

TEST_CASE("a plain fill or copy waits if any of its mappings is the host's") {
  const size_t half = granule();
  char* const start = reserve(2 * half);
  map(start, half, create(half));
  map(start + half, half, create(half, kHost));
  OK(give_host(start + half, half));
  const DeviceArray<char> zeros(2 * half);
  const auto delay = [] { OK(hipLaunchHostFunc(nullptr, [](void*) { usleep(50'000); }, nullptr)); };

  delay();
  OK(hipMemset(start, 1, 2 * half));
  CHECK(start[half] == 1);
  delay();
  OK(hipMemset3D({start, half, half, 2}, 2, {1, 2, 1}));
  CHECK(start[half] == 2);
  delay();
  OK(hipMemcpy(start, zeros.data(), 2 * half, hipMemcpyDefault));
  CHECK(start[half] == 0);
  OK(hipMemUnmap(start, 2 * half));
}

TEST_CASE("a batch with a word that is not all there, or that the device may not write, does nothing") {
  const HostArray<uint32_t> first(1);
  const DeviceArray<uint32_t> half_a_word(1);
  char* const read_only = reserve(granule());
  map(read_only, granule(), create(granule()));
  set_access(read_only, granule(), hipMemAccessFlagsProtRead);

  hipStreamBatchMemOpParams batch[2] = {};
  batch[0].writeValue = {.operation = hipStreamMemOpWriteValue32, .address = first.data(), .value = 3};
  for (void* second : std::initializer_list<void*>{half_a_word.data(), read_only}) {
    batch[1].writeValue = {.operation = hipStreamMemOpWriteValue64, .address = second};
    CHECK(hipStreamBatchMemOp(nullptr, 2, batch, 0) == hipErrorInvalidValue);
    OK(hipDeviceSynchronize());
    CHECK(first[0] == 0);
  }
  OK(hipMemUnmap(read_only, granule()));
}

TEST_CASE("a kernel that writes to the host's memory through a read-only mapping faults") {
  char* const start = reserve(granule());
  map(start, granule(), create(granule(), kHost));
  OK(hipMemsetD32(start, 3, 1));
  set_access(start, granule(), hipMemAccessFlagsProtRead);
  CHECK(word_at(start) == 3);
  increment<<<1, 1>>>(start, 0);
  CHECK(hipDeviceSynchronize() == hipErrorIllegalAddress);
}

TEST_CASE("physical memory needs a location that exists, whole granules, and a handle type that Linux has") {
  const auto created = [](hipMemLocation location, size_t size = granule()) {
    const hipMemAllocationProp properties = shareable_memory(location);
    Handle handle = nullptr;
    return hipMemCreate(&handle, size, &properties, 0);
  };
  for (const int id : {-1, 100'000}) {
    CHECK(created({hipMemLocationTypeDevice, id}) == hipErrorInvalidDevice);
    CHECK(created({hipMemLocationTypeHostNuma, id}) == hipErrorInvalidValue);
  }
  CHECK(created({hipMemLocationTypeInvalid, 0}) == hipErrorInvalidValue);
  CHECK(created(kHost, granule() - 1) == hipErrorInvalidValue);
  CHECK(created(kHost, size_t{1} << 60) == hipErrorOutOfMemory);
  hipMemAllocationProp properties = shareable_memory();
  properties.requestedHandleTypes = hipMemHandleTypeWin32;
  Handle handle = nullptr;
  CHECK(hipMemCreate(&handle, granule(), &properties, 0) == hipErrorNotSupported);
  void* start = nullptr;
  for (const size_t size : {size_t{0}, granule() - 1})
    CHECK(hipMemAddressReserve(&start, size, 0, nullptr, 0) == hipErrorInvalidValue);
}
