// Launching a kernel on each of several devices at once.
#include <algorithm>

#include "api/call.h"
#include "api/recode.h"
#include "base/quirks.h"
#include "stream/multi_device_launch.h"

namespace coxa::api {
namespace {

Result<DeviceLaunch> describe_part(Call call, const hipLaunchParams& params, bool cooperative) {
  if (cooperative && (!params.stream || params.stream == hipStreamLegacy)) {
    return fail(hipErrorInvalidHandle, "a launch on several devices cannot use the null stream");
  }
  Ref<Stream> stream = TRY(call.stream(params.stream));
  if (const Ref<Function> function = Handles<Function>::find(params.func);
      function && &function->device != &stream->device()) {
    return fail(hipErrorInvalidDevice, "a function of device {} has a stream of device {}", function->device.index,
                stream->device().index);
  }
  Launch launch = TRY(describe_launch(call, stream->device(), params.func, params.gridDim, params.blockDim,
                                      params.sharedMem, params.args));
  launch.cooperative = cooperative;
  TRY(launch.validate());
  return DeviceLaunch{std::move(stream), std::move(launch)};
}

// A function belongs to one device, so only host stubs and kernel handles can be compared.
Status check_alike(const Launch& one, const Launch& other) {
  const bool same_kernel = one.named_as == other.named_as || kind_of(one.named_as) == HandleKind::function;
  if (same_kernel && one.blocks == other.blocks && one.block == other.block && one.shared_bytes == other.shared_bytes) {
    return {};
  }
  return invalid("cooperating grids must have the same kernel, shape and shared memory");
}

Status check_count(const void* launches, int64_t count, hipError_t if_too_many) {
  TRY(require(launches));
  if (count > 0 && count <= std::ssize(hsa::devices())) return {};
  return fail(count > 0 ? if_too_many : hipErrorInvalidValue, "{} launches do not fit {} devices", count,
              hsa::devices().size());
}

Status launch_on_each(Call call, const hipLaunchParams* launches, int count, unsigned flags, bool cooperative) {
  TRY(check_count(launches, count, hipErrorInvalidDevice));
  TRY(check_flags(flags, hipCooperativeLaunchMultiDeviceNoPreSync | hipCooperativeLaunchMultiDeviceNoPostSync));
  std::vector<DeviceLaunch> parts;
  for (const hipLaunchParams& params : std::span(launches, count)) {
    DeviceLaunch part =
        TRY(recode(describe_part(call, params, cooperative), quirk::kDeadStream, quirk::kBadLaunchStream));
    if (std::ranges::any_of(
            parts, [&](const DeviceLaunch& other) { return &other.stream->device() == &part.stream->device(); })) {
      return fail(hipErrorInvalidDevice, "two launches are for device {}", part.stream->device().index);
    }
    if (cooperative && !parts.empty()) TRY(check_alike(parts[0].launch, part.launch));
    parts.push_back(std::move(part));
  }
  return launch_together(parts, !(flags & hipCooperativeLaunchMultiDeviceNoPreSync),
                         !(flags & hipCooperativeLaunchMultiDeviceNoPostSync));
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
  TRY(check_count(launches, count, hipErrorInvalidValue));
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
