// Every function that the engine looks for. Those that answers.cpp does not define refuse.
#include "softgpu/nvidia/cuda.h"

namespace coxa::nvidia {

constexpr int kNotSupported = 801;

#define COXA_REFUSE(name, ...) \
  extern "C" [[gnu::weak, gnu::visibility("default")]] int name(__VA_ARGS__) { return kNotSupported; }
COXA_CUDA_FUNCTIONS(COXA_REFUSE)

}  // namespace coxa::nvidia
