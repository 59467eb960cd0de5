// Programs for the checker to judge. Each has a planted bug, and a corrected twin that runs when `bug` is false.
// A comment `KIND in CASE [on GPU...]` marks each line that the report must name.
#pragma once

#include <hip/hip_runtime.h>

struct Case {
  Case(const char* name, void (*run)(bool bug));
};

#define CASE(name)                            \
  static void name(bool bug);                 \
  static const Case name##_case(#name, name); \
  static void name([[maybe_unused]] bool bug)

// These end the program with a status that is not the checker's.
void expect(bool condition, int line = __builtin_LINE());
inline void must(hipError_t error, int line = __builtin_LINE()) { expect(error == hipSuccess, line); }

template <class T = int>
T* unwritten(size_t count) {
  T* memory = nullptr;
  must(hipMalloc(&memory, count * sizeof(T)));
  return memory;
}

template <class T = int>
T* zeroed(size_t count) {
  T* memory = unwritten<T>(count);
  must(hipMemset(memory, 0, count * sizeof(T)));
  must(hipDeviceSynchronize());
  return memory;
}

template <class T>
T fetch(const T* memory) {
  T value;
  must(hipMemcpy(&value, memory, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

inline hipStream_t new_stream(unsigned flags = hipStreamNonBlocking) {
  hipStream_t stream = nullptr;
  must(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}

// Makes `waiter` wait for what `awaited` holds so far.
inline void follow(hipStream_t waiter, hipStream_t awaited) {
  hipEvent_t event = nullptr;
  must(hipEventCreate(&event));
  must(hipEventRecord(event, awaited));
  must(hipStreamWaitEvent(waiter, event));
  must(hipEventDestroy(event));
}
