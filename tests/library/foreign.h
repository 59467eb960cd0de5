// What foreign.hip exports.
#pragma once

#include <hip/hip_runtime_api.h>

[[gnu::visibility("default")]] int devices_seen_early();
[[gnu::visibility("default")]] hipError_t launch_foreign_kernel();
