// All that the runtime tells the checker of `coxa check`, which lives in the software GPU: what orders the program's
// work, and what memory and code it has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

namespace coxa {

// Names the file to which the checker appends its findings. Setting it turns the checker on.
constexpr const char* kCheckerLogVariable = "COXA_CHECK_LOG";

inline bool checker_is_asked_for() {
  const char* log_path = std::getenv(kCheckerLogVariable);
  return log_path && *log_path;
}

// Any thread may call, under any of the runtime's locks.
class Checker {
 public:
  // Stands for some set of work, at first none. Any address can be one: a stream's, an event's, a graph node's.
  // Points follow the API's rules, and not the waits that the runtime adds or leaves out.
  using Point = const void*;

  enum class Memory : uint8_t {
    device,
    pooled,
    graph,
    managed,
    managed_variable,
    pinned,
    registered,
    mapped,
    imported
  };

  // Names the point that stands for what the program has waited for.
  virtual void set_host(Point host) = 0;
  // Adds the work of `before` to `after`.
  virtual void order(Point before, Point after) = 0;
  // Empties the point. If it is a task's, the task has ended.
  virtual void forget(Point point) = 0;

  // Each of these comes after the point's work, and joins it.
  //
  // Returns the tag that the dispatch's packet must carry in its last reserved field.
  virtual uint64_t add_dispatch(Point point) = 0;
  // A copy that no kernel does.
  virtual void add_copy(Point point, uint64_t to, uint64_t from, uint64_t size) = 0;
  // Work on the host. The point `task` starts as `point` now is, and all that joins it is part of the task.
  virtual void add_task(Point point, Point task) = 0;
  // With a null point, it takes effect at once.
  virtual void add_allocation(Point point, uint64_t address, uint64_t size, Memory kind) = 0;
  // Does nothing if the allocation's free has been added already.
  virtual void add_free(Point point, uint64_t address) = 0;

  // An arena holds only the program's allocations, so that kernels have no business elsewhere in it.
  virtual void add_arena(uint64_t address, uint64_t size) = 0;
  virtual void remove_arena(uint64_t address) = 0;
  // Something unseen, such as another process, may write to the allocation.
  virtual void share(uint64_t address) = 0;

  // `base` is what loading added to the code object's addresses.
  virtual void add_code(uint64_t base, std::span<const std::byte> file) = 0;
  virtual void remove_code(uint64_t base) = 0;
  // The code that holds this address does the runtime's copies and fills.
  virtual void mark_runtime_code(uint64_t address) = 0;

  // Whether every dispatch and task has finished.
  virtual bool is_idle() = 0;
  // Queued work will write something that the host may be polling.
  virtual void note_flag() = 0;
  // Makes the host fault on pages that work it has not waited for has used. Only while the GPUs are idle, and no thread
  // is in a HIP call.
  virtual void protect_used_memory() = 0;
  virtual void lift_protection() = 0;

 protected:
  ~Checker() = default;
};

}  // namespace coxa
