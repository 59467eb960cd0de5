// The calls that launch a kernel. Each builds one Launch.
#include <algorithm>

#include "api/call.h"
#include "api/recode.h"
#include "base/quirks.h"
#include "graph/capture_gate.h"

namespace coxa::api {
namespace {

Result<std::span<const std::byte>> read_extra(void** extra) {
  const std::byte* buffer = nullptr;
  const size_t* size = nullptr;
  for (; *extra == HIP_LAUNCH_PARAM_BUFFER_POINTER || *extra == HIP_LAUNCH_PARAM_BUFFER_SIZE; extra += 2) {
    if (*extra == HIP_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(extra[1]);
    if (*extra == HIP_LAUNCH_PARAM_BUFFER_SIZE) size = static_cast<size_t*>(extra[1]);
  }
  if (*extra != HIP_LAUNCH_PARAM_END || !size || (!buffer && *size != 0)) {
    return invalid("`extra` must give a buffer and its size, and then HIP_LAUNCH_PARAM_END");
  }
  return std::span(buffer, *size);
}

// Everything that any launch call can ask for.
struct Request {
  const void* kernel;
  dim3 grid, block;
  size_t shared_bytes;
  hipStream_t stream;
  void** arguments;
  void** extra = nullptr;
  bool grid_in_threads = false;
  bool cooperative = false;
  unsigned flags = 0;
  hipEvent_t start = nullptr, stop = nullptr;
};

// A block larger than the whole grid is cut down to it.
void count_grid_in_threads(Launch& launch) {
  for (int axis = 0; axis < 3; ++axis) {
    const uint32_t threads = launch.blocks[axis];
    uint32_t& block = launch.block[axis];
    if (block == 0 || block > launch.function->device.max_block_threads) continue;
    if (launch.block_threads() <= launch.function->device.max_block_threads) block = std::min(block, threads);
    launch.blocks[axis] = threads / block;
    launch.remainder[axis] = threads % block;
  }
}

Status enqueue_between_events(Stream& stream, const Operation& launch, const Request& request) {
  const auto find = [](hipEvent_t event) -> Result<Ref<Event>> {
    if (!event) return nullptr;
    return resolve<Event>(event, "event", hipErrorInvalidValue);
  };
  const Ref<Event> start = TRY(find(request.start)), stop = TRY(find(request.stop));
  if (start) TRY(graph::record_event(*start, stream));
  TRY(stream.submit(launch));
  return stop ? graph::record_event(*stop, stream) : Status();
}

Status launch(Call call, const Request& request) {
  const Ref<Stream> stream = TRY(call.stream(request.stream));
  Operation operation = TRY(describe_launch(call, stream->device(), request.kernel, request.grid, request.block,
                                            request.shared_bytes, request.arguments, request.extra));
  Launch& launch = *std::get_if<Launch>(&operation);
  launch.cooperative = request.cooperative;
  launch.any_order = request.flags & hipExtAnyOrderLaunch;
  if (request.grid_in_threads) count_grid_in_threads(launch);
  TRY(launch.validate());
  if (request.start || request.stop) [[unlikely]]
    return enqueue_between_events(*stream, operation, request);
  return stream->submit(operation);
}

Status launch_stub(Call call, const Request& request) {
  return recode(launch(call, request), quirk::kDeadStream, quirk::kBadLaunchStream);
}

// For the calls that take a hipFunction_t, where anything else is a bad handle rather than a bad host stub.
Status launch_handle(Call call, const Request& request) {
  if (const HandleKind kind = kind_of(request.kernel); kind != HandleKind::function && kind != HandleKind::kernel) {
    return fail(hipErrorInvalidHandle, "{} is not a function", request.kernel);
  }
  return launch(call, request);
}

// As in CUDA's driver API, a bad shape is a bad argument here.
Status launch_from_module(Call call, const Request& request) {
  return recode(launch_handle(call, request), hipErrorInvalidConfiguration, hipErrorInvalidValue);
}

// Whether they ask for a cooperative launch. Most others are hints that these GPUs have no use for.
Result<bool> read_attributes(const hipLaunchAttribute* attributes, unsigned count) {
  if (count != 0) TRY(require(attributes));
  bool cooperative = false;
  for (const hipLaunchAttribute& attribute : std::span(attributes, count)) {
    if (attribute.id == hipLaunchAttributeCooperative) cooperative = attribute.value.cooperative != 0;
    if (attribute.id == hipLaunchAttributeClusterDimension) TRY(check_cluster(attribute.value));
    if (attribute.id == hipLaunchAttributeExtDynDataPrefetch) {
      TRY(require(attribute.value.dynDataPrefetch));
      return fail(hipErrorNotSupported, "this device cannot prefetch a launch's data");
    }
    if (static_cast<unsigned>(attribute.id) >= hipLaunchAttributeMax) return invalid("unknown launch attribute");
  }
  return cooperative;
}

}  // namespace

Result<Launch> describe_launch(Call call, const Device& device, const void* kernel, dim3 grid, dim3 block,
                               size_t shared_bytes, void** arguments, void** extra) {
  Launch launch = {.function = TRY(call.function(kernel, device)),
                   .blocks = {grid.x, grid.y, grid.z},
                   .block = {block.x, block.y, block.z},
                   .shared_bytes = shared_bytes,
                   .arguments = arguments,
                   .named_as = kernel};
  if (&launch.function->device != &device) {
    return fail(hipErrorInvalidHandle, "the function was loaded on device {}, not {}", launch.function->device.index,
                device.index);
  }
  if (extra) [[unlikely]] {
    if (arguments) return invalid("the arguments are given both one by one and in `extra`");
    launch.packed_arguments = TRY(read_extra(extra));
  }
  return launch;
}

Status check_cluster(const hipLaunchAttributeValue& value) {
  const auto& [x, y, z] = value.clusterDim;
  if (std::max({x, y, z}) <= 1) return {};
  return fail(hipErrorInvalidClusterSize, "this device has no clusters of several blocks");
}

Status hipLaunchKernel(Call call, const void* kernel, dim3 grid, dim3 block, void** args, size_t sharedBytes,
                       hipStream_t stream) {
  return launch_stub(call, {kernel, grid, block, sharedBytes, stream, args});
}

Status hipLaunchKernelExC(Call call, const hipLaunchConfig_t* config, const void* kernel, void** args) {
  TRY(require(config));
  Request request = {kernel, config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream, args};
  request.cooperative = TRY(read_attributes(config->attrs, config->numAttrs));
  return launch_stub(call, request);
}

Status hipExtLaunchKernel(Call call, const void* kernel, dim3 grid, dim3 block, void** args, size_t sharedBytes,
                          hipStream_t stream, hipEvent_t start, hipEvent_t stop, int flags) {
  Request request = {kernel, grid, block, sharedBytes, stream, args};
  std::tie(request.flags, request.start, request.stop) = std::tie(flags, start, stop);
  return launch_stub(call, request);
}

Status hipLaunchCooperativeKernel(Call call, const void* kernel, dim3 grid, dim3 block, void** args,
                                  unsigned int sharedBytes, hipStream_t stream) {
  Request request = {kernel, grid, block, sharedBytes, stream, args};
  request.cooperative = true;
  return launch_stub(call, request);
}

Status hipModuleLaunchKernel(Call call, hipFunction_t function, unsigned int gridX, unsigned int gridY,
                             unsigned int gridZ, unsigned int blockX, unsigned int blockY, unsigned int blockZ,
                             unsigned int sharedBytes, hipStream_t stream, void** args, void** extra) {
  if (gridX > quirk::kMaxGrid[0] || gridY > quirk::kMaxGrid[1] || gridZ > quirk::kMaxGrid[2]) [[unlikely]]
    return invalid("a grid of {}x{}x{} blocks is larger than maxGridSize", gridX, gridY, gridZ);
  return launch_from_module(
      call, {function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream, args, extra});
}

Status hipModuleLaunchCooperativeKernel(Call call, hipFunction_t function, unsigned int gridX, unsigned int gridY,
                                        unsigned int gridZ, unsigned int blockX, unsigned int blockY,
                                        unsigned int blockZ, unsigned int sharedBytes, hipStream_t stream,
                                        void** args) {
  if (sharedBytes > TRY(call.stream(stream))->device().shared_memory_bytes) {
    return invalid("{} bytes of shared memory are more than the device has", sharedBytes);
  }
  Request request = {function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream, args};
  request.cooperative = true;
  return launch_from_module(call, request);
}

Status hipDrvLaunchKernelEx(Call call, const HIP_LAUNCH_CONFIG* config, hipFunction_t function, void** args,
                            void** extra) {
  TRY(require(config));
  Request request = {function,
                     {config->gridDimX, config->gridDimY, config->gridDimZ},
                     {config->blockDimX, config->blockDimY, config->blockDimZ},
                     config->sharedMemBytes,
                     config->hStream,
                     args,
                     extra};
  request.cooperative = TRY(read_attributes(config->attrs, config->numAttrs));
  return launch_handle(call, request);
}

Status hipExtModuleLaunchKernel(Call call, hipFunction_t function, uint32_t threadsX, uint32_t threadsY,
                                uint32_t threadsZ, uint32_t blockX, uint32_t blockY, uint32_t blockZ,
                                size_t sharedBytes, hipStream_t stream, void** args, void** extra, hipEvent_t start,
                                hipEvent_t stop, uint32_t flags) {
  if (threadsX == 0 || threadsY == 0 || threadsZ == 0) return invalid("the grid has a dimension of zero");
  Request request = {function, {threadsX, threadsY, threadsZ}, {blockX, blockY, blockZ}, sharedBytes, stream, args,
                     extra};
  request.grid_in_threads = true;
  std::tie(request.flags, request.start, request.stop) = std::tie(flags, start, stop);
  return launch_handle(call, request);
}

Status hipSetupArgument(Call call, const void* argument, size_t bytes, size_t offset) {
  if (call.thread.pending_launches.empty()) return hipErrorMissingConfiguration;
  if (bytes != 0) TRY(require(argument));
  if (!fits(offset, bytes, KernelInfo::kMaxArgumentBytes)) return invalid("the arguments are too large");
  std::vector<std::byte>& packed = call.thread.pending_launches.back().arguments;
  packed.resize(std::max(packed.size(), offset + bytes));
  std::copy_n(static_cast<const std::byte*>(argument), bytes, packed.data() + offset);
  return {};
}

Status hipLaunchByPtr(Call call, const void* kernel) {
  std::vector<PendingLaunch>& stack = call.thread.pending_launches;
  if (stack.empty()) return kernel ? hipErrorMissingConfiguration : hipErrorInvalidDeviceFunction;
  PendingLaunch pending = std::move(stack.back());
  stack.pop_back();
  size_t size = pending.arguments.size();
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, pending.arguments.data(), HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   HIP_LAUNCH_PARAM_END};
  return launch_stub(call, {kernel, pending.grid, pending.block, pending.shared_bytes, pending.stream, nullptr, extra});
}

}  // namespace coxa::api
