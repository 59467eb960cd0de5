// What the rest of this folder needs to know of the host task that the thread may be running.
#pragma once

#include "stream/marker.h"

namespace coxa {

// Fails if the marker cannot fall until the calling thread's task has returned.
Status check_host_task_may_wait(const Marker& marker);

}  // namespace coxa
