// Batches of copies. A batch is checked as a whole before any of it is queued.
#include <algorithm>
#include <bit>
#include <functional>
#include <variant>
#include <vector>

#include "api/batch.h"
#include "api/transfers.h"
#include "graph/any_memory.h"
#include "memory/heap.h"
#include "stream/operand.h"
#include "stream/staging.h"
#include "stream/transfer.h"

namespace coxa::api {
namespace {

using Action = MemoryWord::Action;

constexpr unsigned kIndirect = hipMemcpyFlagExtOpIndirectSrc | hipMemcpyFlagExtOpIndirectDst;
constexpr unsigned kOperations = hipMemcpyFlagExtOpSwap | kIndirect;
constexpr unsigned kEngineHints = hipMemcpyFlagPreferOverlapWithCompute | hipMemcpyFlagExtPreferCE;

// The older calls ignore the flags that they do not know.
Status check_attributes(const hipMemcpyAttributes&) { return {}; }

Status check_attributes(const hipExtMemcpyAttributes& attributes) {
  constexpr unsigned kKernel = hipMemcpyFlagExtPreferComputeEngine, kBroadcast = hipMemcpyFlagExtPreferBroadcast;
  const unsigned flags = attributes.flags;
  TRY(check_flags(flags, kOperations | kEngineHints | kKernel | kBroadcast | hipMemcpyFlagExtPreferLinear));
  if ((flags & kKernel && flags & (kOperations | hipMemcpyFlagExtPreferCE)) ||
      (flags & kBroadcast && flags & (kOperations | hipMemcpyFlagExtPreferLinear))) {
    return invalid("the flags {:#x} contradict each other", flags);
  }
  const bool is_clear = std::ranges::all_of(attributes.reserved, std::logical_not());
  return is_clear ? Status() : invalid("the reserved words are not zero");
}

// The first `size` bytes at two addresses change places.
struct Swap {
  // They pass through a piece of the device's default pool.
  Status submit(Stream& stream) const {
    constexpr size_t kPieceBytes = 32 * kMiB;
    Pool& pool = Pool::built_in(stream.device(), hipMemLocationTypeDevice, hipMemAllocationTypePinned);
    const Ref<Allocation> spare = TRY(graph::allocate_on(stream, pool, std::min(size, kPieceBytes)));
    Status status;
    for (size_t done = 0; done < size && status.ok(); done += kPieceBytes) {
      const size_t bytes = std::min(size - done, kPieceBytes);
      const auto move = [&](uint64_t to, uint64_t from) {
        if (status.ok()) status = stream.submit(Copy{{pointer_to(to), bytes}, {pointer_to(from), bytes}, {bytes}});
      };
      move(spare->address, one + done);
      move(one + done, other + done);
      move(other + done, spare->address);
    }
    const Status freed = graph::free_on(stream, *spare);
    return status.ok() ? freed : status;
  }

  uint64_t one, other;
  size_t size;
};

class Batch {
 public:
  // If it is a swap, that is of the first `swapped` bytes of a linear copy.
  Status add(Copy copy, hipMemcpySrcAccessOrder order, unsigned flags, size_t swapped = 0) {
    if (flags & hipMemcpyFlagExtOpSwap && flags & kIndirect) return invalid("a swap cannot be indirect");
    if (order < hipMemcpySrcAccessOrderStream || order > hipMemcpySrcAccessOrderAny) {
      return invalid("unknown source access order {}", static_cast<int>(order));
    }
    if (flags & kOperations && swapped == 0) {
      return fail(hipErrorNotSupported, "indirect copies, and swaps of boxes, are not supported");
    }
    if (copy.box.empty()) return {};
    const LocatedCopy located = TRY(LocatedCopy::locate(copy));
    if (order == hipMemcpySrcAccessOrderDuringApiCall) {
      const bool can_be_early = located.from.stays_on_host() && !located.to.pageable() && swapped == 0;
      if (can_be_early) early_.push_back(steps_.size());
      // Pageable memory has always been read on return.
      must_finish_ |= !can_be_early && !located.from.pageable();
    }
    if (flags & kEngineHints) copy.kind = hipMemcpyDeviceToDeviceNoCU;
    if (swapped != 0) {
      if (!located.from.stays_on_host()) TRY(located.from.accessor(*located.from.allocation->device, true));
      steps_.emplace_back(Swap{copy.to.start(), copy.from.start(), swapped});
      copy.to.origin.x = copy.from.origin.x = swapped;
      copy.box.width -= swapped;
    }
    if (!copy.box.empty()) steps_.emplace_back(Operation(copy));
    return {};
  }

