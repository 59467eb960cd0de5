#include "graph/executable.h"

#include <algorithm>

#include "graph/conditional.h"
#include "hsa/system.h"
#include "stream/state.h"

namespace coxa::graph {
namespace {

constinit std::atomic<uint32_t> executables_made = 0;

Status check_switchable(const Work& work) {
  if (work.type == KernelWork::kType || work.type == CopyWork::kType || work.type == FillWork::kType) return {};
  return invalid("only kernel, copy and fill nodes can be disabled");
}

std::vector<MemoryUse> memory_of(const Outline& outline) {
  MemoryUses uses;
  if (!outline.claims.empty()) {
    for (const Outline::Item& item : outline.items) uses.add(*item.work);
  }
  return std::move(uses).list();
}

}  // namespace

Executable::Executable(Program program, uint64_t flags)
    : id(++executables_made), flags(flags), program_(std::move(program)), memory_(memory_of(program_.outline())) {}

Result<Ref<Executable>> Executable::create(const Graph& graph, uint64_t flags, hipGraphNode_t& culprit) {
  Outline outline = TRY(Outline::of(graph, culprit));
  Program program = TRY(Program::compile(std::move(outline), culprit));
  Ref executable(new Executable(std::move(program), flags));
  TRY(executable->take_claims(executable->program_.outline().claims));
  return executable;
}

Status Executable::take_claims(std::vector<Ref<Claim>> claims) {
  for (size_t taken = 0; taken < claims.size(); ++taken) {
    const void* holder = nullptr;
    if (claims[taken]->holder.compare_exchange_strong(holder, this) || holder == this) continue;
    for (const Ref<Claim>& claim : std::span(claims).first(taken)) {
      if (std::ranges::count(claims_, claim) == 0) claim->holder = nullptr;
    }
    return fail(hipErrorNotSupported, "a graph with memory or conditional nodes has one executable at a time");
  }
  std::erase_if(claims_, [&](const Ref<Claim>& claim) { return std::ranges::count(claims, claim) != 0; });
  release_claims();
  claims_ = std::move(claims);
  return {};
}

void Executable::release_claims() {
  for (const Ref<Claim>& claim : std::exchange(claims_, {})) claim->holder = nullptr;
}

void Executable::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  release_claims();
  retire_batches();
  const Ref<Stream> stream = std::move(last_stream_);
  if (batches_.empty()) return;
  lock.unlock();
  stream->timeline().retain(*this);
  // User objects and memory must go even if the program never turns to that stream again.
  stream->retire_unasked();
}

void Executable::retire_batches() {
  while (!batches_.empty() && batches_.front().unfinished->reached()) batches_.pop();
}

// Puts the launch after those on other streams, and gives the marker that it must count down.
Result<const Marker*> Executable::count_launch(Stream& stream) {
  retire_batches();
  const bool same_stream = last_stream_.get() == &stream;
  if (!batches_.empty()) {
    const Batch& last = batches_.back();
    // A count that something waits for must not rise again, and not all buses let the host and a device share one.
    if (same_stream && last.replaced.empty() && memory_.empty() && program_.device(stream).host_atomics) [[likely]] {
      last.unfinished->signal().raise();
      return last.unfinished.get();
    }
    if (!same_stream) stream.timeline().wait_for(last.unfinished);
  }
  batches_.push({TRY(Marker::create(stream.device(), Marker::Waking::no, Marker::Source::other))});
  batches_.back().unfinished->make_light(kNeverAcquired);  // the packet that it rides on has acquired
  if (!same_stream) last_stream_ = Ref(&stream);
  return batches_.back().unfinished.get();
}

Status Executable::submit(Stream& stream) {
  if (std::exchange(has_new_work_, false)) {
    for (const Device& device : hsa::devices()) device.state<StreamState>().argument_memory.wait_until_landed();
  }
  const Marker& unfinished = *TRY(count_launch(stream));
  Status status;
  if (!memory_.empty()) {
    status = MemoryBooks::get().begin_launch(memory_, flags & hipGraphInstantiateFlagAutoFreeOnLaunch, stream,
                                             batches_.back().unfinished);
  }
  stream.timeline().frontier.joined().follow(last_launch_);
  if (status.ok()) status = program_.submit(stream, &unfinished, scratch_);
  last_launch_.follow(stream.timeline().frontier.joined());
  // The count must still fall, and in its turn.
  if (!status.ok()) Program::signal_completion(stream, unfinished);
  unlaunched_.clear();
  return status;
}

Status Executable::launch(Stream& stream) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return invalid("the executable graph was destroyed");
  const std::scoped_lock whole(stream.graph_mutex);
  return stream.as_work([&] { return submit(stream); });
}

Status Executable::upload() {
  const std::scoped_lock lock(mutex_);
  return memory_.empty() ? Status() : MemoryBooks::get().upload(memory_);
}

void Executable::index_bodies(const Program& program, Turns& turns) const {
  for (uint32_t item = 0; item < program.outline().items.size(); ++item) {
    const hipGraphNode_t node = program.outline().items[item].node;
    if (node) bodies_.try_emplace(NodeName::of(node).graph, turns);
    const auto* conditional = program.work(item).as<ConditionalRun>();
    for (size_t body = 0; conditional && body < conditional->bodies().size(); ++body) {
      turns.push_back({item, body});
      index_bodies(*conditional->bodies()[body], turns);
      turns.pop_back();
    }
  }
}

