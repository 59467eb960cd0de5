// All that the checker remembers of one allocation.
//
// Most kernels either only read an array, or write each of its bytes once. Neither can race with itself, nor with work
// that came wholly before it, so its accesses need only be noted in a journal. The first access that does not fit that
// pattern moves the journals into the shadow, where accesses are compared byte by byte.
#pragma once

#include <deque>
#include <list>
#include <mutex>
#include <optional>

#include "softgpu/check/history/journal.h"
#include "softgpu/check/history/page_bits.h"
#include "softgpu/check/history/written_bytes.h"

namespace coxa::check {

// An operation that uses memory.
struct User {
  const Operations& operations;
  uint32_t operation;
  const Knowledge& predecessors;
};

// Any thread may call. Nothing in the shadow is later than anything in the journals.
class History {
 public:
  // The right of one thread to put an operation's plain reads, or its plain writes, in a journal.
  struct Lease;

  History(uint64_t base, uint64_t size, bool starts_written);

  uint64_t size() const { return size_; }

  // Null if the accesses must go to the shadow. `holder` is any address that tells the operation's threads apart.
  std::shared_ptr<Lease> lease(const User& user, bool writes, const void* holder);
  // False if this access, and the holder's later ones of its kind, must go to the shadow.
  bool note(Lease& lease, const Moment& moment, const Footprint& print);

  // For the operation's reads, or for its writes. It then holds every access that they may race with.
  Shadow& shadow_for(const User& user, bool writes);
  bool is_wholly_before(const Knowledge& known);

  // Moves the journals into the shadow.
  const Shadow& settle();
  // Drops the journals of operations that come before all that may still happen.
  void forget(const Operations& operations, const Knowledge& retired);

  // Whether any marked write has had a scope that leaves some threads out.
  bool has_narrow_writes() const { return has_narrow_writes_.load(std::memory_order_relaxed); }
  void note_narrow_write() { has_narrow_writes_.store(true, std::memory_order_relaxed); }

  WrittenBytes written;

 private:
  // These need the lock.
  void add_user(const User& user, bool writes);
  void end_leases();

  const uint64_t base_, size_;
  Shadow shadow_;
  std::atomic<bool> has_narrow_writes_ = false;
  std::mutex mutex_;
  Knowledge users_, writers_;       // finished or not
  uint32_t sole_writer_ = 0;        // the last operation to lease it for writes, unless the shadow has been used since
  std::optional<PageBits> claims_;  // the bytes that it has written
  std::list<std::shared_ptr<Lease>> leases_;  // oldest first
};

// The histories that have journals, oldest first. Any thread may call.
class Backlog {
 public:
  void add(uint32_t operation, const std::shared_ptr<History>& history);
  void forget(const Operations& operations, const Knowledge& retired);
  // Settles the oldest if the journals take too much memory.
  void limit() {
    if (Journal::total_bytes() > allowed_.load(std::memory_order_relaxed)) [[unlikely]]
      shrink();
  }

 private:
  void shrink();
  // The oldest, if its operation passes the test. It is null if its memory has been freed.
  template <class Test>
  std::optional<std::shared_ptr<History>> take_oldest(Test test);

  std::mutex mutex_;
  // A kernel that goes through its arrays once makes journals that are smaller than their shadows would be. So there is
  // room for those of the latest operation, besides a fixed amount.
  std::atomic<uint64_t> allowed_ = Journal::kKeptBytes;
  std::deque<std::pair<uint32_t, std::weak_ptr<History>>> histories_;
};

}  // namespace coxa::check
