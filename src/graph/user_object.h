// An object of the program's that graphs and their executables keep alive.
#pragma once

#include "base/handles.h"
#include "stream/operation.h"

namespace coxa::graph {

// Once the program has no reference to it and nothing holds it, its handle dies and its destructor is called.
// Any thread may call anything.
class UserObject : public RefCounted {
 public:
  using Handle = hipUserObject_t;
  static constexpr HandleKind kKind = HandleKind::user_object;

  // Keeps the object for as long as it exists.
  class Hold : public RefCounted {
   public:
    explicit Hold(UserObject& object) : object(&object) { object.change(0, 1); }
    ~Hold() override { object->change(0, -1); }

    const Ref<UserObject> object;
  };

  static Handle create(HostCall destructor, unsigned references);

  void retain(unsigned count) { change(count, 0); }
  // Does nothing if the program has fewer references than that.
  void release(unsigned count) { change(-int64_t{count}, 0); }

 private:
  UserObject(HostCall destructor, unsigned references) : destructor_(destructor), references_(references) {}
  void change(int64_t references, int64_t holds);

  const HostCall destructor_;
  Handle handle_ = nullptr;
  SpinLock lock_;
  int64_t references_;
  int64_t holds_ = 0;
};

}  // namespace coxa::graph
