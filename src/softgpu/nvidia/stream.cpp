#include "softgpu/nvidia/stream.h"

#include <sched.h>

#include <algorithm>

#include "base/bits.h"
#include "softgpu/cpu/clock.h"

namespace coxa::nvidia {

void Stream::mark() {
  if (std::exchange(marked_, issued_) == issued_) return;
  const InContext current(context);
  const uint64_t address = address_of(const_cast<uint64_t*>(mark_));
  if (Status status = check(cuda.cuStreamWriteValue64_v2(handle, address, issued_, 0), "go on"); !status.ok())
    failure_ = status;
  next_query_ = 0;
}

// After a fault of the card's own nothing is stored, so the driver is asked now and then.
bool Stream::has_reached(uint64_t number) {
  constexpr uint64_t kBetweenQueries = 500'000;
  if (__atomic_load_n(mark_, __ATOMIC_ACQUIRE) >= number || !failure_.ok()) return true;
  if (marked_ < number) mark();
  const uint64_t now = cpu::system_nanoseconds();
  if (now < next_query_ || std::exchange(next_query_, now + kBetweenQueries) == 0) return false;
  const InContext current(context);
  if (const int result = cuda.cuStreamQuery(handle); result != cu::kNotReady) failure_ = check(result, "go on");
  sched_yield();
  return !failure_.ok();
}

Result<Stream*> Context::idle_stream() {
  if (const auto idle = std::ranges::find_if(streams_, &Stream::is_idle); idle != streams_.end()) return &*idle;
  constexpr size_t kMarksTogether = 64, kWordsApart = 8;
  const InContext current(handle);
  const size_t place = streams_.size() % kMarksTogether;
  if (place == 0) {
    void* page = nullptr;
    TRY(check(cuda.cuMemHostAlloc(&page, kMarksTogether * kWordsApart * sizeof *marks_, cu::kPortable | cu::kMapped),
              "allocate host memory"));
    marks_ = static_cast<uint64_t*>(page);
  }
  Handle stream = nullptr;
  TRY(check(cuda.cuStreamCreate(&stream, cu::kNonBlockingStream), "make a stream"));
  marks_[place * kWordsApart] = 0;
  return &streams_.emplace_back(handle, stream, &marks_[place * kWordsApart]);
}

bool Context::is_idle() { return std::ranges::all_of(streams_, &Stream::is_idle); }

}  // namespace coxa::nvidia
