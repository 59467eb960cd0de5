// What most tests of the runtime need.
#pragma once

#include <hip/hip_runtime_api.h>

#include <catch2/catch_test_macros.hpp>
#include <vector>

#define OK(...) REQUIRE((__VA_ARGS__) == hipSuccess)

// Zeroed device memory.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t count) : count_(count) {
    OK(hipMalloc(&data_, count * sizeof(T)));
    OK(hipMemset(data_, 0, count * sizeof(T)));
    OK(hipStreamSynchronize(nullptr));
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { (void)hipFree(data_); }

  T* data() const { return data_; }
  std::vector<T> read() const {
    std::vector<T> values(count_);
    OK(hipMemcpy(values.data(), data_, count_ * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t count_;
};

// Zeroed pinned memory, which the host and running kernels see alike.
template <class T>
class HostArray {
 public:
  explicit HostArray(size_t count) {
    OK(hipHostMalloc(&data_, count * sizeof(T), hipHostMallocCoherent));
    for (size_t index = 0; index < count; ++index) data_[index] = T();
  }
  HostArray(const HostArray&) = delete;
  ~HostArray() { (void)hipHostFree(data_); }

  T* data() const { return data_; }
  volatile T& operator[](size_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
};

class OwnedStream {
 public:
  explicit OwnedStream(unsigned flags = hipStreamDefault) { OK(hipStreamCreateWithFlags(&stream_, flags)); }
  OwnedStream(const OwnedStream&) = delete;
  ~OwnedStream() { (void)hipStreamDestroy(stream_); }
  operator hipStream_t() const { return stream_; }

 private:
  hipStream_t stream_ = nullptr;
};

class OwnedEvent {
 public:
  explicit OwnedEvent(unsigned flags = hipEventDefault) { OK(hipEventCreateWithFlags(&event_, flags)); }
  OwnedEvent(const OwnedEvent&) = delete;
  ~OwnedEvent() { (void)hipEventDestroy(event_); }
  operator hipEvent_t() const { return event_; }

 private:
  hipEvent_t event_ = nullptr;
};
