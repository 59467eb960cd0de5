// The value of a __managed__ variable, which the host and all devices share.
#pragma once

#include <mutex>

#include "base/ref.h"
#include "base/result.h"
#include "library/bytes.h"
#include "memory/allocation.h"

namespace coxa {

// It begins as ordinary host pages, so that a program can use it before the runtime starts.
class ManagedVariable : public RefCounted {
 public:
  static Result<Ref<ManagedVariable>> create(size_t size, SharedBytes initial_value);

  void* address() const { return pages_->start; }
  size_t size() const { return pages_->size; }

  // Lets every device access it, and enters it in the address map until retract().
  Status publish();
  void retract();
  void restore_initial_value();

 private:
  struct Pages : RefCounted {
    Pages(std::byte* start, size_t size) : start(start), size(size) {}
    ~Pages() override;
    std::byte* const start;
    const size_t size;
  };

  ManagedVariable(Ref<Pages> pages, SharedBytes initial_value)
      : pages_(std::move(pages)), initial_value_(std::move(initial_value)) {}

  const Ref<Pages> pages_;
  const SharedBytes initial_value_;
  std::mutex mutex_;
  Ref<Allocation> allocation_;  // kept after retract(), for kernels still running
};

}  // namespace coxa
