#include "observe/observe.h"

#include <dlfcn.h>

#include <vector>

namespace coxa::observe {

void start() {
  auto& all = immortal<std::vector<Observer*>>();
  // The checker lives in the software GPU.
  void* gpu = dlopen("libcoxa-gpu.so", RTLD_NOW | RTLD_NOLOAD);
  if (Checker* checker = gpu ? reinterpret_cast<Checker* (*)()>(dlsym(gpu, "coxa_gpu_checker"))() : nullptr) {
    memory_observer = all.emplace_back(make_check_observer(*checker));
  }
  if (is_tracing()) all.push_back(make_trace_observer());
  observers = all;
}

}  // namespace coxa::observe