Result<Executable::Path> Executable::path_to(hipGraphNode_t node) const {
  if (const std::optional<uint32_t> item = program_.find(node)) return Path{{}, &program_, *item};
  if (Turns turns; bodies_.empty()) index_bodies(program_, turns);
  if (const auto found = bodies_.find(NodeName::of(node).graph); found != bodies_.end()) {
    const Program* body = &program_;
    for (const Turn& turn : found->second) body = body->work(turn.item).as<ConditionalRun>()->bodies()[turn.body].get();
    if (const std::optional<uint32_t> item = body->find(node)) return Path{found->second, body, *item};
  }
  return invalid("the node was not in the graph that the executable was made from");
}

bool Executable::is_in_use(uint32_t item) const {
  return !batches_.empty() && (unlaunched_.empty() || !unlaunched_[item]);
}

// The old work of a body needs no keeping: if a launch uses it, so does the body that this one is a copy of.
void Executable::replace(Program& program, uint32_t item, Ref<const Work> work) {
  has_new_work_ = true;
  Ref<const Work> old = program.replace(item, std::move(work));
  if (&program != &program_ || !is_in_use(item)) return;
  batches_.back().replaced.push_back(std::move(old));
  unlaunched_.resize(program_.outline().items.size());
  unlaunched_[item] = true;
}

// `check` and then `edit` get the node's program and item. A body that queued launches read is copied for its first
// edit, and the copy takes all the others until the next launch.
template <class Check, class Edit>
Status Executable::edit(hipGraphNode_t node, Check check, Edit edit) {
  const std::scoped_lock lock(mutex_);
  const Path path = TRY(path_to(node));
  TRY(check(*path.program, path.item));
  retire_batches();
  Program* program = &program_;
  for (const auto [item, body] : path.turns) {
    const auto conditional = [&] { return program->work(item).template as<ConditionalRun>(); };
    if (!conditional()->is_unique() || (program == &program_ && is_in_use(item)))
      replace(*program, item, conditional()->copy());
    program = &conditional()->body_to_edit(body);
  }
  edit(*program, path.item);
  program->reschedule();
  return {};
}

WorkResult Executable::work(hipGraphNode_t node) const {
  const std::scoped_lock lock(mutex_);
  const Path path = TRY(path_to(node));
  return path.program->outline().items[path.item].work;
}

Status Executable::set_work(hipGraphNode_t node, Ref<const Work> work) {
  const auto check = [&](const Program& program, uint32_t item) -> Status {
    const Work& old = program.work(item);
    if (work->type == old.type && work->may_replace(old) == hipGraphExecUpdateSuccess) return {};
    return invalid("an executable's node cannot change its type, device, direction or 2D shape");
  };
  return edit(node, check, [&](Program& program, uint32_t item) { replace(program, item, std::move(work)); });
}

Status Executable::set_child(hipGraphNode_t node, const Graph& child) {
  hipGraphNode_t culprit = nullptr;
  Outline outline = TRY(Outline::of(child, culprit));
  if (!outline.claims.empty()) return fail(hipErrorNotSupported, "a child cannot have memory or conditional nodes");
  uint32_t first = 0;
  const auto check = [&](const Program& program, uint32_t item) -> Status {
    const auto* run = program.work(item).as<ChildRun>();
    if (!run) return invalid("the node is not a child graph");
    first = item + run->distance;
    if (!program.compare(outline, first, run->length)) return {};
    return invalid("the new child graph does not have the shape of the old one");
  };
  return edit(node, check, [&](Program& program, uint32_t) {
    for (uint32_t index = 0; index < outline.items.size(); ++index)
      replace(program, first + index, std::move(outline.items[index].work));
  });
}

Status Executable::set_enabled(hipGraphNode_t node, bool enabled) {
  return edit(
      node, [](const Program& program, uint32_t item) { return check_switchable(program.work(item)); },
      [&](Program& program, uint32_t item) { program.set_enabled(item, enabled); });
}

Result<bool> Executable::is_enabled(hipGraphNode_t node) const {
  const std::scoped_lock lock(mutex_);
  const Path path = TRY(path_to(node));
  TRY(check_switchable(path.program->work(path.item)));
  return path.program->is_enabled(path.item);
}

std::optional<Mismatch> Executable::update(const Graph& graph) {
  hipGraphNode_t culprit = nullptr;
  Result<Outline> outline = Outline::of(graph, culprit);
  if (!outline.ok()) return Mismatch{hipGraphExecUpdateErrorNotSupported, culprit};

  const std::scoped_lock lock(mutex_);
  if (auto mismatch = program_.compare(*outline, 0, program_.outline().items.size())) return mismatch;
  if (closed_ || !take_claims(outline->claims).ok()) return Mismatch{hipGraphExecUpdateErrorNotSupported};
  memory_ = memory_of(*outline);
  retire_batches();
  for (uint32_t item = 0; item < outline->items.size(); ++item) {
    Ref<const Work>& work = outline->items[item].work;
    const Work& old = program_.work(item);
    if (work.get() == &old) continue;
    if (const auto* conditional = work->as<ConditionalRun>()) work = conditional->succeeding(*old.as<ConditionalRun>());
    replace(program_, item, std::move(work));
  }
  program_.reschedule();
  return std::nullopt;
}

}  // namespace coxa::graph
