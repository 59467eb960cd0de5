#include "observe/records.h"

#include <chrono>
#include <deque>
#include <set>
#include <thread>

#include "base/host_tools.h"
#include "observe/observe.h"
#include "observe/stopwatch.h"

namespace coxa::observe {
namespace {

static_assert(sizeof(hipGpuActivityExt) == 128 && sizeof(hipApiRecordExt) == 256);

constinit std::atomic<int> sessions = 0;
constinit thread_local hipApiRecordExt* current = nullptr;

uint64_t now() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

HipCopyKindExt kind_of(const Copy& copy) {
  const bool to_host = is_on_host(copy.to), from_host = is_on_host(copy.from);
  if (!to_host && !from_host && !copy.to.array != !copy.from.array) {
    return copy.to.array ? HIP_COPY_KIND_BUFFER_TO_IMAGE_EXT : HIP_COPY_KIND_IMAGE_TO_BUFFER_EXT;
  }
  const int linear = to_host == from_host ? HIP_COPY_KIND_D2D_EXT
                     : to_host            ? HIP_COPY_KIND_D2H_EXT
                                          : HIP_COPY_KIND_H2D_EXT;
  return static_cast<HipCopyKindExt>(linear +
                                     (copy.to.array || copy.from.array ? 2 : copy.box.bytes() != copy.box.width));
}

class Recorder final : public Observer {
 public:
  void order(const Frontier&, const Frontier&) override {}
  void forget(const Frontier&) override {}
  void task(const Frontier&, const Frontier&) override {}

  void begin_operation(const Frontier&, Timeline& timeline, const Operation& operation) override {
    Work work = {current};
    if (!current || !std::visit([&](const auto& each) { return describe(work.activity, each); }, operation)) return;
    work.activity.is_graph = std::string_view(current->api_name).starts_with("hipGraphLaunch");
    work.activity.device_id = timeline.device().index;
    work.activity.queue_id = timeline.id();
    if (work.activity.op == HIP_OP_COPY_EXT && !work.activity.is_graph) {
      current->memory1 = const_cast<void*>(work.activity.dst);
      current->memory2 = const_cast<void*>(work.activity.src);
      current->size = work.activity.bytes;
    }
    stopwatch_.begin(timeline, work);
  }

  void end_operation(const Frontier&, Timeline& timeline) override {
    stopwatch_.end(timeline, [&](const Work& work) {
      const std::scoped_lock lock(mutex_);
      ++chunk_of(*work.record).unfinished;
    });
  }

  hipApiRecordExt* open(const char* name) {
    const std::scoped_lock lock(mutex_);
    const size_t chunk = count_ / kRecordsInChunk;
    if (chunk == starts_.size()) return nullptr;
    if (!starts_[chunk]) starts_[chunk] = chunks_[chunk].records.data();
    hipApiRecordExt& record = chunks_[chunk].records[count_ % kRecordsInChunk];
    record.api_name = name;
    record.thread_id = std::hash<std::thread::id>()(std::this_thread::get_id());
    record.start_ns = now();
    record.chunk_id = count_++;
    ++chunks_[chunk].unfinished;
    return &record;
  }

  void close(hipApiRecordExt& record) {
    const std::scoped_lock lock(mutex_);
    record.end_ns = now();
    --chunk_of(record).unfinished;
  }

  // Puts finished work in its records, and gives complete chunks to the callback.
  Records settle(bool is_last = false) {
    const auto finished = stopwatch_.take_finished();
    std::unique_lock lock(mutex_);
    for (const auto& [work, start, end] : finished) {
      const uint64_t offset = clock_offset_ ? clock_offset_ : clock_offset_ = now() - hsa::Signal::now();
      append(*work.record, work.activity, start->time() + offset, end->time() + offset);
    }
    while (callback_ && !is_delivering_ && !chunks_.empty()) {
      const auto& [number, chunk] = *chunks_.begin();
      const size_t count = std::min(count_ - number * kRecordsInChunk, kRecordsInChunk);
      if (!is_last && (count < kRecordsInChunk || chunk.unfinished != 0)) break;
      deliver(lock, chunk.records.data(), count, number);
      if (is_last) {
        callback_ = nullptr;  // other threads may still be adding to it
        break;
      }
      starts_[number] = nullptr;
      chunks_.erase(chunks_.begin());
    }
    return {std::span(starts_).first(divide_up(count_, kRecordsInChunk)), count_};
  }

  void set_callback(hipProfilerChunkCallback callback, void* data) {
    const std::scoped_lock lock(mutex_);
    callback_ = callback;
    callback_data_ = data;
  }

