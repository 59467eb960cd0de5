#include "graph/user_object.h"

namespace coxa::graph {

UserObject::Handle UserObject::create(HostCall destructor, unsigned references) {
  const Ref object(new UserObject(destructor, references));
  return object->handle_ = Handles<UserObject>::insert(object);
}

void UserObject::change(int64_t references, int64_t holds) {
  {
    const std::scoped_lock lock(lock_);
    if (references_ + references < 0) return;
    references_ += references;
    holds_ += holds;
    if (references_ != 0 || holds_ != 0) return;
  }
  // Only one caller can erase the handle, so the destructor runs once whatever races with it.
  if (Handles<UserObject>::erase(handle_)) destructor_.function(destructor_.data);
}

}  // namespace coxa::graph
