#include <unistd.h>

#include <deque>

#include "stream/kernels.h"

TEST_CASE("an event is complete until it is recorded behind unfinished work") {
  const OwnedStream stream;
  const OwnedEvent event;
  const Gate gate;
  OK(hipEventQuery(event));
  OK(hipEventSynchronize(event));
  gate.hold(stream);
  OK(hipEventRecord(event, stream));
  CHECK(hipEventQuery(event) == hipErrorNotReady);
  CHECK(hipGetLastError() == hipSuccess);
  gate.open();
  OK(hipEventSynchronize(event));
  OK(hipEventQuery(event));
}

TEST_CASE("a wait is for the record that came before it, on any device") {
  const HostArray<unsigned> number(1);
  const OwnedStream producer, idle;
  const Gate gate;
  hipEvent_t event = nullptr;
  OK(hipEventCreateWithFlags(&event, hipEventDisableTiming));
  gate.hold(producer);
  append_digit<<<1, 1, 0, producer>>>(number.data(), 1);
  OK(hipEventRecord(event, producer));

  OK(hipSetDevice(1));
  const OwnedStream consumer;
  OK(hipStreamWaitEvent(consumer, event, 0));
  append_digit<<<1, 1, 0, consumer>>>(number.data(), 2);
  CHECK(hipEventRecord(event, consumer) == hipErrorInvalidHandle);
  OK(hipSetDevice(0));

  OK(hipEventRecordWithFlags(event, idle, hipEventRecordDefault));
  OK(hipEventSynchronize(event));
  OK(hipEventDestroy(event));
  CHECK(hipEventQuery(event) == hipErrorInvalidHandle);
  CHECK(hipStreamQuery(consumer) == hipErrorNotReady);
  gate.open();
  OK(hipStreamSynchronize(consumer));
  CHECK(number[0] == 12);
}

TEST_CASE("an event on the null stream covers the blocking streams") {
  const OwnedStream stream;
  const OwnedEvent event(hipEventDisableTiming);
  const Gate gate;
  gate.hold(stream);
  OK(hipEventRecord(event, nullptr));
  CHECK(hipEventQuery(event) == hipErrorNotReady);
}

TEST_CASE("the time between events lies within the host's own readings") {
  const OwnedEvent start, stop(hipEventBlockingSync), untimed(hipEventDisableTiming);
  const auto host_milliseconds = [] {
    timespec time = {};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
  };
  float forwards = 0, backwards = 0;
  CHECK(hipEventElapsedTime(&forwards, start, stop) == hipErrorInvalidHandle);
  const Gate gate;
  const double before = host_milliseconds();
  OK(hipEventRecord(start));
  OK(hipEventSynchronize(start));
  gate.hold(nullptr);
  OK(hipEventRecord(stop));
  OK(hipEventRecord(untimed));
  CHECK(hipEventElapsedTime(&forwards, start, stop) == hipErrorNotReady);
  usleep(30'000);
  gate.open();
  OK(hipEventSynchronize(stop));
  const double whole = host_milliseconds() - before;

  OK(hipEventElapsedTime(&forwards, start, stop));
  OK(hipEventElapsedTime(&backwards, stop, start));
  CHECK(forwards > 30 * 0.98);
  CHECK(forwards < whole * 1.02);
  CHECK(backwards == -forwards);
  CHECK(hipEventElapsedTime(&forwards, start, untimed) == hipErrorInvalidHandle);
}

TEST_CASE("more events can be pending than the driver has interrupts") {
  const DeviceArray<unsigned> counter(1);
  const OwnedStream stream;
  const std::deque<OwnedEvent> events(5000);
  const Gate gate;
  gate.hold(stream);
  for (const OwnedEvent& event : events) {
    add_one<<<1, 1, 0, stream>>>(counter.data());
    OK(hipEventRecord(event, stream));
  }
  CHECK(hipEventQuery(events.back()) == hipErrorNotReady);
  gate.open();
  OK(hipEventSynchronize(events.back()));
  for (const OwnedEvent& event : events) OK(hipEventQuery(event));
  CHECK(counter.read()[0] == events.size());
}

TEST_CASE("events refuse flags that do not go together") {
  hipEvent_t event = nullptr;
  CHECK(hipEventCreate(nullptr) == hipErrorInvalidValue);
  CHECK(hipEventCreateWithFlags(&event, 0x100) == hipErrorInvalidValue);
  CHECK(hipEventCreateWithFlags(&event, hipEventInterprocess) == hipErrorInvalidValue);
  CHECK(hipEventCreateWithFlags(&event, hipEventReleaseToDevice | hipEventReleaseToSystem) == hipErrorInvalidValue);
  CHECK(event == nullptr);
  CHECK(hipEventDestroy(nullptr) == hipErrorInvalidHandle);
}

TEST_CASE("a destroyed handle is told from one that never was") {
  hipEvent_t event = nullptr;
  OK(hipEventCreate(&event));
  CHECK(hipStreamWaitEvent(reinterpret_cast<hipStream_t>(&event), event) == hipErrorInvalidHandle);
  OK(hipEventDestroy(event));
  CHECK(hipEventDestroy(event) == hipErrorContextIsDestroyed);
}
