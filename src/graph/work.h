// What a node does.
//
// Work never changes once it is made. Graphs, their clones and their executables share it, and setting a node's
// parameters puts new work in its place. So a launch that is already queued cannot be disturbed.
#pragma once

#include <optional>
#include <string>
#include <typeinfo>
#include <variant>
#include <vector>

#include "stream/argument_block.h"
#include "stream/event.h"

namespace coxa::graph {

class Work : public RefCounted {
 public:
  // How it reaches a device.
  enum class Manner : uint8_t {
    nothing,    // it only orders other nodes
    packet,     // it is a PacketWork, whose packet each launch copies
    submitted,  // each launch calls submit()
    waits,      // the same, and it may wait for the program or for other work for any length of time
  };

  explicit Work(hipGraphNodeType type, Manner manner = Manner::nothing, const Device* device = nullptr)
      : type(type), manner(manner), device(device) {}
  // The work of an empty node.
  static const Ref<const Work>& empty();

  // The caller keeps this object until what it queued has finished.
  virtual Status submit(Stream&) const { return {}; }
  // Whether it may take the place of `old`, of the same type, in an executable.
  virtual hipGraphExecUpdateResult may_replace(const Work& /*old*/) const { return hipGraphExecUpdateSuccess; }

  // Null unless it is a T. A node's type is not enough: its work in an executable may be of another class.
  template <class T>
  const T* as() const {
    return type == T::kType && typeid(*this) == typeid(T) ? static_cast<const T*>(this) : nullptr;
  }

  const hipGraphNodeType type;
  Manner manner;
  const Device* device;  // null if any will do
};

// A large graph's work is scattered far beyond the caches, so a pass over it asks for it this many nodes ahead.
constexpr size_t kPrefetchDistance = 12;

using WorkResult = Result<Ref<const Work>>;

// Work that may be one launch, with its packet and arguments built ahead. An executable waits for those to land.
class PacketWork : public Work {
 public:
  using Work::Work;

  Status encode(const Launch& launch);

  hsa::Packet packet;
  ArgumentBlock arguments;
};

// Work that one of the runtime's own kernels may do.
class BuiltinWork : public PacketWork {
 public:
  using PacketWork::PacketWork;

  Status encode(const BuiltinLaunch& builtin);

 private:
  std::array<Ref<Allocation>, 2> touched_;
};

struct KernelAttributes {
  hipAccessPolicyWindow window = {};
  int cooperative = 0;
  int priority = 0;
  hipLaunchMemSyncDomain domain = hipLaunchMemSyncDomainDefault;
  hipLaunchMemSyncDomainMap domain_map = {};
};

class KernelWork final : public PacketWork {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeKernel;

  // The launch must be valid. Its arguments are copied.
  static WorkResult make(Launch&& launch, const KernelAttributes& attributes);

  Status submit(Stream& stream) const override { return stream.dispatch(launch); }
  hipGraphExecUpdateResult may_replace(const Work& old) const override;

  Launch launch;  // its arguments are packed, and this object's own
  const KernelAttributes attributes;

 private:
  KernelWork(Launch&& launch, const KernelAttributes& attributes)
      : PacketWork(kType), launch(std::move(launch)), attributes(attributes) {}
};

// The work of copies, fills and words takes checked values. It runs on `near` unless its memory is another device's.
class CopyWork final : public BuiltinWork {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeMemcpy;

  // They have fields that no copy needs, which the getter of their kind gives back.
  using Given = std::variant<std::monostate, hipMemcpy3DParms, HIP_MEMCPY3D>;

  static WorkResult make(const Device& near, const Copy& copy, const Given& as_given = {});

  Status submit(Stream& stream) const override;
  hipGraphExecUpdateResult may_replace(const Work& old) const override;

  const Copy copy;
  const Given as_given;

 private:
  CopyWork(const Device& device, const Copy& copy, const Given& as_given)
      : BuiltinWork(kType, Manner::nothing, &device), copy(copy), as_given(as_given) {}

  bool on_engine_ = false;
};

class FillWork final : public BuiltinWork {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeMemset;

  static WorkResult make(const Device& near, const Fill& fill, size_t given_pitch);

  hipGraphExecUpdateResult may_replace(const Work& old) const override;

  const Fill fill;
  const size_t given_pitch;  // for the getter: a fill of one row needs none

 private:
  FillWork(const Device& device, const Fill& fill, size_t given_pitch)
      : BuiltinWork(kType, Manner::nothing, &device), fill(fill), given_pitch(given_pitch) {}
};

// Waits for words of memory and writes them, one after another.
class WordsWork final : public Work {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeBatchMemOp;

  // The node's parameters, for its getter. A captured word has none.
  struct Given {
    hipCtx_t context;
    std::vector<hipStreamBatchMemOpParams> operations;
  };

  static WorkResult make(const Device& device, std::vector<MemoryWord> words, Given given = {});

  Status submit(Stream& stream) const override;

  const std::vector<MemoryWord> words;
  const Given given;

 private:
  WordsWork(const Device& device, std::vector<MemoryWord> words, Given given)
      : Work(kType, Manner::submitted, &device), words(std::move(words)), given(std::move(given)) {}
};

class HostWork final : public Work {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeHost;

  explicit HostWork(const HostCall& call) : Work(kType, Manner::waits), call(call) {}
  Status submit(Stream& stream) const override { return stream.call_program(call); }

  const HostCall call;
};

class RecordWork final : public Work {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeEventRecord;

  explicit RecordWork(const Ref<Event>& event) : Work(kType, Manner::submitted, &event->device), event(event) {}
  Status submit(Stream& stream) const override { return event->record(stream); }

  const Ref<Event> event;
};

// Waits for the event as it stands when the graph is launched.
class WaitWork final : public Work {
 public:
  static constexpr hipGraphNodeType kType = hipGraphNodeTypeWaitEvent;

  explicit WaitWork(const Ref<Event>& event) : Work(kType, Manner::waits), event(event) {}
  Status submit(Stream& stream) const override { return event->make_wait(stream); }

  const Ref<Event> event;
};

// The work that does what the stream would do with the operation.
WorkResult make_work(const Stream& stream, const Operation& operation);

}  // namespace coxa::graph
