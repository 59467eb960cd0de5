// Memory that is reached through a mapping: virtual memory, a peer's, and another process's.
#include <sys/socket.h>

#include <array>
#include <cstring>

#include <catch2/generators/catch_generators.hpp>
#include "memory/mappings.h"
#include "support/gate.h"
#include "support/machine.h"
#include "support/process.h"

namespace {

// One end of a link between two processes.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  ~Channel() { close(socket_); }

  template <class T>
  void send(T value, int descriptor = 0) const {
    Message message(&value, sizeof(value));
    *CMSG_FIRSTHDR(&message.header) = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message.header)), &descriptor, sizeof(int));
    if (descriptor == 0) message.header.msg_controllen = 0;
    REQUIRE(sendmsg(socket_, &message.header, MSG_NOSIGNAL) == sizeof(value));
  }

  template <class T>
  T receive(int* descriptor = nullptr) const {
    T value = {};
    Message message(&value, sizeof(value));
    REQUIRE(recvmsg(socket_, &message.header, 0) == sizeof(value));
    if (descriptor) std::memcpy(descriptor, CMSG_DATA(CMSG_FIRSTHDR(&message.header)), sizeof(int));
    return value;
  }

 private:
  struct Message {
    Message(void* data, size_t size) : part{data, size} {}

    iovec part;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control = {};
    msghdr header = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  };

  int socket_;
};

template <class Exporter, class Importer>
void run_pair(Exporter exporter, Importer importer) {
  std::array<int, 2> sockets = {};
  REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets.data()) == 0);
  std::fflush(nullptr);
  const pid_t child = fork();
  close(sockets[child == 0]);
  if (child == 0) {
    try {
      importer(Channel(sockets[0]));
    } catch (...) {
      std::exit(1);
    }
    std::exit(0);
  }
  exporter(Channel(sockets[1]));
  int status = -1;
  waitpid(child, &status, 0);
  REQUIRE(status == 0);
}

// Once through the IPC requests of AMD's own driver, and once through dma-bufs, which every kernel has. It forks, so
// call it before any HIP function.
template <class Exporter, class Importer>
void in_two_processes(Exporter exporter, Importer importer) {
  const bool legacy = GENERATE(true, false);
  CAPTURE(legacy);
  REQUIRE(in_child([&] {
            needs_machine(legacy ? "ipc" : "no-ipc");
            setenv("HSA_ENABLE_IPC_MODE_LEGACY", legacy ? "1" : "0", 1);
            run_pair(exporter, importer);
            return 0;
          }) == 0);
}

}  // namespace

// ROCm/rocm-systems#2516 and #2667, then ROCm/ROCR-Runtime#285
TEST_CASE("pieces of different sizes make one range, and are unmapped by one call", "[ordering]") {
  const size_t unit = granule();
  char* const start = reserve(7 * unit);
  for (const size_t units : {1, 2, 4}) {
    const Handle handle = create(units * unit);
    map(start + (units - 1) * unit, units * unit, handle);
    OK(hipMemRelease(handle));
  }
  Bytes expected = pattern(7 * unit);
  for (size_t each = 0; each < 7; ++each) expected[each * unit] = 0;
  upload(start, expected);
  increment<<<7, 1>>>(start, unit);
  for (size_t each = 0; each < 7; ++each) expected[each * unit] = 1;
  SAME(download(start, 7 * unit), expected);

  REQUIRE(hipMemUnmap(start, 2 * unit) == hipErrorInvalidValue);
  REQUIRE(hipMemAddressFree(start, 7 * unit) == hipErrorInvalidValue);
  OK(hipMemUnmap(start, 7 * unit));
  REQUIRE(hipMemUnmap(start, unit) == hipErrorInvalidValue);
  OK(hipMemAddressFree(start, 7 * unit));
}

// vllm-project/vllm#37533
TEST_CASE("memory comes back at release while its reservation stays, and the address maps anew") {
  const size_t before = warm_up(), size = 256 * kMiB;
  char* const start = reserve(size);
  for (const int round : {1, 2, 3}) {
    Handle handle = create(size), retained = nullptr;
    map(start, size, handle);
    OK(hipMemsetD32(start + size - 4, round, 1));
    REQUIRE(word_at(start + size - 4) == round);
    OK(hipMemRetainAllocationHandle(&retained, start + 5));
    REQUIRE(retained == handle);
    OK(hipMemUnmap(start, size));
    OK(hipMemRelease(handle));
    REQUIRE(free_bytes() <= before - size);
    OK(hipMemRelease(retained));
    REQUIRE(free_bytes() == before);
    REQUIRE(hipMemRelease(handle) == hipErrorInvalidValue);
  }
}

