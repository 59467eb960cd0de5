// What every generated entry point does around its verb: start the runtime, trace, stop exceptions, record the error.
#pragma once

#include <initializer_list>

#include "api/call.h"
#include "api/process.h"
#include "observe/tracer.h"

namespace coxa::api {

struct Export {
  const char* name;
  void* address;
  uint32_t number;  // in AMD's tracers; zero if it has none
};
// In the order of functions.tsv.
std::span<const Export> exports();

// One of libhiprtc's functions, which is loaded at the first use; or null, with a message. Any thread.
void* find_in_hiprtc(const char* name);

// Whether anything follows the calls: a log, a trace, a tracer or ThreadSanitizer.
// Set by the first call, so that it needs no constructor.
enum class Tracing : uint8_t { off, on, unknown };
inline constinit std::atomic<Tracing> tracing = Tracing::unknown;

// Overrides what COXA_LOG asked for.
void log_calls(bool on);
// Call it when a tracer has come or gone.
void review_tracing();

// An argument, as the trace prints it and as a tracer gets it.
struct TracedArgument {
  // `pointee` is a null pointer of the argument's type, if that is declared as a pointer to an object.
  template <class T, class Pointee = void>
  TracedArgument(const char* name, const T& value, Pointee* /*pointee*/ = nullptr)
      : name(name), value(&value), type(&kType<T, Pointee>) {}

  template <class T>
  static std::string print_as(const void* value) {
    const T& typed = *static_cast<const T*>(value);
    if constexpr (std::is_same_v<T, const char*>) {
      return typed ? in_quotes(typed) : "null";
    } else if constexpr (std::is_same_v<T, dim3>) {
      return coxa::format("{}x{}x{}", typed.x, typed.y, typed.z);
    } else if constexpr (std::is_pointer_v<T>) {
      return coxa::format("{:#x}", reinterpret_cast<uintptr_t>(typed));
    } else if constexpr (std::is_enum_v<T>) {
      return coxa::format("{}", static_cast<int>(typed));
    } else if constexpr (std::is_arithmetic_v<T>) {
      return coxa::format("{}", typed);
    } else {
      return "{...}";
    }
  }

  struct Type {
    std::string (*print)(const void*);
    observe::TracerArgument::Shape shape, pointee;
  };
  template <class T>
  static constexpr observe::TracerArgument::Shape shape_of() {
    if constexpr (std::is_object_v<T> && requires { sizeof(T); }) return {sizeof(T), alignof(T)};
    return {};
  }
  template <class T, class Pointee>
  static constexpr Type kType = {print_as<T>, shape_of<T>(), shape_of<Pointee>()};

  const char* name;
  const void* value;
  const Type* type;
};

class Entry {
 public:
  // functions.tsv explains the first three.
  static constexpr unsigned kCold = 1, kQuiet = 2, kUnsafe = 4, kPerThread = 8;

  Entry(unsigned index, unsigned flags) : thread_(Thread::current()), index_(index), flags_(flags) {}
  ~Entry() {
    if (traced_) [[unlikely]]
      finish_trace();
  }

  Call call() const { return {thread_, (flags_ & kPerThread) != 0}; }
  static bool traced() { return __builtin_expect(tracing.load(std::memory_order_relaxed) != Tracing::off, false); }
  [[gnu::cold]] void trace(std::initializer_list<TracedArgument> arguments);

  // Whether the verb may run. If not, refusal() says why.
  bool admit() { return flags_ & kCold || (!(flags_ & kUnsafe) && runtime_is_usable()) || admit_slowly(); }
  Status refusal() { return std::move(refusal_); }

  hipError_t leave(const Status& status) {
    if (!status.ok()) [[unlikely]]
      return leave_failing(status);
    if (!(flags_ & kQuiet)) thread_.last_result = hipSuccess;
    return hipSuccess;
  }
  // Call inside a catch block.
  hipError_t leave_by_exception();

 private:
  struct TracedCall;

  [[gnu::cold]] void finish_trace();
  bool admit_slowly();
  hipError_t leave_failing(const Status& status);

  Thread& thread_;
  const unsigned index_;
  const unsigned flags_;
  Status refusal_;
  TracedCall* traced_ = nullptr;  // owned
};

}  // namespace coxa::api
