// How the first HIP compiler launched kernels. What programs wanted of it is now in the header below.
#pragma once

#include <hip/hip_runtime.h>
