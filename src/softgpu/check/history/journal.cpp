#include "softgpu/check/history/journal.h"

#include <atomic>
#include <cstring>
#include <mutex>

namespace coxa::check {
namespace {

// The offsets of its runs follow, or those of all the lanes up to its last if it has many runs.
struct Entry {
  Moment moment;
  uint32_t bytes : 31;
  uint32_t writes : 1;
  uint64_t origin, lanes, starts;

  bool has_all_offsets() const { return std::popcount(starts) > 8; }
  size_t offset_bytes() const { return 4 * (starts >> cpu::kHalfWave ? isa::kMaxLanes : cpu::kHalfWave); }
};

constexpr size_t kLongestEntry = sizeof(Entry) + sizeof(Footprint::offsets);

constinit std::atomic<uint64_t> chunks_in_use = 0;

}  // namespace

struct Journal::Chunk {
  size_t used;
  std::byte bytes[kChunkBytes - sizeof(size_t)];
};

// Memory that has gone back to the system would have to be faulted in again for each kernel.
class Journal::Pool {
 public:
  static Pool& instance() {
    [[clang::no_destroy]] static Pool pool;
    return pool;
  }

  std::unique_ptr<Chunk> take() {
    chunks_in_use.fetch_add(1, std::memory_order_relaxed);
    const std::scoped_lock lock(lock_);
    if (spare_.empty()) return std::make_unique_for_overwrite<Chunk>();
    std::unique_ptr<Chunk> chunk = std::move(spare_.back());
    spare_.pop_back();
    return chunk;
  }

  void give(std::vector<std::unique_ptr<Chunk>>& chunks) {
    chunks_in_use.fetch_sub(chunks.size(), std::memory_order_relaxed);
    const std::scoped_lock lock(lock_);
    for (; !chunks.empty() && spare_.size() < kKeptBytes / kChunkBytes; chunks.pop_back())
      spare_.push_back(std::move(chunks.back()));
  }

 private:
  SpinLock lock_;
  std::vector<std::unique_ptr<Chunk>> spare_;
};

Journal::Journal() = default;
Journal::~Journal() { Pool::instance().give(chunks_); }

uint64_t Journal::total_bytes() { return chunks_in_use.load(std::memory_order_relaxed) * kChunkBytes; }

void Journal::rewind() {
  started_ = 0;
  last_ = nullptr;
}

void Journal::start_chunk() {
  if (started_ == chunks_.size()) chunks_.push_back(Pool::instance().take());
  last_ = chunks_[started_++].get();
  last_->used = 0;
}

void Journal::add(const Moment& moment, bool writes, const Footprint& print) {
  if (!last_ || last_->used + kLongestEntry > sizeof last_->bytes) [[unlikely]]
    start_chunk();
  std::byte* end = last_->bytes + last_->used;
  const auto append = [&](const void* data, size_t size) {
    std::memcpy(end, data, size);
    end += size;
  };
  const Entry entry = {moment, print.bytes, writes, print.origin, print.lanes, print.starts};
  append(&entry, sizeof entry);
  if (entry.has_all_offsets()) {
    std::memcpy(end, print.offsets.data(), sizeof print.offsets);
    end += entry.offset_bytes();
  } else {
    cpu::for_each_lane(print.starts, [&](uint32_t lane) { append(&print.offsets[lane], 4); });
  }
  last_->used = end - last_->bytes;
}

void Journal::replay(Shadow& shadow, uint64_t base, const Operations& operations, const Knowledge& known) const {
  Footprint print;
  Runs room;
  HappensBefore view(operations, 0, known);
  view.in_lds = is_shared(base);
  for (const std::unique_ptr<Chunk>& chunk : std::span(chunks_).first(started_)) {
    for (const std::byte* next = chunk->bytes; next != chunk->bytes + chunk->used;) {
      const auto take = [&](void* data, size_t size) {
        std::memcpy(data, next, size);
        next += size;
      };
      Entry entry;
      take(&entry, sizeof entry);
      if (entry.has_all_offsets()) {
        take(print.offsets.data(), entry.offset_bytes());
      } else {
        cpu::for_each_lane(entry.starts, [&](uint32_t lane) { take(&print.offsets[lane], 4); });
      }
      print.origin = entry.origin;
      print.lanes = entry.lanes;
      print.starts = entry.starts;
      print.bytes = entry.bytes;
      view.move_to(entry.moment);
      shadow.mark(view, entry.writes, print.runs(room), base, print.bytes);
    }
  }
}

}  // namespace coxa::check
