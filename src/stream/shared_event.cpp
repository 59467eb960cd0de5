#include "stream/shared_event.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <random>

#include "base/atomics.h"
#include "hsa/fault.h"
#include "hsa/virtual_memory.h"

namespace coxa {
namespace {

// Records are numbered from 1. They may finish in any order, so each recent one has a slot.
struct State {
  struct Slot {
    std::atomic<uint64_t> finished;
    std::atomic<int32_t> process;
  };

  uint64_t secret;
  std::atomic<uint64_t> recorded;
  std::atomic<uint32_t> changes;  // a futex
  std::array<Slot, 250> slots;
};
static_assert(sizeof(State) <= hsa::kPageBytes);

// One file holds all of a process's events, so that they take one descriptor. No offset serves twice.
struct EventFile {
  const int descriptor = memfd_create("coxa-events", MFD_CLOEXEC);
  std::mutex mutex;
  uint64_t size = 0;
};

Result<State*> map_state(int descriptor, uint64_t offset) {
  void* page =
      mmap(nullptr, hsa::kPageBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(offset));
  if (page == MAP_FAILED) return fail(hipErrorMapFailed, "could not map an event: {}", std::strerror(errno));
  return static_cast<State*>(page);
}

}  // namespace

class SharedEvent::Page : public RefCounted {
 public:
  Page(State& state, const Name& name, bool created) : name(name), state_(state), created_(created) {}

  // The creator gives the memory back. Others then read zeros, which say that nothing is recorded.
  ~Page() override {
    if (created_) madvise(&state_, hsa::kPageBytes, MADV_REMOVE);
    munmap(&state_, hsa::kPageBytes);
  }

  uint64_t last_record() const { return state_.recorded; }
  uint64_t begin_record() {
    const uint64_t record = ++state_.recorded;
    slot(record).process = getpid();
    return record;
  }

  void finish(uint64_t record) {
    raise_to(slot(record).finished, record);
    ++state_.changes;
    syscall(SYS_futex, &state_.changes, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  }

  bool is_finished(uint64_t record) const {
    if (slot(record).finished >= record || state_.recorded < record) return true;
    const pid_t recorder = slot(record).process;
    return recorder != 0 && kill(recorder, 0) != 0 && errno == ESRCH;
  }

  Status wait(uint64_t record) const {
    constexpr timespec kLookAround = {.tv_nsec = 50'000'000};
    for (uint32_t seen = state_.changes; !is_finished(record); seen = state_.changes) {
      TRY(hsa::health());
      syscall(SYS_futex, &state_.changes, FUTEX_WAIT, seen, &kLookAround, nullptr, 0);
    }
    return hsa::health();
  }

  // Completes `done` once the record has finished. One worker waits for all of a record's waiters.
  void complete_after(uint64_t record, const Ref<Marker>& done) {
    std::unique_lock lock(mutex_);
    std::vector<Ref<Marker>>& waiters = waiters_[record];
    waiters.push_back(done);
    if (waiters.size() > 1) return;
    lock.unlock();
    (void)wait(record);  // a fault sticks by itself
    lock.lock();
    for (const auto finished = waiters_.extract(record); const Ref<Marker>& each : finished.mapped()) each->complete();
  }

  const Name name;

 private:
  State::Slot& slot(uint64_t record) const { return state_.slots[record % state_.slots.size()]; }

  State& state_;
  const bool created_;
  std::mutex mutex_;
  std::map<uint64_t, std::vector<Ref<Marker>>> waiters_;  // by record
};

SharedEvent::SharedEvent(const Device& device, unsigned flags, Ref<Page> page)
    : Event(device, flags), page_(std::move(page)) {}
SharedEvent::~SharedEvent() = default;

Result<Ref<Event>> SharedEvent::create(const Device& device, unsigned flags) {
  EventFile& file = immortal<EventFile>();
  const std::scoped_lock lock(file.mutex);
  if (ftruncate(file.descriptor, static_cast<off_t>(file.size + hsa::kPageBytes)) != 0) {
    return fail(hipErrorOutOfMemory, "no shared memory for an event: {}", std::strerror(errno));
  }
  State& state = *TRY(map_state(file.descriptor, file.size));
  std::random_device random;
  state.secret = uint64_t{random()} << 32 | random() | 1;
  const Name name = {state.secret, std::exchange(file.size, file.size + hsa::kPageBytes), getpid(), file.descriptor};
  return Ref<Event>(new SharedEvent(device, flags, make_ref<Page>(state, name, true)));
}

Result<Ref<Event>> SharedEvent::open(const Device& device, const Name& name) {
  if (name.secret == 0 || name.offset % hsa::kPageBytes != 0) return invalid("not a handle of an event");
  if (name.process == getpid()) return fail(hipErrorInvalidContext, "a process cannot open its own event");
  const std::string path = coxa::format("/proc/{}/fd/{}", name.process, name.descriptor);
  struct stat file = {};
  const int descriptor =
      stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1;
  uint64_t secret = 0;
  const bool found = pread(descriptor, &secret, sizeof(secret), static_cast<off_t>(name.offset)) == sizeof(secret) &&
                     secret == name.secret;
  Result<State*> state = found ? map_state(descriptor, name.offset)
                               : invalid("the event, or process {} that made it, has gone", name.process);
  if (descriptor >= 0) close(descriptor);
  return Ref<Event>(new SharedEvent(device, hipEventInterprocess | hipEventDisableTiming,
                                    make_ref<Page>(*TRY(std::move(state)), name, false)));
}

const SharedEvent::Name& SharedEvent::name() const { return page_->name; }

// The stream waits for the page to change, so that once it is idle every process sees the event complete.
Status SharedEvent::record(Stream& stream) {
  return stream.as_work([&] {
    record_at(nullptr);  // ends its place in any capture
    const uint64_t record = page_->begin_record();
    Status queued = stream.call_on_host([page = page_, record] { page->finish(record); });
    if (!queued.ok()) page_->finish(record);
    observe_record(stream);
    return queued;
  });
}

Status SharedEvent::make_wait(Stream& waiter) {
  const uint64_t record = page_->last_record();
  if (page_->is_finished(record) && !observed()) return {};
  return waiter.in_null_order([&] {
    observe_wait(waiter);
    return waiter.hand_over([page = page_, record](const Ref<Marker>& done) { page->complete_after(record, done); });
  });
}

Result<bool> SharedEvent::query() {
  const Awaited work(frontier_);
  return work.seen(page_->is_finished(page_->last_record()));
}

Status SharedEvent::synchronize() {
  const Awaited work(frontier_);
  TRY(page_->wait(page_->last_record()));
  work.seen();
  return {};
}

}  // namespace coxa
