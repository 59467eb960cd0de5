// Fills in one, two and three dimensions.
#include "api/transfers.h"
#include "stream/operand.h"

namespace coxa::api {
namespace {

// `width` counts bytes, whatever the element.
template <class Element>
Result<Fill> fill_of(void* to, Element value, size_t width, size_t height, size_t pitch) {
  if (width % sizeof(Element) != 0) return invalid("{} bytes are not whole elements of {}", width, sizeof(Element));
  return checked(Fill{{to, pitch, height}, {width, height}, value, sizeof(Element)});
}

template <class Element>
Result<Fill> fill_of(void* to, Element value, size_t count) {
  const size_t bytes = checked_product(count, sizeof(Element)).value_or(SIZE_MAX);
  return fill_of(to, value, bytes, 1, bytes);
}

Result<Fill> fill_of(const hipPitchedPtr& to, int value, hipExtent extent) {
  return checked(
      Fill{{to.ptr, to.pitch, to.ysize}, {extent.width, extent.height, extent.depth}, static_cast<uint8_t>(value)});
}

}  // namespace

Result<Fill> checked(const Fill& fill) {
  if (fill.box.empty()) return fill;
  TRY(check_shape(fill.to, fill.box));
  if (TRY(Operand::locate(fill.to, fill.box)).pageable()) {
    return invalid("{} is not memory that a device can access", fill.to.base);
  }
  return fill;
}

Result<Fill> hipMemset(Call, void* dst, int value, size_t bytes) { return fill_of<uint8_t>(dst, value, bytes); }

Result<Fill> hipMemset2D(Call, void* dst, size_t pitch, int value, size_t width, size_t height) {
  return fill_of<uint8_t>(dst, value, width, height, pitch);
}

Result<Fill> hipMemset3D(Call, hipPitchedPtr dst, int value, hipExtent extent) { return fill_of(dst, value, extent); }

Result<Fill> hipMemsetD8(Call, hipDeviceptr_t dst, unsigned char value, size_t count) {
  return fill_of(dst, value, count);
}

Result<Fill> hipMemsetD16(Call, hipDeviceptr_t dst, unsigned short value, size_t count) {
  return fill_of(dst, value, count);
}

Result<Fill> hipMemsetD32(Call, hipDeviceptr_t dst, int value, size_t count) {
  return fill_of<uint32_t>(dst, value, count);
}

Result<Fill> hipMemsetD2D8(Call, hipDeviceptr_t dst, size_t pitch, unsigned char value, size_t width, size_t height) {
  return fill_of(dst, value, width, height, pitch);
}

Result<Fill> hipMemsetD2D16(Call, hipDeviceptr_t dst, size_t pitch, unsigned short value, size_t width, size_t height) {
  return fill_of(dst, value, width, height, pitch);
}

Result<Fill> hipMemsetD2D32(Call, hipDeviceptr_t dst, size_t pitch, unsigned int value, size_t width, size_t height) {
  return fill_of(dst, value, width, height, pitch);
}

}  // namespace coxa::api
