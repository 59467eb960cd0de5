#include "api/process.h"

#include <pthread.h>

#include "api/context.h"
#include "base/log.h"
#include "graph/state.h"
#include "hsa/system.h"
#include "library/registry.h"
#include "memory/state.h"
#include "observe/observe.h"
#include "stream/scheduler.h"
#include "stream/state.h"
#include "stream/stream.h"

namespace coxa::api {
namespace {

constinit std::atomic<bool> late_child = false;

Status start() {
  pthread_atfork(nullptr, nullptr, [] {
    late_child = true;
    running = false;
  });
  TRY(hsa::start());
  observe::start();
  for (const Device& device : hsa::devices()) {
    device.states = {new ApiState(device), new graph::GraphState(device), new StreamState(device),
                     new LibraryState(device), new MemoryState(device)};
  }
  TRY(Scheduler::get().start());
  Module::run_kernel = run_module_kernel;
  TRY(Registry::get().publish_managed());
  running = true;
  return {};
}

// Prints a loud failure now, so that the calls which go on returning it need not.
Status say_once(const Status& status) {
  if (status.is_loud()) write_log_line(status.message());
  return {status.code(), std::string(status.message())};
}

}  // namespace

Status start_runtime() {
  if (late_child) {
    [[clang::no_destroy]] static const Status forked = say_once(
        fail(hipErrorNotInitialized, "HIP cannot be used in a process forked after the first HIP call").loud());
    return forked;
  }
  [[clang::no_destroy]] static const Status started = say_once(start());
  return started.ok() ? hsa::health() : started;
}

bool is_late_child() { return late_child; }

}  // namespace coxa::api
