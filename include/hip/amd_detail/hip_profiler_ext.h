// A private name in AMD's headers, which programs include all the same.
#pragma once

#include <hip/api/records.h>
#include <hip/hip_runtime_api.h>
