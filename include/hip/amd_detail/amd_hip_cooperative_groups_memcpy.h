// A private name in AMD's headers, which programs include all the same.
#pragma once

#include <hip/cooperative_groups/memcpy_async.h>
