#include "graph/executable.h"

#include <algorithm>

#include "graph/conditional.h"

namespace coxa::graph {
namespace {

constinit std::atomic<uint32_t> executables_made = 0;

// The way to a node: down through conditional bodies, then to an item.
struct Path {
  struct Turn {
    uint32_t item;
    size_t body;
  };
  std::vector<Turn> turns;  // innermost first
  const Program* program = nullptr;
  uint32_t item = 0;
};

bool search(const Program& program, hipGraphNode_t node, Path& path) {
  if (const std::optional<uint32_t> item = program.find(node)) {
    path.program = &program;
    path.item = *item;
    return true;
  }
  for (uint32_t item = 0; item < program.outline().items.size(); ++item) {
    const auto* conditional = program.work(item).as<ConditionalRun>();
    for (size_t body = 0; conditional && body < conditional->bodies().size(); ++body) {
      if (!search(*conditional->bodies()[body], node, path)) continue;
      path.turns.push_back({item, body});
      return true;
    }
  }
  return false;
}

Result<Path> path_to(const Program& program, hipGraphNode_t node) {
  Path path;
  if (search(program, node, path)) return path;
  return invalid("the node was not in the graph that the executable was made from");
}

// Calls `edit` on a copy of the innermost body, and gives the conditional work that then stands at the outermost turn.
template <class Edit>
Ref<const Work> edited_copy(const Program& program, std::span<const Path::Turn> turns, Edit& edit) {
  const auto& conditional = *program.work(turns.back().item).as<ConditionalRun>();
  Program body = *conditional.bodies()[turns.back().body];
  if (const std::span inner = turns.first(turns.size() - 1); inner.empty()) {
    edit(body);
  } else {
    body.replace(inner.back().item, edited_copy(body, inner, edit));
  }
  body.reschedule();
  return conditional.with_body(turns.back().body, std::move(body));
}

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
  batches_.push({TRY(Marker::create(stream.device()))});
  if (!same_stream) last_stream_ = Ref(&stream);
  return batches_.back().unfinished.get();
}

Status Executable::submit(Stream& stream) {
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

void Executable::keep_while_in_use(uint32_t item, Ref<const Work> old) {
  if (batches_.empty()) return;
  unlaunched_.resize(program_.outline().items.size());
  if (!unlaunched_[item]) batches_.back().replaced.push_back(std::move(old));
  unlaunched_[item] = true;
}

// `edit` gets the node's program and item, and a function through which to replace that program's work.
// `check` comes first, and gets the same program and item.
template <class Check, class Edit>
Status Executable::edit(hipGraphNode_t node, Check check, Edit edit) {
  const std::scoped_lock lock(mutex_);
  const Path path = TRY(path_to(program_, node));
  TRY(check(*path.program, path.item));
  retire_batches();
  const auto replace = [&](uint32_t item, Ref<const Work> work) {
    keep_while_in_use(item, program_.replace(item, std::move(work)));
  };
  if (path.turns.empty()) {
    edit(program_, path.item, replace);
  } else {
    const auto edit_body = [&](Program& body) {
      edit(body, path.item, [&](uint32_t item, Ref<const Work> work) { body.replace(item, std::move(work)); });
    };
    replace(path.turns.back().item, edited_copy(program_, path.turns, edit_body));
  }
  program_.reschedule();
  return {};
}

WorkResult Executable::work(hipGraphNode_t node) const {
  const std::scoped_lock lock(mutex_);
  const Path path = TRY(path_to(program_, node));
  return path.program->outline().items[path.item].work;
}

Status Executable::set_work(hipGraphNode_t node, Ref<const Work> work) {
  const auto check = [&](const Program& program, uint32_t item) -> Status {
    const Work& old = program.work(item);
    if (work->type == old.type && work->may_replace(old) == hipGraphExecUpdateSuccess) return {};
    return invalid("an executable's node cannot change its type, device, direction or 2D shape");
  };
  return edit(node, check, [&](Program&, uint32_t item, const auto& replace) { replace(item, std::move(work)); });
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
  return edit(node, check, [&](Program&, uint32_t, const auto& replace) {
    for (uint32_t index = 0; index < outline.items.size(); ++index)
      replace(first + index, std::move(outline.items[index].work));
  });
}

Status Executable::set_enabled(hipGraphNode_t node, bool enabled) {
  return edit(
      node, [](const Program& program, uint32_t item) { return check_switchable(program.work(item)); },
      [&](Program& program, uint32_t item, const auto&) { program.set_enabled(item, enabled); });
}

Result<bool> Executable::is_enabled(hipGraphNode_t node) const {
  const std::scoped_lock lock(mutex_);
  const Path path = TRY(path_to(program_, node));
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
    keep_while_in_use(item, program_.replace(item, std::move(work)));
  }
  program_.reschedule();
  return std::nullopt;
}

}  // namespace coxa::graph