  Status add(Action action, void* address, uint64_t value, uint64_t mask = UINT64_MAX) {
    steps_.emplace_back(Operation(TRY(checked(MemoryWord{action, sizeof(uint64_t), address, value, mask}))));
    return {};
  }

  Status add(const hipExtMemcpyWait& wait) {
    const uint64_t mask = wait.mask ? wait.mask : UINT64_MAX;
    switch (wait.compareOp) {
      case hipExtMemcpyWaitNone:
        return {};
      case hipExtMemcpyWaitEq:
        return add(Action::wait_equal, wait.addr, wait.value, mask);
      case hipExtMemcpyWaitNe:
        return add(Action::wait_unequal, wait.addr, wait.value, mask);
      case hipExtMemcpyWaitGe:
        return add(Action::wait_at_least, wait.addr, wait.value, mask);
      case hipExtMemcpyWaitLe:
        return add(Action::wait_at_most, wait.addr, wait.value, mask);
      case hipExtMemcpyWaitGt:
        if (wait.value == UINT64_MAX) break;
        return add(Action::wait_at_least, wait.addr, wait.value + 1, mask);
      case hipExtMemcpyWaitLt:
        if (wait.value == 0) break;
        return add(Action::wait_at_most, wait.addr, wait.value - 1, mask);
      default:
        break;
    }
    return invalid("comparison {} with {} is unknown or can never hold", wait.compareOp, wait.value);
  }

  Status add(const hipExtMemcpySignal& signal) {
    if (signal.signalOp == hipExtMemcpySignalNone) return {};
    if (signal.signalOp > hipExtMemcpySignalSub) return invalid("unknown update {}", signal.signalOp);
    constexpr std::array kActions = {Action::write, Action::add, Action::subtract};
    return add(kActions[signal.signalOp - hipExtMemcpySignalWrite], signal.addr, signal.data);
  }

  Status submit(Stream& stream) {
    if (!must_finish_ && early_.empty()) return queue(stream);
    TRY(stream.pass_gate());
    // Waiting for the copies alone is quicker than copying twice.
    must_finish_ = must_finish_ || TRY(stream.query());
    std::vector<Ref<Allocation>> snapshots;
    for (size_t index = 0; index < early_.size() && !must_finish_; ++index) {
      const Result<Ref<Allocation>> taken =
          take_snapshot(stream.device(), std::get<Copy>(std::get<Operation>(steps_[early_[index]])));
      if (taken.ok()) snapshots.push_back(*taken);
      must_finish_ = !taken.ok();
    }
    const Status queued = queue(stream);
    const auto free_all = [snapshots] {
      for (const Ref<Allocation>& snapshot : snapshots) release(*snapshot);
    };
    if (!must_finish_ && stream.after_work(free_all).ok()) return queued;
    const Status finished = stream.timeline().synchronize();
    free_all();
    return queued.ok() ? finished : queued;
  }

 private:
  using Step = std::variant<Operation, Swap>;

  Status queue(Stream& stream) const {
    // The device may be unable to update a word, and by then the batch's wait would be in the stream.
    for (const Step& step : steps_) {
      if (const auto* word = std::get_if<MemoryWord>(std::get_if<Operation>(&step)))
        TRY(builtin_launch(stream.device(), *word));
    }
    for (const Step& step : steps_) {
      const auto* operation = std::get_if<Operation>(&step);
      TRY(operation ? stream.submit(*operation) : std::get<Swap>(step).submit(stream));
    }
    return {};
  }

  std::vector<Step> steps_;
  std::vector<size_t> early_;  // the steps whose sources the host can read ahead of the stream
  bool must_finish_ = false;
};

// Calls `add(batch, index)` for each item, and submits them all or none.
template <class Add>
Status run_batch(Call call, hipStream_t stream, size_t count, size_t* failed, Add add) {
  const Ref<Stream> target = TRY(call.stream(stream));
  if (count == 0) return invalid("the batch is empty");
  Batch batch;
  for (size_t index = 0; index < count; ++index) {
    if (Status added = add(batch, index); !added.ok()) {
      if (failed) *failed = index;
      return added;
    }
  }
  return batch.submit(*target);
}

// The linear copies of a batch. With no attributes, all are plain copies in stream order.
template <class Attributes>
struct LinearCopies {
  static Result<LinearCopies> of(void** to, void** from, const size_t* sizes, size_t count,
                                 const Attributes* attributes, const size_t* firsts, size_t runs) {
    TRY(require(to, from, sizes));
    if (runs == 0) return LinearCopies{to, from, sizes};
    TRY(require(attributes));
    return LinearCopies{to, from, sizes, attributes, TRY(Runs::of(firsts, runs, count))};
  }

