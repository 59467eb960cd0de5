// Execution contexts: splitting a device's compute units, and the streams that run on a share of them.
#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "stream/kernels.h"

namespace {

hipDevResource whole_device() {
  hipDevResource resource;
  OK(hipDeviceGetDevResource(0, &resource, hipDevResourceTypeSm));
  return resource;
}

// Two equal shares. Any odd unit is left over.
std::array<hipDevResource, 2> halves() {
  const hipDevResource whole = whole_device();
  const unsigned step = whole.sm.smCoscheduledAlignment;
  std::array<hipDevResource, 2> parts;
  unsigned count = parts.size();
  OK(hipDevSmResourceSplitByCount(parts.data(), &count, &whole, nullptr, 0, whole.sm.smCount / 2 / step * step));
  REQUIRE(count == 2);
  return parts;
}

struct Green {
  explicit Green(hipDevResource resource = halves()[1]) {
    hipDevResourceDesc_t descriptor = nullptr;
    OK(hipDevResourceGenerateDesc(&descriptor, &resource, 1));
    OK(hipGreenCtxCreate(&context, descriptor, 0, 0));
  }
  Green(const Green&) = delete;
  ~Green() {
    for (const hipStream_t stream : streams) (void)hipStreamDestroy(stream);
    (void)hipExecutionCtxDestroy(context);
  }

  hipStream_t new_stream() {
    OK(hipExecutionCtxStreamCreate(&streams.emplace_back(), context, hipStreamNonBlocking, 0));
    return streams.back();
  }

  hipExecutionCtx_t context = nullptr;
  std::vector<hipStream_t> streams;
};

__global__ void note_unit(unsigned* units) { units[blockIdx.x] = __smid(); }

std::set<unsigned> units_used_by(hipStream_t stream) {
  constexpr unsigned kBlocks = 4096;
  const DeviceArray<unsigned> units(kBlocks);
  note_unit<<<kBlocks, 1, 0, stream>>>(units.data());
  OK(hipStreamSynchronize(stream));
  const std::vector<unsigned> seen = units.read();
  return {seen.begin(), seen.end()};
}

}  // namespace

TEST_CASE("a split hands out each compute unit once, and a failed one changes nothing") {
  const hipDevResource whole = whole_device();
  const unsigned all = whole.sm.smCount, step = whole.sm.smCoscheduledAlignment;
  hipDevResource groups[2] = {}, remainder = {};
  hipDevSmResourceGroupParams wishes[2] = {{.smCount = step}, {.smCount = all}};
  CHECK(hipDevSmResourceSplit(groups, 2, &whole, &remainder, 0, wishes) == hipErrorInvalidResourceConfiguration);
  CHECK(groups[0].type == hipDevResourceTypeInvalid);
  CHECK(wishes[0].coscheduledSmCount == 0);

  wishes[1] = {.flags = hipDevSmResourceGroupBackfill};
  OK(hipDevSmResourceSplit(groups, 2, &whole, &remainder, 0, wishes));
  CHECK(groups[0].sm.smCount == step);
  CHECK(groups[1].sm.smCount == all - step);
  CHECK(wishes[1].smCount == all - step);
  CHECK(remainder.type == hipDevResourceTypeInvalid);

  unsigned count = 0;
  OK(hipDevSmResourceSplitByCount(nullptr, &count, &groups[1], nullptr, 0, 0));
  CHECK(count == all / step - 1);
  OK(hipDevSmResourceSplitByCount(nullptr, &count, &whole, nullptr, 0, UINT32_MAX));
  CHECK(count == 0);

  // The parts add up to the whole again, but the whole and a part overlap.
  hipDevResourceDesc_t of_parts = nullptr, of_whole = nullptr;
  hipDevResource overlapping[] = {whole, groups[0]};
  OK(hipDevResourceGenerateDesc(&of_parts, groups, 2));
  OK(hipDevResourceGenerateDesc(&of_whole, overlapping, 1));
  CHECK(of_parts == of_whole);
  CHECK(hipDevResourceGenerateDesc(&of_whole, overlapping, 2) == hipErrorInvalidResourceConfiguration);

  hipDevResource forged = {.type = hipDevResourceTypeSm, .sm = whole.sm};
  CHECK(hipDevResourceGenerateDesc(&of_whole, &forged, 1) == hipErrorInvalidResourceConfiguration);
  CHECK(hipDeviceGetDevResource(0, &forged, hipDevResourceTypeWorkqueue) == hipErrorInvalidResourceType);
  hipExecutionCtx_t context = nullptr;
  CHECK(hipGreenCtxCreate(&context, nullptr, 0, 0) == hipErrorInvalidValue);
  CHECK(hipGreenCtxCreate(&context, of_whole, -1, 0) == hipErrorInvalidDevice);
}

TEST_CASE("the kernels of two green contexts run on different compute units") {
  const std::array<hipDevResource, 2> shares = halves();
  Green first(shares[0]), second(shares[1]);
  const hipStream_t stream = second.new_stream();
  hipDevResource reported;
  OK(hipStreamGetDevResource(stream, &reported, hipDevResourceTypeSm));
  CHECK(reported.sm.smCount == shares[1].sm.smCount);
  OK(hipExecutionCtxGetDevResource(second.context, &reported, hipDevResourceTypeSm));
  CHECK(reported.sm.smCount == shares[1].sm.smCount);
  int device = -1;
  OK(hipExecutionCtxGetDevice(&device, second.context));
  CHECK(device == 0);
  unsigned long long ids[2] = {};
  OK(hipExecutionCtxGetId(first.context, &ids[0]));
  OK(hipExecutionCtxGetId(second.context, &ids[1]));
  CHECK(ids[0] != ids[1]);

  const std::set<unsigned> low = units_used_by(first.new_stream()), high = units_used_by(stream);
  CHECK(low.size() <= shares[0].sm.smCount);
  CHECK(units_used_by(nullptr).size() > 1);
  // A software GPU numbers its units modulo 16.
  if (whole_device().sm.smCount <= 16) CHECK(std::ranges::find_first_of(low, high) == low.end());
}

