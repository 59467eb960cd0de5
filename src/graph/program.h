// A compiled graph: its packets, and the steps that queue them.
#pragma once

#include "graph/schedule.h"

namespace coxa::graph {

// Why one graph's parameters cannot be given to another's program.
struct Mismatch {
  hipGraphExecUpdateResult reason = hipGraphExecUpdateSuccess;
  hipGraphNode_t node = nullptr;
};

// Not thread-safe. Its owner keeps it, and any work that it gives up, until the launches that use them have finished.
class Program {
 public:
  using Markers = std::vector<Ref<Marker>>;

  static Result<Program> compile(Outline outline, hipGraphNode_t& culprit);

  // Queues it behind the stream's work, under no null-stream rules. `completion`, if any, falls by one at its end.
  // `scratch` is the caller's so that its room is allocated once.
  Status submit(Stream& stream, const Marker* completion, Markers& scratch) const;
  // Takes one from `completion` once the stream's work is done, in place of a submit() that failed.
  static void signal_completion(Stream& stream, const Marker& completion);
  // Where it starts and ends, if it is submitted to that stream.
  const Device& device(const Stream& stream) const {
    return schedule_.lanes[0] ? *schedule_.lanes[0] : stream.device();
  }

  const Outline& outline() const { return outline_; }
  const Work& work(uint32_t item) const { return *outline_.items[item].work; }
  // Not within conditional bodies.
  std::optional<uint32_t> find(hipGraphNode_t node) const;

  // Whether `other` has the shape of the run of `length` items from `first`, and work that may replace that run's.
  std::optional<Mismatch> compare(const Outline& other, uint32_t first, uint32_t length) const;
  // Returns the old work. Call reschedule() before the next submit().
  Ref<const Work> replace(uint32_t item, Ref<const Work> work);
  void reschedule();

  bool is_enabled(uint32_t item) const { return disabled_.empty() || !disabled_[item]; }
  void set_enabled(uint32_t item, bool enabled);
  // Takes the node handles and the enabled states of `old`, of the same shape.
  void inherit(const Program& old);

 private:
  Program(Outline outline, Schedule schedule);

  void write_packet(uint32_t item);
  void write_packets();
  Stream& lane_of(const Schedule::Step& step, Stream& origin) const;
  Status submit_steps(Stream& origin, const Marker* completion, Markers& markers) const;
  Status submit_observed(const Stream& launcher, Stream& origin, const Marker* completion, Markers& markers) const;

  Outline outline_;
  Schedule schedule_;
  std::vector<hsa::Packet> packets_;
  std::vector<bool> disabled_;  // by item, or empty
  bool stale_ = false;          // some work no longer fits the schedule
  // The first item of each run of nodes with consecutive handles, in order of handle.
  std::vector<std::pair<hipGraphNode_t, uint32_t>> index_;
};

}  // namespace coxa::graph
