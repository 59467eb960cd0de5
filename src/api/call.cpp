#include "api/call.h"

#include "api/recode.h"
#include "base/quirks.h"
#include "library/registry.h"

namespace coxa::api {
namespace {

Result<Ref<Function>> look_up(const void* kernel, const Device& on) {
  if (kind_of(kernel) != HandleKind::kernel) return Registry::get().function(kernel, on);
  return TRY(resolve<Kernel>(kernel, "kernel"))->function(on);
}

}  // namespace

Result<Ref<Stream>> Call::stream(hipStream_t handle) const {
  Result<Ref<Stream>> found = any_stream(handle);
  if (found.ok() && (*found)->detached.load(std::memory_order_relaxed)) [[unlikely]]
    found = fail(hipErrorStreamDetached, "the stream's execution context was destroyed");
  return found;
}

Result<Ref<Stream>> Call::any_stream(hipStream_t handle) const {
  if (handle == hipStreamPerThread || (!handle && per_thread_default)) return Ref(&thread.own_stream(device()));
  if (!handle || handle == hipStreamLegacy) return Ref(&Stream::null(device()));
  return resolve<Stream>(handle, "stream", quirk::kDeadStream);
}

Result<Ref<Stream>> Call::stream_for_attributes(hipStream_t handle) const {
  return recode(any_stream(handle), quirk::kDeadStream, hipErrorInvalidHandle);
}

Result<Ref<Stream>> Call::stream_or_invalid(hipStream_t handle) const {
  Result<Ref<Stream>> found = stream(handle);
  if (found.ok() || kind_of(handle) == HandleKind::stream) [[likely]]
    return found;
  return fail(quirk::kNeverAStream, "{}", found.status().message());
}

Result<Ref<Function>> Call::function(const void* kernel, const Device& on) const {
  if (kind_of(kernel) == HandleKind::function) return resolve<Function>(kernel, "function");

  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t hash = (address_of(kernel) * kGoldenRatio >> 40) + on.index;
  Thread::KnownKernel& known = thread.known_kernels[hash % thread.known_kernels.size()];
  if (known.name == kernel && known.device == &on) [[likely]] {
    if (Ref<Function> function = Handles<Function>::find(known.function)) [[likely]]
      return function;
  }
  Ref<Function> function = TRY(look_up(kernel, on));
  known = {kernel, &on, function->handle};
  return function;
}

Result<const Device*> device_at(int ordinal) {
  const std::span<const Device> devices = hsa::devices();
  if (static_cast<size_t>(ordinal) < devices.size()) return &devices[ordinal];
  return fail(hipErrorInvalidDevice, "there is no device {}; the devices are 0 to {}", ordinal, devices.size() - 1);
}

Status check_flags(uint64_t flags, uint64_t known) {
  return flags & ~known ? invalid("unknown flags {:#x}", flags & ~known) : Status();
}

Status not_supported() { return fail(hipErrorNotSupported, "Coxa does not implement this function"); }

}  // namespace coxa::api
