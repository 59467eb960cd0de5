#include "graph/user_object.h"

#include "base/host_tools.h"
#include "graph/graph.h"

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
  if (!Handles<UserObject>::erase(handle_)) return;
  const InsideProgram inside;
  destructor_.function(destructor_.data);
}

void Graph::retain(UserObject& object, unsigned count) {
  const std::scoped_lock lock(mutex_);
  for (HeldObject& held : own_contents().objects) {
    if (held.hold->object.get() != &object) continue;
    held.references += count;
    return;
  }
  own_contents().objects.push_back({make_ref<UserObject::Hold>(object), count});
}

void Graph::release(const UserObject& object, unsigned count) {
  Ref<UserObject::Hold> dropped;  // it may run the destructor, so it outlives the lock
  const std::scoped_lock lock(mutex_);
  std::vector<HeldObject>& objects = own_contents().objects;
  const auto held = std::ranges::find(objects, &object, [](const HeldObject& each) { return each.hold->object.get(); });
  if (held == objects.end() || held->references < count) return;
  held->references -= count;
  if (held->references > 0) return;
  dropped = std::move(held->hold);
  objects.erase(held);
}

}  // namespace coxa::graph
