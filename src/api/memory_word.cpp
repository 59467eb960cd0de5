#include "api/memory_word.h"

#include "api/capture_rules.h"
#include "memory/address_map.h"

namespace coxa::api {
namespace {

using Action = MemoryWord::Action;

template <class Word>
Result<MemoryWord> word_at(void* address, Action action, Word value, Word mask) {
  if (address_of(address) % sizeof(Word) != 0) return fail(hipErrorInvalidValue, "the word is not aligned");
  if (!AddressMap::find(address))
    return fail(hipErrorInvalidValue, "{} is not memory that a device can reach", address);
  return MemoryWord{action, sizeof(Word), address, value, mask};
}

template <class Word>
Result<MemoryWord> wait(void* address, Word value, unsigned flags, Word mask = ~Word{}) {
  static_assert(Action(hipStreamWaitValueGte) == Action::wait_at_least &&
                Action(hipStreamWaitValueNor) == Action::wait_nor);
  if (flags > hipStreamWaitValueNor) return fail(hipErrorInvalidValue, "unknown condition {:#x}", flags);
  return word_at(address, Action(flags), value, mask);
}

// HIP ignores the flags that it does not know here.
template <class Word>
Result<MemoryWord> write(void* address, Word value, unsigned flags) {
  const Action action = flags == hipExtStreamWriteValueIncrement   ? Action::add
                        : flags == hipExtStreamWriteValueDecrement ? Action::subtract
                                                                   : Action::write;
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
      return fail(hipErrorInvalidValue, "unknown memory operation {}", static_cast<int>(each.operation));
  }
}

Status enqueue_word(Call call, hipStream_t stream, Result<MemoryWord> word) {
  const Ref<Stream> target = TRY(call.stream(stream));
  return enqueue(*target, TRY(std::move(word)));
}

}  // namespace

Result<std::vector<MemoryWord>> memory_words(const hipStreamBatchMemOpParams* operations, unsigned count,
                                             unsigned flags) {
  constexpr unsigned kMaxBatch = 256;
  TRY(require(operations));
  TRY(check_flags(flags, 0));
  if (count == 0 || count > kMaxBatch) return fail(hipErrorInvalidValue, "a batch has 1 to {} operations", kMaxBatch);
  std::vector<MemoryWord> words;
  for (const hipStreamBatchMemOpParams& each : std::span(operations, count)) {
    if (each.operation != hipStreamMemOpBarrier && each.operation != hipStreamMemOpFlushRemoteWrites) {
      words.push_back(TRY(word_of(each)));
    }
  }
  return words;
}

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
  for (const MemoryWord& word : TRY(memory_words(operations, count, flags))) TRY(enqueue(*target, word));
  return {};
}

}  // namespace coxa::api
