#include "graph/conditional.h"

#include "hsa/fault.h"

namespace coxa::graph {
namespace {

// No schedule has this many lanes.
constexpr size_t kBodyBranch = SIZE_MAX;

// Other streams would see such an event only at a time that the program cannot know.
Status check_no_events(const Outline& body, hipGraphNode_t& culprit) {
  for (const Outline::Item& item : body.items) {
    if (item.work->type != RecordWork::kType && item.work->type != WaitWork::kType) continue;
    culprit = item.node;
    return fail(hipErrorNotSupported, "a conditional body cannot have event nodes");
  }
  return {};
}

}  // namespace

WorkResult ConditionalRun::compile(const ConditionalWork& work, hipGraphNode_t& culprit) {
  Bodies bodies;
  for (const Ref<Graph>& body : work.bodies) {
    Outline outline = TRY(Outline::of(*body, culprit));
    TRY(check_no_events(outline, culprit));
    bodies.push_back(std::make_shared<Program>(TRY(Program::compile(std::move(outline), culprit))));
  }
  return make_ref<ConditionalRun>(work.kind, work.condition, std::move(bodies));
}

Status ConditionalRun::submit(Stream& stream) const {
  return stream.call_on_host([this, inner = &stream.branch(stream.device(), kBodyBranch)] {
    if (const Status ran = run(*inner); !ran.ok() && hsa::health().ok()) hsa::report_fault(ran);
  });
}

const Program* ConditionalRun::next_body() const {
  const uint32_t value = condition_->value().load(std::memory_order_acquire);
  const size_t index = kind_ == hipGraphCondTypeSwitch ? value : value == 0;
  return index < bodies_.size() ? bodies_[index].get() : nullptr;
}

Status ConditionalRun::run(Stream& stream) const {
  Program::Markers scratch;
  while (const Program* body = next_body()) {
    TRY(hsa::health());
    TRY(body->submit(stream, nullptr, scratch));
    TRY(stream.timeline().synchronize());
    if (kind_ != hipGraphCondTypeWhile) break;
  }
  return {};
}

Program& ConditionalRun::body_to_edit(size_t index) const {
  std::shared_ptr<Program>& body = bodies_[index];
  if (body.use_count() > 1) body = std::make_shared<Program>(*body);
  return *body;
}

std::optional<Mismatch> ConditionalRun::compare(const ConditionalRun& other, hipGraphNode_t node) const {
  if (kind_ != other.kind_ || bodies_.size() != other.bodies_.size()) {
    return Mismatch{hipGraphExecUpdateErrorParametersChanged, node};
  }
  for (size_t index = 0; index < bodies_.size(); ++index) {
    const Program& body = *bodies_[index];
    if (auto mismatch = body.compare(other.bodies_[index]->outline(), 0, body.outline().items.size())) return mismatch;
  }
  return std::nullopt;
}

Ref<const Work> ConditionalRun::succeeding(const ConditionalRun& old) const {
  Bodies bodies;
  for (size_t index = 0; index < bodies_.size(); ++index) {
    auto body = std::make_shared<Program>(*bodies_[index]);
    body->inherit(*old.bodies_[index]);
    bodies.push_back(std::move(body));
  }
  return make_ref<ConditionalRun>(kind_, condition_, std::move(bodies));
}

}  // namespace coxa::graph
