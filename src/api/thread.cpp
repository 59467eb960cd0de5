#include "api/thread.h"

#include <pthread.h>

#include "api/process.h"
#include "base/host_tools.h"

namespace coxa::api {

Thread& Thread::create() {
  // A key's destructor runs after those of thread_local objects, which may call HIP, and not at all in exit().
  static const pthread_key_t key = [] {
    pthread_key_t made = {};
    pthread_key_create(&made, [](void* thread) {
      const InsideRuntime inside;
      self_ = nullptr;
      if (!is_late_child()) delete static_cast<Thread*>(thread);
    });
    return made;
  }();
  self_ = new Thread;
  pthread_setspecific(key, self_);
  return *self_;
}

Thread::~Thread() {
  for (const auto& [index, stream] : own_streams_) stream->close();
}

Stream& Thread::own_stream(const Device& on) {
  Ref<Stream>& stream = own_streams_[on.index];
  if (!stream) stream = make_ref<Stream>(on, Stream::Kind::blocking);
  return *stream;
}

}  // namespace coxa::api
