// All that a device keeps to run work.
#pragma once

#include "stream/builtin_kernels.h"
#include "stream/copy_engines.h"
#include "stream/exclusive_launch.h"
#include "stream/execution_context.h"
#include "stream/queue_pool.h"
#include "stream/services/heap.h"
#include "stream/services/hostcall.h"
#include "stream/services/printf_buffer.h"
#include "stream/stream.h"
#include "stream/word_poller.h"

namespace coxa {

// The null stream's work waits for all earlier work of the device's blocking streams, and theirs waits for its.
// While only one side is in use, neither takes a lock or writes to memory that another thread reads.
struct NullOrder {
  enum State { caught_up, behind, catching_up };

  std::atomic<uint64_t> null_work = 0;   // the null stream's position after its last work
  std::atomic<State> state = caught_up;  // whether the null stream already waits for all blocking streams' work
  std::mutex catch_up_mutex;
  // All work so far on the null stream, on blocking streams, and on any of the device's.
  Frontier of_null, of_blocking, of_device;
};

struct StreamState final : DeviceState {
  static constexpr Layer kLayer = Layer::stream;
  explicit StreamState(const Device& device) : DeviceState(device) {}

  // Destroys the program's streams, and waits for all work.
  Status wind_down() override;
  Status reset() override;
  void reclaim(size_t wanted) override;

  Marker::Pool markers;
  ArgumentMemory argument_memory;
  ArgumentBlock::Shelves argument_shelves;
  ArgumentChunk::Pool argument_chunks;
  QueuePool queues{device};
  alignas(64) NullOrder null_order;  // every launch reads it, so it keeps clear of the pools' locks
  const Ref<Stream> null_stream = make_ref<Stream>(device, Stream::Kind::null);
  const Ref<ExecutionContext> primary_context =
      make_ref<ExecutionContext>(device, UnitSet::of(device), ExecutionContext::Kind::primary);
  const hipExecutionCtx_t primary_context_handle = Handles<ExecutionContext>::insert(primary_context);
  CopyEngines engines;
  WordPoller word_poller{device};
  ExclusiveLaunches exclusive_launches{device};
  BuiltinKernels builtin_kernels = {};

  // What the host does for running kernels.
  DeviceHeap heap{device};
  Hostcall hostcall{device, heap};
  PrintfBuffer printf_buffer{device};

  // The limits. The heap grows on demand, so its own is only remembered.
  static constexpr size_t kDefaultStackBytes = kKiB;
  std::atomic<size_t> stack_bytes = kDefaultStackBytes;  // for a kernel whose need the compiler cannot bound
  std::atomic<size_t> heap_bytes = 8 * kMiB;
  std::atomic<size_t> printf_bytes = 4 * kMiB;
};

}  // namespace coxa
