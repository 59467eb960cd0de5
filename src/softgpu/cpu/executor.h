// What the interpreter and the JIT each supply: workgroups that a host thread can run a slice at a time.
#pragma once

#include <memory>

#include "softgpu/cpu/isa_names.h"
#include "softgpu/isa/engine.h"

namespace coxa::cpu {

class DispatchObserver;

// A dispatch made ready to run. It does not change, so any thread may call.
class Launch {
 public:
  virtual ~Launch() = default;
  virtual uint64_t workgroup_count() const = 0;

  // What runs it, for the log: "interpreter" or "jit".
  virtual const char* engine() const = 0;
};

// Consecutive workgroups of a launch.
struct Batch {
  uint64_t next = 0, end = 0;

  uint64_t size() const { return end - next; }
};

// The registers, LDS and scratch of one resident workgroup. Making one is dear and starting one is cheap, so keep and
// reuse them, across dispatches too. One thread at a time may use it; it may change threads between calls.
class Workgroup {
 public:
  enum class State : uint8_t {
    done,
    preempted,  // the slice ran out
    waiting,    // it slept, so it probably waits for another workgroup or for the host
    faulted,
  };

  virtual ~Workgroup() = default;

  // Becomes workgroup `index` of `launch`, counting along x, then y, then z, and forgets any unfinished one. The launch
  // must live until the last run().
  virtual void start(const Launch& launch, uint64_t index) = 0;

  // Runs for about as long as `slice` wave instructions of 10 ns. Every wave gets a turn. Each time that it finishes,
  // it may take the next workgroup from `rest` and run that likewise. The state is that of the last.
  virtual State run(uint32_t slice, Batch& rest) = 0;

  // Why run() returned `faulted`.
  virtual const Fault& fault() const = 0;
};

// Holds one GPU's translated code. It must outlive its launches and workgroups. Any thread may call.
class Executor {
 public:
  virtual ~Executor() = default;

  // Never fails: see isa::Engine::take(). An observer must last as long as the launch.
  virtual std::unique_ptr<Launch> prepare(const Dispatch& dispatch, DispatchObserver* observer) = 0;

  virtual std::unique_ptr<Workgroup> make_workgroup() = 0;

  // Code memory may have changed. Launches that are already prepared keep the code that they have.
  virtual void invalidate_code() = 0;
};

}  // namespace coxa::cpu
