// Fills in one, two and three dimensions.
#include "api/transfers.h"

namespace coxa::api {
namespace {

// `width` counts elements.
template <class Element>
Result<Fill> fill_of(void* to, Element value, size_t width, size_t height = 1, std::optional<size_t> pitch = {}) {
  const size_t bytes = checked_product(width, sizeof(Element)).value_or(SIZE_MAX);
  return checked(Fill{{to, pitch.value_or(bytes), height}, {bytes, height}, value, sizeof(Element)});
}

Result<Fill> fill_of(const hipPitchedPtr& to, int value, hipExtent extent) {
  return checked(
      Fill{{to.ptr, to.pitch, to.ysize}, {extent.width, extent.height, extent.depth}, static_cast<uint8_t>(value)});
}

}  // namespace

Status hipMemset(Call call, void* dst, int value, size_t bytes) {
  return run_now(call, fill_of<uint8_t>(dst, value, bytes));
}

Status hipMemsetAsync(Call call, void* dst, int value, size_t bytes, hipStream_t stream) {
  return run_on(call, stream, fill_of<uint8_t>(dst, value, bytes));
}

Status hipMemset2D(Call call, void* dst, size_t pitch, int value, size_t width, size_t height) {
  return run_now(call, fill_of<uint8_t>(dst, value, width, height, pitch));
}

Status hipMemset2DAsync(Call call, void* dst, size_t pitch, int value, size_t width, size_t height,
                        hipStream_t stream) {
  return run_on(call, stream, fill_of<uint8_t>(dst, value, width, height, pitch));
}

Status hipMemset3D(Call call, hipPitchedPtr dst, int value, hipExtent extent) {
  return run_now(call, fill_of(dst, value, extent));
}

Status hipMemset3DAsync(Call call, hipPitchedPtr dst, int value, hipExtent extent, hipStream_t stream) {
  return run_on(call, stream, fill_of(dst, value, extent));
}

Status hipMemsetD8(Call call, hipDeviceptr_t dst, unsigned char value, size_t count) {
  return run_now(call, fill_of(dst, value, count));
}

Status hipMemsetD8Async(Call call, hipDeviceptr_t dst, unsigned char value, size_t count, hipStream_t stream) {
  return run_on(call, stream, fill_of(dst, value, count));
}

Status hipMemsetD16(Call call, hipDeviceptr_t dst, unsigned short value, size_t count) {
  return run_now(call, fill_of(dst, value, count));
}

Status hipMemsetD16Async(Call call, hipDeviceptr_t dst, unsigned short value, size_t count, hipStream_t stream) {
  return run_on(call, stream, fill_of(dst, value, count));
}

Status hipMemsetD32(Call call, hipDeviceptr_t dst, int value, size_t count) {
  return run_now(call, fill_of<uint32_t>(dst, value, count));
}

Status hipMemsetD32Async(Call call, hipDeviceptr_t dst, int value, size_t count, hipStream_t stream) {
  return run_on(call, stream, fill_of<uint32_t>(dst, value, count));
}

Status hipMemsetD2D8(Call call, hipDeviceptr_t dst, size_t pitch, unsigned char value, size_t width, size_t height) {
  return run_now(call, fill_of(dst, value, width, height, pitch));
}

Status hipMemsetD2D8Async(Call call, hipDeviceptr_t dst, size_t pitch, unsigned char value, size_t width, size_t height,
                          hipStream_t stream) {
  return run_on(call, stream, fill_of(dst, value, width, height, pitch));
}

Status hipMemsetD2D16(Call call, hipDeviceptr_t dst, size_t pitch, unsigned short value, size_t width, size_t height) {
  return run_now(call, fill_of(dst, value, width, height, pitch));
}

Status hipMemsetD2D16Async(Call call, hipDeviceptr_t dst, size_t pitch, unsigned short value, size_t width,
                           size_t height, hipStream_t stream) {
  return run_on(call, stream, fill_of(dst, value, width, height, pitch));
}

Status hipMemsetD2D32(Call call, hipDeviceptr_t dst, size_t pitch, unsigned int value, size_t width, size_t height) {
  return run_now(call, fill_of(dst, value, width, height, pitch));
}

Status hipMemsetD2D32Async(Call call, hipDeviceptr_t dst, size_t pitch, unsigned int value, size_t width, size_t height,
                           hipStream_t stream) {
  return run_on(call, stream, fill_of(dst, value, width, height, pitch));
}

}  // namespace coxa::api