TEST_CASE("a mapping's access binds copies and fills") {
  needs_machine("peers");
  const size_t unit = granule();
  char* const start = reserve(2 * unit);
  const Handle handle = create(unit);
  OK(hipMemMap(start, unit, 0, handle, 0));
  REQUIRE(hipMemMap(start, unit, 0, handle, 0) == hipErrorInvalidValue);
  REQUIRE(hipMemMap(start + unit, 2 * unit, 0, handle, 0) == hipErrorInvalidValue);
  REQUIRE(hipMemset(start, 0, 4) == hipErrorInvalidValue);
  set_access(start, unit, hipMemAccessFlagsProtReadWrite, 1);
  OK(hipMemsetD32(start, 6, 1));
  set_access(start, unit, hipMemAccessFlagsProtRead, 1);
  REQUIRE(word_at(start) == 6);
  REQUIRE(hipMemset(start, 0, 4) == hipErrorInvalidValue);
  REQUIRE(hipMemcpy(start, &unit, 4, hipMemcpyHostToDevice) == hipErrorInvalidValue);
  Bytes host(unit + 1);
  REQUIRE(hipMemcpy(host.data(), start, unit + 1, hipMemcpyDeviceToHost) == hipErrorInvalidValue);

  int descriptor = -1;
  OK(hipMemGetHandleForAddressRange(&descriptor, start, unit, hipMemRangeHandleTypeDmaBufFd, 0));
  REQUIRE(lseek(descriptor, 0, SEEK_END) >= static_cast<off_t>(unit));
}

TEST_CASE("copies and fills reach beyond 4 GiB") {
  // One piece of memory lies under most of the range, so it fits in a small device.
  constexpr size_t kPiece = 32 * kMiB, kFar = 4 * kGiB;
  char* const start = reserve(kFar + kPiece);
  const Handle repeated = create(kPiece);
  for (size_t offset = 0; offset < kFar; offset += kPiece) map(start + offset, kPiece, repeated);
  map(start + kFar, kPiece, create(kPiece));
  OK(hipMemset(start + kFar, 1, 128));

  OK(hipMemset(start + 3, 2, kFar + 61));
  Bytes expected(128, 1);
  std::fill_n(expected.begin(), 64, 2);
  SAME(download(start + kFar, 128), expected);

  const Bytes rows = pattern(5 * 16);
  OK(hipMemcpy2D(start, kGiB, rows.data(), 16, 16, 5, hipMemcpyHostToDevice));
  SAME(download(start + kFar, 16), Bytes(rows.end() - 16, rows.end()));
}

