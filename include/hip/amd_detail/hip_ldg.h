// A private name in AMD's headers, which programs include all the same.
#pragma once

#include <hip/device_functions.h>