  // Only a swap has a second size: it exchanges that many bytes, and copies the rest.
  Status add_to(Batch& batch, size_t index, const size_t* swap_sizes = nullptr) const {
    const Attributes chosen = runs ? attributes[runs->run_of(index)] : Attributes{hipMemcpySrcAccessOrderStream};
    TRY(check_attributes(chosen));
    const size_t size = sizes[index];
    if (size == 0) return invalid("copy {} is empty", index);
    const bool swaps = chosen.flags & hipMemcpyFlagExtOpSwap;
    const size_t swapped = swap_sizes ? swap_sizes[index] : swaps ? size : 0;
    if (swapped > size || swaps != (swapped != 0)) return invalid("copy {} cannot swap {} bytes", index, swapped);
    // An indirect side is only a pointer, and not `size` bytes.
    const Copy copy =
        chosen.flags & kIndirect ? Copy{} : TRY(make_copy(to[index], from[index], size, hipMemcpyDefault));
    return batch.add(copy, chosen.srcAccessOrder, chosen.flags, swapped);
  }

  void** to;
  void** from;
  const size_t* sizes;
  const Attributes* attributes = nullptr;
  std::optional<Runs> runs;
};

// One side of a hipMemcpy3DBatchOp, as a hipMemcpy3DParms has it.
struct BatchSide {
  hipArray_t array = nullptr;
  hipPos origin = {};
  hipPitchedPtr memory = {};
};

Result<size_t> element_bytes(const hipMemcpy3DOperand& side) {
  if (side.type == hipMemcpyOperandTypeArray) return TRY(array_of(side.op.array.array))->element_bytes();
  if (side.type == hipMemcpyOperandTypePointer) return 1;
  return invalid("unknown operand type {}", static_cast<int>(side.type));
}

BatchSide side_of(const hipMemcpy3DOperand& side, hipExtent extent, size_t element) {
  if (side.type == hipMemcpyOperandTypeArray) return {side.op.array.array, std::bit_cast<hipPos>(side.op.array.offset)};
  const auto& memory = side.op.ptr;
  const size_t pitch = checked_product(memory.rowLength ? memory.rowLength : extent.width, element).value_or(SIZE_MAX);
  return {.memory = {memory.ptr, pitch, pitch, memory.layerHeight ? memory.layerHeight : extent.height}};
}

Result<Copy> copy_of(const hipMemcpy3DBatchOp& each) {
  const size_t element = std::max(TRY(element_bytes(each.dst)), TRY(element_bytes(each.src)));
  const BatchSide to = side_of(each.dst, each.extent, element), from = side_of(each.src, each.extent, element);
  return make_copy(hipMemcpy3DParms{from.array, from.origin, from.memory, to.array, to.origin, to.memory, each.extent,
                                    hipMemcpyDefault});
}

}  // namespace

Status hipMemcpyBatchAsync(Call call, void** dsts, void** srcs, size_t* sizes, size_t count,
                           hipMemcpyAttributes* attributes, size_t* firstCopies, size_t attributeCount, size_t* failed,
                           hipStream_t stream) {
  if (failed) *failed = SIZE_MAX;
  const auto copies =
      TRY(LinearCopies<hipMemcpyAttributes>::of(dsts, srcs, sizes, count, attributes, firstCopies, attributeCount));
  return run_batch(call, stream, count, failed,
                   [&](Batch& batch, size_t index) { return copies.add_to(batch, index); });
}

Status hipExtMemcpyBatchAsync(Call call, void** dsts, void** srcs, size_t* sizes, size_t* dstSizes,
                              hipExtMemcpyWait* waits, hipExtMemcpySignal* signals, size_t count,
                              hipExtMemcpyAttributes* attributes, size_t* firstCopies, size_t attributeCount,
                              hipStream_t stream) {
  const auto copies =
      TRY(LinearCopies<hipExtMemcpyAttributes>::of(dsts, srcs, sizes, count, attributes, firstCopies, attributeCount));
  return run_batch(call, stream, count, nullptr, [&](Batch& batch, size_t index) -> Status {
    if (waits) TRY(batch.add(waits[index]));
    TRY(copies.add_to(batch, index, dstSizes));
    return signals ? batch.add(signals[index]) : Status();
  });
}

Status hipMemcpy3DBatchAsync(Call call, size_t count, hipMemcpy3DBatchOp* copies, size_t* failed,
                             unsigned long long flags, hipStream_t stream) {
  if (failed) *failed = SIZE_MAX;
  TRY(require(copies));
  TRY(check_flags(flags, 0));
  return run_batch(call, stream, count, failed, [&](Batch& batch, size_t index) -> Status {
    return batch.add(TRY(copy_of(copies[index])), copies[index].srcAccessOrder, copies[index].flags);
  });
}

}  // namespace coxa::api
