// Waiting for and writing words of memory, in streams and in graph nodes.
#include "api/context.h"
#include "api/graph_nodes.h"
#include "api/transfers.h"
#include "base/quirks.h"

namespace coxa::api {
namespace {

using Action = MemoryWord::Action;
using graph::WordsWork;

template <class Word>
Result<MemoryWord> word_at(void* address, Action action, Word value, Word mask) {
  return checked(MemoryWord{action, sizeof(Word), address, value, mask});
}

template <class Word>
Result<MemoryWord> wait(void* address, Word value, unsigned flags, Word mask = ~Word{}) {
  static_assert(Action(hipStreamWaitValueGte) == Action::wait_at_least &&
                Action(hipStreamWaitValueNor) == Action::wait_nor);
  if (flags > hipStreamWaitValueNor) return invalid("unknown condition {:#x}", flags);
  return word_at(address, Action(flags), value, mask);
}

template <class Word>
Result<MemoryWord> write(void* address, Word value, unsigned flags) {
  const Action action = flags == hipExtStreamWriteValueIncrement   ? Action::add
                        : flags == hipExtStreamWriteValueDecrement ? Action::subtract
                                                                   : Action::write;
  if (!quirk::kUnknownWriteFlagsPass && action == Action::write) TRY(check_flags(flags, 0));
  return word_at<Word>(address, action, value, ~Word{});
}

Result<MemoryWord> word_of(const hipStreamBatchMemOpParams& each) {
  switch (each.operation) {
    case hipStreamMemOpWaitValue32:
      return wait(each.waitValue.address, each.waitValue.value, each.waitValue.flags);
    case hipStreamMemOpWaitValue64:
      return wait(each.waitValue.address, each.waitValue.value64, each.waitValue.flags);
    case hipStreamMemOpWriteValue32:
      return write(each.writeValue.address, each.writeValue.value, each.writeValue.flags);
    case hipStreamMemOpWriteValue64:
      return write(each.writeValue.address, each.writeValue.value64, each.writeValue.flags);
    default:
      return invalid("unknown memory operation {}", static_cast<int>(each.operation));
  }
}

Status enqueue_word(Call call, hipStream_t stream, Result<MemoryWord> word) {
  const Ref<Stream> target = TRY(call.stream(stream));
  return target->submit(TRY(std::move(word)));
}

// All or nothing. Barriers and flushes yield no word, since each word is ordered and visible system-wide anyway.
Result<std::vector<MemoryWord>> memory_words(const hipStreamBatchMemOpParams* operations, unsigned count,
                                             unsigned flags) {
  constexpr unsigned kMaxBatch = 256;
  TRY(require(operations));
  TRY(check_flags(flags, 0));
  if (count == 0 || count > kMaxBatch) return invalid("a batch has 1 to {} operations", kMaxBatch);
  std::vector<MemoryWord> words;
  for (const hipStreamBatchMemOpParams& each : std::span(operations, count)) {
    if (each.operation != hipStreamMemOpBarrier && each.operation != hipStreamMemOpFlushRemoteWrites) {
      words.push_back(TRY(word_of(each)));
    }
  }
  return words;
}

// What a program would have given for a word that it had captured.
WordsWork::Given describe_captured(const Device& device, const MemoryWord& word) {
  hipStreamBatchMemOpParams operation = {};
  if (word.waits()) {
    operation.waitValue.operation = word.bytes == 4 ? hipStreamMemOpWaitValue32 : hipStreamMemOpWaitValue64;
    operation.waitValue.address = word.address;
    operation.waitValue.value64 = word.value;
    operation.waitValue.flags = static_cast<unsigned>(word.action);
  } else {
    operation.writeValue.operation = word.bytes == 4 ? hipStreamMemOpWriteValue32 : hipStreamMemOpWriteValue64;
    operation.writeValue.address = word.address;
    operation.writeValue.value64 = word.value;
    if (word.action == Action::add) operation.writeValue.flags = hipExtStreamWriteValueIncrement;
    if (word.action == Action::subtract) operation.writeValue.flags = hipExtStreamWriteValueDecrement;
  }
  return {state_of(device).primary, {operation}};
}

}  // namespace

Status hipStreamWaitValue32(Call call, hipStream_t stream, void* address, uint32_t value, unsigned int flags,
                            uint32_t mask) {
  return enqueue_word(call, stream, wait(address, value, flags, mask));
}

Status hipStreamWaitValue64(Call call, hipStream_t stream, void* address, uint64_t value, unsigned int flags,
                            uint64_t mask) {
  return enqueue_word(call, stream, wait(address, value, flags, mask));
}

Status hipStreamWriteValue32(Call call, hipStream_t stream, void* address, uint32_t value, unsigned int flags) {
  return enqueue_word(call, stream, write(address, value, flags));
}

Status hipStreamWriteValue64(Call call, hipStream_t stream, void* address, uint64_t value, unsigned int flags) {
  return enqueue_word(call, stream, write(address, value, flags));
}

Status hipStreamBatchMemOp(Call call, hipStream_t stream, unsigned int count, hipStreamBatchMemOpParams* operations,
                           unsigned int flags) {
  const Ref<Stream> target = TRY(call.stream(stream));
  const std::vector words = TRY(memory_words(operations, count, flags));
  // The device may be unable to reach a word, and by then the ones before it would be in the stream.
  if (!target->recorder()) {
    for (const MemoryWord& word : words) TRY(builtin_launch(target->device(), word));
  }
  for (const MemoryWord& word : words) TRY(target->submit(word));
  return {};
}

WorkResult hipGraphAddBatchMemOpNode(Call, const hipBatchMemOpNodeParams* params) {
  TRY(require(params));
  const auto [context, count, operations, flags] = *params;
  const Device& device = TRY(resolve<Context>(context, "context", hipErrorInvalidValue))->device;
  std::vector words = TRY(memory_words(operations, count, flags));
  return WordsWork::make(device, std::move(words), {context, {operations, operations + count}});
}

Status hipGraphBatchMemOpNodeGetParams(Call, hipGraphNode_t node, hipBatchMemOpNodeParams* params) {
  TRY(require(params));
  const NodeTarget target = TRY(NodeTarget::at(node, WordsWork::kType));
  const WordsWork& work = *target.work->as<WordsWork>();
  const auto [context, operations] =
      work.given.context ? work.given : describe_captured(*work.device, work.words.front());
  auto* lent = reinterpret_cast<hipStreamBatchMemOpParams*>(
      target.graph->getter_space(node, std::span(operations).size_bytes()));
  std::ranges::copy(operations, lent);
  *params = {.ctx = context, .count = static_cast<unsigned>(operations.size()), .paramArray = lent};
  return {};
}

}  // namespace coxa::api
