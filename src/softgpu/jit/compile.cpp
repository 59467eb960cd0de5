// Loads the backend, and keeps it from running while exit() destroys LLVM's static objects.
#include "softgpu/jit/compile.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "base/ref.h"
#include "base/sibling.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

constexpr uint32_t kMostStackBytes = 512 * 1024;

struct Backend {
  std::mutex mutex;
  GenerateFunction* generate = nullptr;
  std::string problem;  // why it could not be loaded
  std::atomic<bool> closed = false;
  std::atomic<pid_t> user = 0;  // the process, since a forked child has no thread that could release the mutex
};

void close_backend() {
  Backend& backend = immortal<Backend>();
  backend.closed = true;
  if (backend.user == getpid()) const std::scoped_lock wait(backend.mutex);
}

// Needs the lock.
void open(Backend& backend) {
  if (backend.generate || !backend.problem.empty() || backend.closed) return;
  void* library = open_sibling_library(kBackendLibrary);
  if (!library) library = dlopen(kBackendLibrary, RTLD_NOW | RTLD_NODELETE);
  if (library) backend.generate = reinterpret_cast<GenerateFunction*>(dlsym(library, kGenerateSymbol));
  if (!backend.generate) backend.problem = dlerror();
  std::atexit(close_backend);
}

std::unique_lock<std::mutex> lock_and_open(Backend& backend) {
  backend.user = getpid();
  std::unique_lock lock(backend.mutex);
  open(backend);
  return lock;
}

}  // namespace

CompiledUnit compile(const Unit& unit) {
  CompiledUnit compiled;
  try {
    Plan plan = make_plan(unit);
    Backend& backend = immortal<Backend>();
    const std::unique_lock lock = lock_and_open(backend);
    compiled.native.problem = backend.closed                       ? "the process is exiting"
                              : plan.stack_bytes > kMostStackBytes ? "it needs too much stack"
                                                                   : backend.problem;
    if (compiled.native.problem.empty()) backend.generate(plan, compiled.native);
    compiled.resources = std::move(plan.resources);
    compiled.resources.parameters = std::move(plan.graph.parameters);
    compiled.frame_bytes = plan.frame_bytes;
  } catch (const std::exception& failure) {
    compiled.native = {.problem = failure.what()};
  }
  return compiled;
}

void load_backend() { lock_and_open(immortal<Backend>()); }

// A thread's own objects are destroyed before any static one, even one that LLVM made a moment ago.
void finish_compiling_before_exit() {
  struct Closer {
    ~Closer() { close_backend(); }
  };
  if (gettid() == getpid()) thread_local const Closer closer;
}

}  // namespace coxa::jit