TEST_CASE("a peer's kernels reach old and new memory once access is given", "[ordering]") {
  needs_machine("peers");
  char *early = nullptr, *late = nullptr, *pooled = nullptr;
  OK(hipMalloc(&early, 64));
  OK(hipMallocAsync(&pooled, 3 * kMiB, nullptr));
  const hipMemAccessDesc access = {{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtReadWrite};
  OK(hipMemPoolSetAccess(default_pool(), &access, 1));
  OK(hipSetDevice(1));
  REQUIRE(hipDeviceDisablePeerAccess(0) == hipErrorPeerAccessNotEnabled);
  OK(hipDeviceEnablePeerAccess(0, 0));
  REQUIRE(hipDeviceEnablePeerAccess(0, 0) == hipErrorPeerAccessAlreadyEnabled);
  OK(hipSetDevice(0));
  OK(hipMalloc(&late, 5 * kMiB));
  for (char* memory : {early, late, pooled}) {
    upload(memory, Bytes{41, 0, 0, 0});
    OK(hipSetDevice(1));
    increment<<<1, 1>>>(memory, 0);
    OK(hipDeviceSynchronize());
    OK(hipSetDevice(0));
    REQUIRE(word_at(memory) == 42);
    OK(hipFree(memory));
  }
  int can = 0;
  uint32_t type = 0, hops = 0;
  OK(hipDeviceGetP2PAttribute(&can, hipDevP2PAttrAccessSupported, 0, 1));
  OK(hipExtGetLinkTypeAndHopCount(0, 1, &type, &hops));
  REQUIRE((can == 1 && hops >= 1));
  REQUIRE(hipDeviceDisablePeerAccess(1) == hipErrorPeerAccessNotEnabled);  // access runs one way
}

TEST_CASE("a plain copy of another device's memory follows that device's blocking streams") {
  const DeviceArray<int> source(1);
  const OwnedStream stream;
  OK(hipLaunchHostFunc(stream, [](void*) { usleep(50'000); }, nullptr));
  OK(hipMemsetD32Async(source.data(), 8, 1, stream));
  OK(hipSetDevice(1));
  CHECK(source.read()[0] == 8);
}

TEST_CASE("a peer copy returns at once, between the earlier and the later work of both devices") {
  needs_machine("peers");
  const DeviceArray<int> source(1);
  const HostArray<int> seen(1);
  OK(hipSetDevice(1));
  const DeviceArray<int> target(1);
  OK(hipSetDevice(0));
  const Gate gate;
  gate.hold(nullptr);
  OK(hipMemsetD32(source.data(), 8, 1));
  OK(hipMemcpyPeer(target.data(), 1, source.data(), 0, sizeof(int)));
  OK(hipSetDevice(1));
  OK(hipMemcpyAsync(seen.data(), target.data(), sizeof(int), hipMemcpyDeviceToHost));
  REQUIRE(hipStreamQuery(nullptr) == hipErrorNotReady);
  gate.open();
  OK(hipDeviceSynchronize());
  REQUIRE(seen[0] == 8);
}

TEST_CASE("two processes share memory, ordered by a shared event") {
  struct Handles {
    hipIpcMemHandle_t memory;
    hipIpcEventHandle_t event;
  };
  in_two_processes(
      [](const Channel& importer) {
        const DeviceArray<int> neighbour(4), shared(4);
        const OwnedEvent written(hipEventInterprocess | hipEventDisableTiming);
        Handles handles = {};
        OK(hipIpcGetMemHandle(&handles.memory, shared.data()));
        OK(hipIpcGetEventHandle(&handles.event, written));
        void* own = nullptr;
        REQUIRE(hipIpcOpenMemHandle(&own, handles.memory, hipIpcMemLazyEnablePeerAccess) == hipErrorInvalidContext);
        (void)hipGetLastError();
        const Gate gate;
        gate.hold(nullptr);
        OK(hipMemsetD32Async(shared.data(), 10, 4));
        OK(hipEventRecord(written));
        importer.send(handles);
        importer.receive<char>();
        gate.open();
        importer.receive<char>();
        REQUIRE(shared.read() == std::vector{11, 11, 10, 10});
        REQUIRE(neighbour.read() == std::vector{0, 0, 0, 0});
      },
      [](const Channel& exporter) {
        auto handles = exporter.receive<Handles>();
        void *shared = nullptr, *again = nullptr;
        hipEvent_t written = nullptr;
        OK(hipIpcOpenMemHandle(&shared, handles.memory, hipIpcMemLazyEnablePeerAccess));
        OK(hipIpcOpenMemHandle(&again, handles.memory, hipIpcMemLazyEnablePeerAccess));
        REQUIRE(again == shared);
        OK(hipIpcOpenEventHandle(&written, handles.event));
        REQUIRE(hipEventQuery(written) == hipErrorNotReady);
        OK(hipStreamWaitEvent(nullptr, written));
        increment<<<2, 1>>>(static_cast<char*>(shared), sizeof(int));
        exporter.send('w');
        REQUIRE(hipFree(shared) == hipErrorInvalidValue);
        OK(hipIpcCloseMemHandle(shared));
        OK(hipIpcCloseMemHandle(shared));
        REQUIRE(hipIpcCloseMemHandle(shared) == hipErrorInvalidValue);
        handles.memory.reserved[3] ^= 1;
        REQUIRE(hipIpcOpenMemHandle(&shared, handles.memory, hipIpcMemLazyEnablePeerAccess) == hipErrorInvalidValue);
        exporter.send('d');
      });
}

TEST_CASE("two processes share a pool's allocation and physical memory by descriptors") {
  needs_machine("peers");
  constexpr hipMemAllocationHandleType kFile = hipMemHandleTypePosixFileDescriptor;
  in_two_processes(
      [](const Channel& importer) {
        const hipMemPoolProps properties = {hipMemAllocationTypePinned, kFile, {hipMemLocationTypeDevice, 0}};
        hipMemPool_t pool = nullptr;
        char *pooled = nullptr, *mapped = reserve(granule());
        OK(hipMemPoolCreate(&pool, &properties));
        const hipMemAccessDesc for_peer = {{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtRead};
        OK(hipMemPoolSetAccess(pool, &for_peer, 1));
        OK(hipMallocFromPoolAsync(&pooled, 100, pool, nullptr));
        const Handle handle = create(granule());
        map(mapped, granule(), handle);
        for (char* memory : {pooled, mapped}) upload(memory, Bytes{20, 0, 0, 0});

        int descriptor = -1;
        hipMemPoolPtrExportData exported = {};
        OK(hipMemPoolExportToShareableHandle(&descriptor, pool, kFile, 0));
        OK(hipMemPoolExportPointer(&exported, pooled));
        importer.send(exported, descriptor);
        OK(hipMemExportToShareableHandle(&descriptor, handle, kFile, 0));
        importer.send('m', descriptor);
        importer.receive<char>();
        REQUIRE((word_at(pooled) == 21 && word_at(mapped) == 21));
      },
      [](const Channel& exporter) {
        int pool_file = -1, memory_file = -1;
        auto exported = exporter.receive<hipMemPoolPtrExportData>(&pool_file);
        exporter.receive<char>(&memory_file);
        const auto by_value = [](int descriptor) { return reinterpret_cast<void*>(intptr_t{descriptor}); };
        hipMemPool_t pool = nullptr;
        Handle handle = nullptr;
        REQUIRE(hipMemPoolImportFromShareableHandle(&pool, by_value(memory_file), kFile, 0) == hipErrorInvalidValue);
        REQUIRE(hipMemImportFromShareableHandle(&handle, by_value(pool_file), kFile) == hipErrorInvalidValue);
        OK(hipMemPoolImportFromShareableHandle(&pool, by_value(pool_file), kFile, 0));
        OK(hipMemImportFromShareableHandle(&handle, by_value(memory_file), kFile));

        hipMemLocation peer = {hipMemLocationTypeDevice, 1};
        hipMemAccessFlags access = hipMemAccessFlagsProtNone;
        OK(hipMemPoolGetAccess(&access, pool, &peer));
        REQUIRE(access == hipMemAccessFlagsProtRead);
        void* pooled = nullptr;
        REQUIRE(hipMallocFromPoolAsync(&pooled, 100, pool, nullptr) == hipErrorInvalidValue);
        OK(hipMemPoolImportPointer(&pooled, pool, &exported));
        char* const mapped = reserve(granule());
        map(mapped, granule(), handle);
        increment<<<1, 1>>>(static_cast<char*>(pooled), 0);
        increment<<<1, 1>>>(mapped, 0);
        OK(hipFreeAsync(pooled, nullptr));
        OK(hipMemUnmap(mapped, granule()));
        exporter.send('d');
      });
}

TEST_CASE("a handle remembers its properties, and a mapping its access for each device") {
  needs_machine("peers");
  const Handle handle = create(granule());
  hipMemAllocationProp properties = {};
  OK(hipMemGetAllocationPropertiesFromHandle(&properties, handle));
  CHECK(properties.requestedHandleType == hipMemHandleTypePosixFileDescriptor);

  char* const start = reserve(granule());
  map(start, granule(), handle);
  for (const int device : {0, 1}) {
    const hipMemLocation location = {hipMemLocationTypeDevice, device};
    unsigned long long access = 0;
    OK(hipMemGetAccess(&access, &location, start));
    CHECK(access == (device == 0 ? hipMemAccessFlagsProtReadWrite : hipMemAccessFlagsProtNone));
    int reaches = -1;
    OK(hipDeviceCanAccessPeer(&reaches, 0, device));
    CHECK(reaches == device);
  }
}

TEST_CASE("two processes share physical memory on the host, and the importer's host reaches a device's") {
  needs_machine("large-bar");
  constexpr hipMemAllocationHandleType kFile = hipMemHandleTypePosixFileDescriptor;
  constexpr std::array<hipMemLocation, 2> kLocations = {{{hipMemLocationTypeHost, 0}, {hipMemLocationTypeDevice, 1}}};
  in_two_processes(
      [&](const Channel& importer) {
        for (const hipMemLocation location : kLocations) {
          const Handle handle = create(granule(), location);
          char* const start = reserve(granule());
          OK(hipMemMap(start, granule(), 0, handle, 0));
          set_access(start, granule(), hipMemAccessFlagsProtReadWrite, location.id);
          upload(start, Bytes{20, 0, 0, 0});
          int descriptor = -1;
          OK(hipMemExportToShareableHandle(&descriptor, handle, kFile, 0));
          importer.send('m', descriptor);
          importer.receive<char>();
          REQUIRE(word_at(start) == 21);
        }
      },
      [&](const Channel& exporter) {
        for (size_t round = 0; round < kLocations.size(); ++round) {
          int descriptor = -1;
          exporter.receive<char>(&descriptor);
          Handle handle = nullptr;
          OK(hipMemImportFromShareableHandle(&handle, &descriptor, kFile));
          close(descriptor);
          char* const start = reserve(granule());
          OK(hipMemMap(start, granule(), 0, handle, 0));
          const hipMemAccessDesc access = {{hipMemLocationTypeHost, 0}, hipMemAccessFlagsProtReadWrite};
          OK(hipMemSetAccess(start, granule(), &access, 1));
          ++*start;
          exporter.send('d');
        }
      });
}
