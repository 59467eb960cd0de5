#include "base/host_tools.h"

#include <cstdlib>
#include <cstring>
#include <utility>

// Null unless the program has a sanitizer's runtime.
extern "C" {
[[gnu::weak]] void __lsan_ignore_object(const void* block);
[[gnu::weak]] void __tsan_acquire(void* token);
[[gnu::weak]] void __tsan_release(void* token);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);  // reads too
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
}

namespace coxa {
namespace {

char calls_begun, host_functions_ended;
thread_local int depth = 0;

}  // namespace

bool under_valgrind() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return preloaded && std::strstr(preloaded, "/vgpreload_core");
}

bool under_leak_checker() { return &__lsan_ignore_object || under_valgrind(); }

bool under_thread_sanitizer() { return !__has_feature(thread_sanitizer) && &__tsan_acquire; }

void order_after_earlier_calls() {
  if (under_thread_sanitizer()) __tsan_acquire(&calls_begun);
}

InsideRuntime::InsideRuntime() {
  if (!under_thread_sanitizer() || depth++ != 0) return;
  __tsan_release(&calls_begun);
  AnnotateIgnoreWritesBegin(__FILE_NAME__, __LINE__);
}

InsideRuntime::~InsideRuntime() {
  if (!under_thread_sanitizer() || --depth != 0) return;
  AnnotateIgnoreWritesEnd(__FILE_NAME__, __LINE__);
  __tsan_acquire(&host_functions_ended);
}

InsideProgram::InsideProgram() : depth_(std::exchange(depth, 0)) {
  if (depth_ == 0) return;
  AnnotateIgnoreWritesEnd(__FILE_NAME__, __LINE__);
  __tsan_acquire(&calls_begun);
  __tsan_acquire(&host_functions_ended);
}

InsideProgram::~InsideProgram() {
  if (depth_ == 0) return;
  depth = depth_;
  __tsan_release(&host_functions_ended);
  AnnotateIgnoreWritesBegin(__FILE_NAME__, __LINE__);
}

// The thread pointer leads to a header whose second word points at the table's second entry.
OwnThread::OwnThread() : variables_(static_cast<char* const*>(__builtin_thread_pointer())[1] - 2 * sizeof(void*)) {}

}  // namespace coxa
