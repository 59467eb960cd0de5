// How the queues run kernels: they give an engine a dispatch, and then start, poll and perhaps cancel it.
#pragma once

#include <hsa/hsa.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace coxa::isa {

// What a running kernel asks of its device. Any thread may call.
class Services {
 public:
  virtual ~Services() = default;

  // s_sendmsg MSG_INTERRUPT. `payload` is M0, which holds the id of a signal's event.
  virtual void interrupt(uint32_t payload) = 0;

  // The constant 100 MHz counter, which is also the shader clock.
  virtual uint64_t clock() const = 0;
};

class GlobalSync;

// What resident workgroups take up: wave slots, vector registers, scalar registers and bytes of LDS.
using Room = std::array<uint64_t, 4>;

struct Dispatch {
  hsa_kernel_dispatch_packet_t packet;
  uint64_t packet_address = 0;  // where the kernel reads the packet; must hold it until the dispatch ends
  uint64_t queue_address = 0;   // the amd_queue_t
  uint64_t id = 0;              // the packet's index in its queue
  uint32_t wave_size = 64;
  uint64_t resident_workgroups = 1;         // how many an idle GPU would hold at once, all of which must make progress
  Room workgroup_room{};                    // what each of those keeps from other dispatches
  std::shared_ptr<GlobalSync> global_sync;  // if the queue has been given the unit
  uint16_t unit_ids = 1;  // a bit for each number by which the units that may run it go, in a wave's hardware id
};

struct Fault {
  enum class Kind : uint8_t {
    memory,
    illegal_instruction,
    trap,
    refused,  // the engine cannot run the kernel; only `detail` is set
    lost,     // likewise, but the engine has failed while it ran
  };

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

struct Access;

// Fills in a memory fault whose address is set. With no access, the engine was reading for itself.
void describe_access(Fault& fault, const Access* access);

// One dispatch in an engine's hands. One thread at a time may call, and no call waits for the kernel to end.
class Execution {
 public:
  virtual ~Execution() = default;

  // What will run it, for the log: "interpreter", "jit" or "nvidia".
  virtual const char* engine() const = 0;

  // Lets it run; at most once. The kernel sees what the caller has written. A short one may run here and now.
  virtual void start() = 0;

  // In place of start(), if it can: lets it run as soon as `earlier`, of the same engine, has ended.
  virtual bool follow(Execution& /*earlier*/) { return false; }

  // Whether it has finished or faulted; only after start(). The answer true publishes the kernel's writes and fault()
  // to the caller, who must then ask no more.
  virtual bool poll() = 0;

  // Abandons it, started or not. The caller may then only drop it.
  virtual void cancel() = 0;

  virtual const std::optional<Fault>& fault() const = 0;
};

// One GPU's means of running code. It must outlive its executions. Any thread may call.
class Engine {
 public:
  virtual ~Engine() = default;

  // Never fails: a dispatch whose descriptor is unreadable or wrong faults when it runs. The engine backs private
  // memory itself, by the packet's private_segment_size, and needs no scratch from the queue.
  virtual std::shared_ptr<Execution> take(const Dispatch& dispatch) = 0;

  // A hint that a valid packet will be taken, for an engine that must compile before it can run anything.
  virtual void expect(const hsa_kernel_dispatch_packet_t& /*packet*/) {}

  // Code memory may have changed. Dispatches that it has already taken keep the code that they have.
  virtual void invalidate_code() = 0;
};

}  // namespace coxa::isa
