#include "hsa/rocr_lifetime.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <mutex>
#include <unordered_set>

#include "base/host_tools.h"
#include "base/imports.h"
#include "base/ref.h"
#include "hsa/rocr.h"

namespace coxa::hsa {
namespace {

// ROCR refers to some of its heap blocks only from GPU memory, or by a pointer into their middle. A leak checker finds
// them here instead.
struct Blocks {
  std::mutex mutex;
  std::unordered_set<void*> live;
};

void* remember(void* block) {
  const std::scoped_lock lock(immortal<Blocks>().mutex);
  immortal<Blocks>().live.insert(block);
  return block;
}

void* forget(void* block) {
  const std::scoped_lock lock(immortal<Blocks>().mutex);
  immortal<Blocks>().live.erase(block);
  return block;
}

struct ThreadStart {
  void* (*body)(void*);
  void* argument;
};

// ROCR joins its threads only as it shuts down. ThreadSanitizer reports one that has ended and was not joined.
void* run_thread(void* start) {
  const OwnThread own;
  const ThreadStart what = *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(start));
  what.body(what.argument);
  while (true) pause();
}

int create_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) {
  auto* start = new ThreadStart{body, argument};
  const int error = pthread_create(thread, attributes, run_thread, start);
  if (error != 0) delete start;
  return error;
}

Status redirect(std::initializer_list<Redirection> redirections) {
  return redirect_imports_at(reinterpret_cast<const void*>(hsa_status_string), redirections);
}

Status remember_blocks() {
  const auto release = +[](void* block) { ::operator delete(forget(block)); };
  return redirect({{"malloc", +[](size_t size) { return remember(std::malloc(size)); }},
                   {"calloc", +[](size_t count, size_t size) { return remember(std::calloc(count, size)); }},
                   {"free", +[](void* block) { std::free(forget(block)); }},
                   {"_Znwm", +[](size_t size) { return remember(::operator new(size)); }},
                   {"_ZdlPv", release},
                   {"_ZdlPvm", release}});
}

}  // namespace

Status keep_rocr_to_the_end() {
  // ROCR makes its allocators and tables as it needs them, later than the program made its own static objects. So they
  // would be destroyed first, and be gone when those objects' destructors call HIP.
  TRY(redirect({{"__cxa_atexit", +[](void (*)(void*), void*, void*) { return 0; }}}));
  // The few tables that it made as it loaded cannot be spared that, but stay usable if their memory is not freed.
  std::atexit([] {
    const auto keep = +[](void* block) { return under_leak_checker() ? remember(block) : block; };
    (void)redirect({{"_ZdlPv", keep}, {"_ZdlPvm", keep}});
  });
  if (under_leak_checker()) TRY(remember_blocks());
  return under_valgrind() || under_thread_sanitizer() ? redirect({{"pthread_create", create_thread}}) : Status();
}

}  // namespace coxa::hsa
