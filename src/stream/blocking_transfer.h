// Copies and fills that name no stream. They wait, unless only the device's later work could tell.
#pragma once

#include "stream/stream.h"

namespace coxa {

// `stream` is the thread's default one. Neither can be captured.
Status run_blocking(Stream& stream, const Copy& copy);
Status run_blocking(Stream& stream, const Fill& fill);
// It takes its turn on the null streams of all three devices.
Status copy_between_peers(const Device& current, const Device& to, const Device& from, const Copy& copy);

}  // namespace coxa
