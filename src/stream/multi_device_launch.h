// A launch on each of several devices at once.
#pragma once

#include "stream/stream.h"

namespace coxa {

struct DeviceLaunch {
  Ref<Stream> stream;
  Launch launch;  // valid
};

// With `meet_before`, no part starts until the earlier work of all the streams is done; with `meet_after`, their later
// work waits for all the parts. It cannot be captured.
Status launch_together(std::span<DeviceLaunch> parts, bool meet_before, bool meet_after);

}  // namespace coxa
