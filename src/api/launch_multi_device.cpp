// Launching a kernel on each of several devices at once.
#include <algorithm>

#include "api/capture_rules.h"
#include "api/launch.h"
#include "stream/exclusive_launch.h"

namespace coxa::api {
namespace {

struct Part {
  Ref<Stream> stream;
  Launch launch;
};

Result<Part> describe_part(Call call, const hipLaunchParams& params, bool cooperative) {
  if (cooperative && (!params.stream || params.stream == hipStreamLegacy)) {
    return fail(hipErrorInvalidHandle, "a launch on several devices cannot use the null stream");
  }
  Ref<Stream> stream = TRY(call.stream(params.stream));
  TRY(check_not_captured(*stream));
  Launch launch = TRY(describe_launch(call, stream->device(), params.func, params.gridDim, params.blockDim,
                                      params.sharedMem, params.args));
  launch.cooperative = cooperative;
  if (cooperative && !stream->device().host_atomics) {
    return fail(hipErrorNotSupported, "grids on several devices need PCIe atomics, and the link to device {} has none",
                stream->device().index)
        .loud();
  }
  TRY(launch.validate());
  return Part{std::move(stream), std::move(launch)};
}

// Makes each stream wait for what all of them have so far.
Status meet(const std::vector<Part>& parts) {
  std::vector<Ref<Marker>> markers;
  const checked::Point meeting;
  for (const Part& part : parts) {
    TRY(part.stream->begin_work());
    meeting.follow(part.stream->timeline().point);
    markers.push_back(TRY(part.stream->timeline().mark()));
  }
  for (const Part& part : parts) {
    for (const Ref<Marker>& marker : markers) part.stream->timeline().wait_for(marker);
    part.stream->timeline().point.follow(meeting);
    part.stream->end_work();
  }
  return {};
}

Status submit_all(std::vector<Part>& parts) {
  const auto threads_of = [](const Part& part) { return part.launch.block_count() * part.launch.block_threads(); };
  const Ref<ArgumentChunk> shared = TRY(ArgumentChunk::create(parts[0].stream->device()));
  MultiGrid grids = {.owner = shared,
                     .barrier = address_of(new (shared->take(sizeof(uint64_t), alignof(uint64_t))) uint64_t(0)),
                     .count = static_cast<uint32_t>(parts.size())};
  for (const Part& part : parts) grids.threads_in_all += threads_of(part);
  for (Part& part : parts) {
    part.launch.multi_grid = &grids;
    TRY(part.stream->submit(part.launch));
    ++grids.index;
    grids.threads_before += threads_of(part);
  }
  return {};
}

Status check_count(const void* launches, int64_t count) {
  TRY(require(launches));
  if (count > 0 && count <= std::ssize(hsa::devices())) return {};
  return fail(hipErrorInvalidValue, "{} launches do not fit {} devices", count, hsa::devices().size());
}

Status launch_on_each(Call call, const hipLaunchParams* launches, int count, unsigned flags, bool cooperative) {
  TRY(check_count(launches, count));
  TRY(check_flags(flags, hipCooperativeLaunchMultiDeviceNoPreSync | hipCooperativeLaunchMultiDeviceNoPostSync));
  std::vector<Part> parts;
  for (const hipLaunchParams& params : std::span(launches, count)) {
    Part part = TRY(describe_part(call, params, cooperative));
    if (std::ranges::any_of(parts,
                            [&](const Part& other) { return &other.stream->device() == &part.stream->device(); })) {
      return fail(hipErrorInvalidDevice, "two launches are for device {}", part.stream->device().index);
    }
    parts.push_back(std::move(part));
  }
  if (!(flags & hipCooperativeLaunchMultiDeviceNoPreSync)) TRY(meet(parts));
  TRY(submit_all(parts));
  return flags & hipCooperativeLaunchMultiDeviceNoPostSync ? Status() : meet(parts);
}

}  // namespace

Status hipExtLaunchMultiKernelMultiDevice(Call call, hipLaunchParams* launches, int count, unsigned int flags) {
  return launch_on_each(call, launches, count, flags, false);
}

Status hipLaunchCooperativeKernelMultiDevice(Call call, hipLaunchParams* launches, int count, unsigned int flags) {
  return launch_on_each(call, launches, count, flags, true);
}

Status hipModuleLaunchCooperativeKernelMultiDevice(Call call, hipFunctionLaunchParams* launches, unsigned int count,
                                                   unsigned int flags) {
  TRY(check_count(launches, count));
  std::vector<hipLaunchParams> converted;
  for (const hipFunctionLaunchParams& each : std::span(launches, count)) {
    converted.push_back({each.function,
                         {each.gridDimX, each.gridDimY, each.gridDimZ},
                         {each.blockDimX, each.blockDimY, each.blockDimZ},
                         each.kernelParams,
                         each.sharedMemBytes,
                         each.hStream});
  }
  return launch_on_each(call, converted.data(), static_cast<int>(count), flags, true);
}

}  // namespace coxa::api