 private:
  struct Work {
    hipApiRecordExt* record;
    hipGpuActivityExt activity = {};
  };
  struct Chunk {
    std::vector<hipApiRecordExt> records = std::vector<hipApiRecordExt>(kRecordsInChunk);
    std::deque<hipGpuActivityExt> further_work;
    size_t unfinished = 0;  // calls and work
  };

  bool describe(hipGpuActivityExt& activity, const Launch& launch) {
    const std::scoped_lock lock(mutex_);
    activity.kernel_name = kernel_names_.insert(launch.function->info.name).first->c_str();
    std::tie(activity.grid_x, activity.grid_y, activity.grid_z) = std::tuple_cat(launch.blocks);
    std::tie(activity.block_x, activity.block_y, activity.block_z) = std::tuple_cat(launch.block);
    return true;
  }
  static bool describe_transfer(hipGpuActivityExt& activity, HipCopyKindExt kind, const Place& to, Box box) {
    activity.op = HIP_OP_COPY_EXT;
    activity.copy_kind = kind;
    activity.bytes = box.bytes();
    activity.dst = pointer_to(to.start());
    return true;
  }
  static bool describe(hipGpuActivityExt& activity, const Copy& copy) {
    activity.src = pointer_to(copy.from.start());
    return describe_transfer(activity, kind_of(copy), copy.to, copy.box);
  }
  static bool describe(hipGpuActivityExt& activity, const Fill& fill) {
    return describe_transfer(activity, HIP_COPY_KIND_FILL_EXT, fill.to, fill.box);
  }
  static bool describe(hipGpuActivityExt&, const auto&) { return false; }

  // These need the lock.
  Chunk& chunk_of(const hipApiRecordExt& record) { return chunks_[record.chunk_id / kRecordsInChunk]; }

  void append(hipApiRecordExt& record, hipGpuActivityExt activity, uint64_t begin, uint64_t end) {
    Chunk& chunk = chunk_of(record);
    activity.begin_ns = begin;
    activity.end_ns = end;
    if (record.has_gpu_activity) {
      auto* last = const_cast<hipGpuActivityExt*>(record._spill_tail ? record._spill_tail : &record.gpu);
      record._spill_tail = last->next = &chunk.further_work.emplace_back(activity);
    } else {
      record.gpu = activity;
    }
    record.has_gpu_activity = 1;
    ++record.gpu.gpu_op_count;
    --chunk.unfinished;
  }

  // The callback may call HIP.
  void deliver(std::unique_lock<std::mutex>& lock, const hipApiRecordExt* records, size_t count, size_t number) {
    const auto [callback, data] = std::pair(callback_, callback_data_);
    is_delivering_ = true;
    lock.unlock();
    {
      const InsideProgram inside;
      callback(records, count, number, data);
    }
    lock.lock();
    is_delivering_ = false;
  }

  Stopwatch<Work> stopwatch_;
  std::mutex mutex_;  // for the rest
  uint64_t clock_offset_ = 0;
  size_t count_ = 0;
  std::map<size_t, Chunk> chunks_;
  // The program may hold this, so it never moves. A record's number has 32 bits.
  std::vector<const hipApiRecordExt*> starts_ = std::vector<const hipApiRecordExt*>(UINT32_MAX / kRecordsInChunk);
  std::set<std::string> kernel_names_;
  hipProfilerChunkCallback callback_ = nullptr;
  void* callback_data_ = nullptr;
  bool is_delivering_ = false;
};

Recorder& recorder() { return immortal<Recorder>(); }

void count_session(int change) {
  static constinit std::mutex mutex;
  const std::scoped_lock lock(mutex);
  sessions = std::max(sessions + change, 0);
  set_observing(recorder(), sessions != 0);
}

}  // namespace

void start_recording() { count_session(1); }
void stop_recording() { count_session(-1); }
bool is_recording() { return sessions.load(std::memory_order_relaxed) != 0; }
Records records() { return recorder().settle(); }

void set_chunk_callback(hipProfilerChunkCallback callback, void* data) {
  [[maybe_unused]] static const int registered = std::atexit([] {
    recorder().settle();
    recorder().settle(true);
  });
  recorder().set_callback(callback, data);
}

RecordedCall::RecordedCall(const char* name) : record(recorder().open(name)), outer_(std::exchange(current, record)) {}

RecordedCall::~RecordedCall() {
  current = outer_;
  if (record) recorder().close(*record);
  recorder().settle();
}

}  // namespace coxa::observe
