// How the queues run kernels: what they supply (memory, a dispatch) and what they get (resumable workgroups).
#pragma once

#include <hsa/hsa.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "softgpu/isa/target.h"

namespace coxa::isa {

// GPU addresses [begin, end), which the host reaches at `address + host_offset` (modulo 2^64).
struct Region {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t host_offset = 0;
  bool writable = false;
  bool system_atomics = true;  // false for fine-grained host memory across a link that has no PCIe atomics
};

// One GPU's address map. Any thread may call.
class Memory {
 public:
  virtual ~Memory() = default;

  // The region that holds `address`; an empty one if there is none.
  virtual Region find(uint64_t address) const = 0;

  // Must advance whenever a region that find() gave shrinks, moves or loses rights. A workgroup keeps the regions that
  // it has found, and compares this at the start of each run().
  std::atomic<uint64_t> generation = 0;
};

// What a running kernel asks of its device. Any thread may call.
class Services {
 public:
  virtual ~Services() = default;

  // s_sendmsg MSG_INTERRUPT. `payload` is M0, which holds the id of a signal's event.
  virtual void interrupt(uint32_t payload) = 0;

  // The constant 100 MHz counter, which is also the shader clock.
  virtual uint64_t clock() const = 0;
};

class DispatchObserver;
class GlobalSync;

struct Dispatch {
  hsa_kernel_dispatch_packet_t packet;
  uint64_t packet_address = 0;              // where the kernel reads the packet; must hold it until the dispatch ends
  uint64_t queue_address = 0;               // the amd_queue_t
  uint64_t id = 0;                          // the packet's index in its queue
  uint64_t resident_workgroups = 1;         // how many the hardware would hold at once, all of which must make progress
  std::shared_ptr<GlobalSync> global_sync;  // if the queue has been given the unit
  DispatchObserver* observer = nullptr;     // must last as long as the launch
};

struct Fault {
  enum class Kind : uint8_t { memory, illegal_instruction, trap };

  Kind kind = Kind::memory;
  bool write = false;          // memory
  bool system_atomic = false;  // memory
  uint64_t address = 0;        // memory
  uint32_t trap_id = 0;        // trap: 2 is abort() or a failed assertion
  uint64_t pc = 0;
  std::array<uint32_t, 3> workgroup{};
  std::array<uint32_t, 3> work_item{};
  std::string detail;  // such as "store of 4 bytes", or the name of an unsupported instruction
};

// A dispatch made ready to run. Threads share it.
class Launch {
 public:
  virtual ~Launch() = default;
  virtual uint64_t workgroup_count() const = 0;

  // What runs it, for the log: "interpreter" or "jit".
  virtual const char* engine() const = 0;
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

  // Runs for about `slice` wave instructions, each of which takes some 10 ns. Every wave gets a turn.
  virtual State run(uint32_t slice) = 0;

  // Why run() returned `faulted`.
  virtual const Fault& fault() const = 0;
};

// One GPU's means of running code, with its cache of decoded kernels. Any thread may call.
class Engine {
 public:
  // The high halves of flat addresses that reach LDS and private memory; each window is 4 GiB.
  static constexpr uint64_t kSharedAperture = uint64_t{1} << 48;
  static constexpr uint64_t kPrivateAperture = uint64_t{2} << 48;

  virtual ~Engine() = default;

  // Never fails: the workgroups of a dispatch whose descriptor is unreadable or wrong fault when they run. The engine
  // backs private memory itself, by the packet's private_segment_size, and needs no scratch from the queue.
  virtual std::unique_ptr<Launch> prepare(const Dispatch& dispatch) = 0;

  virtual std::unique_ptr<Workgroup> make_workgroup() = 0;

  // Code memory may have changed. Launches that are already prepared keep the code that they have.
  virtual void invalidate_code() = 0;
};

// Why this host cannot run kernels; null if it can. Ask before make_engine().
const char* missing_host_feature();

// `memory` and `services` must outlive the engine, and the engine its launches and workgroups.
std::unique_ptr<Engine> make_engine(Target target, const Memory& memory, Services& services);

// For the handler of SIGSEGV and SIGBUS, which must be installed with SA_NODEFER. If the engine was reaching GPU memory
// on this thread, jumps out of the handler and makes that a memory fault; otherwise returns.
void recover_from_host_fault(const void* host_address);

}  // namespace coxa::isa