TEST_CASE("a cooperative grid that is too large for a stream's compute units still gets through") {
  const HostArray<unsigned> counter(1);
  Green green;
  int per_unit = 0, units = 0;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, count_at_barrier, 1024, 0));
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  unsigned* address = counter.data();
  void* arguments[] = {&address};
  OK(hipLaunchCooperativeKernel(count_at_barrier, per_unit * units, 1024, arguments, 0, green.new_stream()));
  OK(hipExecutionCtxSynchronize(green.context));
  CHECK(counter[0] > 0);
}

TEST_CASE("a context's event covers its own streams, destroyed ones too, and the primary context's covers all") {
  const HostArray<unsigned> number(1);
  Green green, other;
  const OwnedEvent of_green, of_primary;
  hipExecutionCtx_t primary = nullptr;
  OK(hipDeviceGetExecutionCtx(&primary, 0));
  const Gate own_work, other_work;
  other_work.hold(other.new_stream());
  const hipStream_t stream = green.new_stream();
  own_work.hold(stream);
  append_digit<<<1, 1, 0, stream>>>(number.data(), 7);
  OK(hipStreamDestroy(stream));

  OK(hipExecutionCtxRecordEvent(green.context, of_green));
  OK(hipExecutionCtxRecordEvent(primary, of_primary));
  CHECK(hipEventQuery(of_green) == hipErrorNotReady);
  own_work.open();
  OK(hipEventSynchronize(of_green));
  CHECK(number[0] == 7);
  OK(hipExecutionCtxSynchronize(green.context));
  CHECK(hipEventQuery(of_primary) == hipErrorNotReady);
  other_work.open();
  OK(hipExecutionCtxSynchronize(primary));
  OK(hipEventQuery(of_primary));
  CHECK(hipExecutionCtxDestroy(primary) == hipErrorInvalidValue);
}

TEST_CASE("a context's wait holds back its streams, those made later too, and no others") {
  const HostArray<unsigned> counters(4);
  Green green;
  const OwnedStream producer(hipStreamNonBlocking), bystander(hipStreamNonBlocking);
  const OwnedEvent produced;
  const Gate gate;
  gate.hold(producer);
  set_first<<<1, 1, 0, producer>>>(counters.data(), 5);
  OK(hipEventRecord(produced, producer));

  const hipStream_t earlier = green.new_stream();
  OK(hipExecutionCtxWaitEvent(green.context, produced));
  const hipStream_t later = green.new_stream();
  add_first<<<1, 1, 0, earlier>>>(counters.data() + 1, counters.data());
  add_first<<<1, 1, 0, later>>>(counters.data() + 2, counters.data());
  set_first<<<1, 1, 0, bystander>>>(counters.data() + 3, 1);
  OK(hipStreamSynchronize(bystander));
  CHECK(hipStreamQuery(earlier) == hipErrorNotReady);
  CHECK(hipStreamQuery(later) == hipErrorNotReady);
  gate.open();
  OK(hipExecutionCtxSynchronize(green.context));
  CHECK(counters[1] == 5);
  CHECK(counters[2] == 5);
}

TEST_CASE("a stream that outlives its context finishes its work, answers questions and takes no more") {
  const HostArray<unsigned> counter(1);
  Green green;
  const hipStream_t busy = green.new_stream(), captured = green.new_stream();
  const OwnedEvent done;
  const Gate gate;
  gate.hold(busy);
  add_one<<<1, 1, 0, busy>>>(counter.data());
  OK(hipEventRecord(done, busy));
  OK(hipStreamBeginCapture(captured, hipStreamCaptureModeRelaxed));
  OK(hipExecutionCtxDestroy(green.context));
  CHECK(hipExecutionCtxSynchronize(green.context) == hipErrorInvalidValue);

  add_one<<<1, 1, 0, busy>>>(counter.data());
  CHECK(hipGetLastError() == hipErrorStreamDetached);
  CHECK(hipStreamSynchronize(busy) == hipErrorStreamDetached);
  CHECK(hipMemsetAsync(counter.data(), 0, 1, busy) == hipErrorStreamDetached);
  unsigned flags = 0;
  OK(hipStreamGetFlags(busy, &flags));
  CHECK(flags == hipStreamNonBlocking);
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  OK(hipStreamIsCapturing(captured, &status));
  CHECK(status == hipStreamCaptureStatusInvalidated);
  gate.open();
  OK(hipEventSynchronize(done));
  CHECK(counter[0] == 1);
}

TEST_CASE("waiting for a context spoils the capture of one of its streams") {
  Green green;
  const hipStream_t stream = green.new_stream();
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  CHECK(hipExecutionCtxSynchronize(green.context) == hipErrorStreamCaptureUnsupported);
  hipGraph_t graph = nullptr;
  CHECK(hipStreamEndCapture(stream, &graph) == hipErrorStreamCaptureInvalidated);
}
