// An event that several processes record and wait on.
#pragma once

#include "stream/event.h"

namespace coxa {

// Its state is a page of shared host memory, which each process's host threads write and sleep on. So it needs no
// link between the devices, and a process that dies leaves nobody waiting.
class SharedEvent : public Event {
 public:
  // What another process needs to find the page. The creator must be alive when it looks.
  struct Name {
    uint64_t secret;
    uint64_t offset;
    int32_t process;
    int32_t descriptor;
  };

  static Result<Ref<Event>> create(const Device& device, unsigned flags);
  static Result<Ref<Event>> open(const Device& device, const Name& name);
  const Name& name() const;

  Status record(Stream& stream) override;
  Status make_wait(Stream& waiter) override;
  Result<bool> query() override;
  Status synchronize() override;

 private:
  class Page;
  SharedEvent(const Device& device, unsigned flags, Ref<Page> page);
  ~SharedEvent() override;

  const Ref<Page> page_;
};

}  // namespace coxa
