// The tools that people watch their host code with: the sanitizers and Valgrind.
#pragma once

namespace coxa {

bool under_valgrind();
bool under_leak_checker();
// False if Coxa itself is built with it, and so has nothing to hide.
bool under_thread_sanitizer();
// For memory that another thread may have used and freed.
void order_after_earlier_calls();

// ThreadSanitizer sees the runtime's calls of memcpy and free, but not the atomics and signals that order them. While
// one of these exists, it ignores the thread. As the program's call begins and ends, it learns what HIP orders instead:
// host functions come after the calls that queued them, and before the calls that waited for them.
class InsideRuntime {
 public:
  InsideRuntime();
  InsideRuntime(const InsideRuntime&) = delete;
  ~InsideRuntime();
};

// Undoes that while the runtime calls a function of the program's.
class InsideProgram {
 public:
  InsideProgram();
  InsideProgram(const InsideProgram&) = delete;
  ~InsideProgram();

 private:
  int depth_;
};

// Goes on the stack of a thread that the runtime or ROCR starts, and that may still run at exit.
class OwnThread {
 public:
  OwnThread();

 private:
  InsideRuntime inside_;
  // The C library points only into the middle of a thread's table of variables, which Valgrind takes for a leak.
  [[maybe_unused]] const void* volatile variables_;
};

}  // namespace coxa
