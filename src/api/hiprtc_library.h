// How the runtime reaches libhiprtc, which it loads only at the first use.
#pragma once

namespace coxa::api {

// The address of one of its functions, or null, with a message, if the library cannot be loaded. Any thread.
void* find_in_hiprtc(const char* name);

}  // namespace coxa::api
