// Arrays: making them, asking about them, and the copies that name one.
#include "api/allocation.h"
#include "api/transfers.h"
#include "memory/heap.h"

namespace coxa::api {
namespace {

// One side of a copy in two dimensions.
Result<Place> place_at(hipArray_const_t array, size_t x, size_t y, hipError_t otherwise = hipErrorInvalidValue) {
  return place_in(*TRY(array_of(array, otherwise)), {x, y, 0});
}

Result<Copy> copy_to_array(hipArray_t to, size_t x, size_t y, const void* from, size_t pitch, Box box,
                           hipMemcpyKind kind) {
  return make_copy(TRY(place_at(to, x, y, hipErrorInvalidHandle)), {const_cast<void*>(from), pitch, box.height}, box,
                   kind);
}

Result<Copy> copy_from_array(void* to, size_t pitch, hipArray_const_t from, size_t x, size_t y, Box box,
                             hipMemcpyKind kind) {
  return make_copy({to, pitch, box.height}, TRY(place_at(from, x, y, hipErrorInvalidHandle)), box, kind);
}

// The calls with one offset stay within the first row.
Result<Copy> copy_to_row(hipArray_t to, size_t offset, const void* from, size_t bytes, hipMemcpyKind kind) {
  return checked(Copy{TRY(place_at(to, offset, 0)), {const_cast<void*>(from), bytes}, {bytes}, kind});
}

Result<Copy> copy_from_row(void* to, hipArray_t from, size_t offset, size_t bytes, hipMemcpyKind kind) {
  return checked(Copy{{to, bytes}, TRY(place_at(from, offset, 0)), {bytes}, kind});
}

// A run of bytes that wraps from row to row: the rest of the first row, whole rows, and the start of the last.
Status copy_run(Call call, hipArray_const_t handle, size_t x, size_t y, void* linear, size_t bytes, bool to_array,
                hipMemcpyKind kind) {
  const Ref<Array> array = TRY(array_of(handle));
  const size_t row = array->row_bytes();
  if (x >= row || y >= array->rows() || !fits(y * row + x, bytes, array->rows() * row)) {
    return invalid("the bytes lie outside the array");
  }
  std::vector<Copy> parts;
  for (size_t done = 0; done < bytes; x = 0) {
    const size_t left = bytes - done;
    const Box box = x == 0 && left >= row ? Box{row, left / row} : Box{std::min(left, row - x)};
    Copy part = {
        place_in(*array, {x, y, 0}), {pointer_to(address_of(linear) + done), box.width, box.height}, box, kind};
    if (!to_array) std::swap(part.to, part.from);
    parts.push_back(TRY(checked(part)));
    done += box.width * box.height;
    y += box.height;
  }
  for (const Copy& part : parts) TRY(run_now(call, Result<Copy>(part)));
  return {};
}

}  // namespace

hipChannelFormatDesc hipCreateChannelDesc(Call, int x, int y, int z, int w, hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

Status hipMalloc3DArray(Call call, hipArray_t* array, const hipChannelFormatDesc* format, hipExtent extent,
                        unsigned int flags) {
  TRY(require(array, format));
  return give(array, TRY(Array::create(call.device(), *format, extent, flags)));
}

Status hipMallocArray(Call call, hipArray_t* array, const hipChannelFormatDesc* format, size_t width, size_t height,
                      unsigned int flags) {
  return hipMalloc3DArray(call, array, format, {width, height, 0}, flags);
}

Status hipArray3DCreate(Call call, hipArray_t* array, const HIP_ARRAY3D_DESCRIPTOR* desc) {
  TRY(require(desc));
  const hipChannelFormatDesc format = TRY(to_channel_format(desc->Format, desc->NumChannels));
  return hipMalloc3DArray(call, array, &format, {desc->Width, desc->Height, desc->Depth}, desc->Flags);
}

Status hipArrayCreate(Call call, hipArray_t* array, const HIP_ARRAY_DESCRIPTOR* desc) {
  TRY(require(desc));
  const HIP_ARRAY3D_DESCRIPTOR flat = {desc->Width, desc->Height, 0, desc->Format, desc->NumChannels, hipArrayDefault};
  return hipArray3DCreate(call, array, &flat);
}

Status hipFreeArray(Call, hipArray_t array) {
  TRY(require(array));
  TRY(wait_for_users(*TRY(array_of(array, hipErrorContextIsDestroyed))->memory));
  return check_freed(Array::destroy(array));
}

Status hipArrayGetInfo(Call, hipChannelFormatDesc* format, hipExtent* extent, unsigned int* flags, hipArray_t array) {
  const Ref<Array> asked = TRY(array_of(array, hipErrorInvalidHandle));
  if (!format && !extent && !flags) return invalid("all the outputs are null");
  if (format) *format = asked->format;
  if (extent) *extent = asked->extent;
  if (flags) *flags = asked->flags;
  return {};
}

Status hipGetChannelDesc(Call, hipChannelFormatDesc* format, hipArray_const_t array) {
  return give(format, TRY(array_of(array, hipErrorInvalidHandle))->format);
}

Status hipArray3DGetDescriptor(Call, HIP_ARRAY3D_DESCRIPTOR* desc, hipArray_t array) {
  const Ref<Array> asked = TRY(array_of(array, hipErrorInvalidHandle));
  const auto [width, height, depth] = asked->extent;
  return give(desc, HIP_ARRAY3D_DESCRIPTOR{width, height, depth, to_array_format(asked->format), asked->channels(),
                                           asked->flags});
}

Status hipArrayGetDescriptor(Call call, HIP_ARRAY_DESCRIPTOR* desc, hipArray_t array) {
  HIP_ARRAY3D_DESCRIPTOR whole = {};
  TRY(hipArray3DGetDescriptor(call, &whole, array));
  return give(desc, HIP_ARRAY_DESCRIPTOR{whole.Width, whole.Height, whole.Format, whole.NumChannels});
}

Status hipArrayGetMemoryRequirements(Call, hipArrayMemoryRequirements* requirements, hipArray_t array,
                                     hipDevice_t device) {
  TRY(require(requirements));
  const Ref<Array> asked = TRY(array_of(array, hipErrorInvalidHandle));
  TRY(device_at(device));
  return give(requirements, hipArrayMemoryRequirements{kPitchAlignment, asked->memory->size});
}

Status hipMemcpyToArray(Call call, hipArray_t dst, size_t x, size_t y, const void* src, size_t bytes,
                        hipMemcpyKind kind) {
  return copy_run(call, dst, x, y, const_cast<void*>(src), bytes, true, kind);
}

Status hipMemcpyFromArray(Call call, void* dst, hipArray_const_t src, size_t x, size_t y, size_t bytes,
                          hipMemcpyKind kind) {
  return copy_run(call, src, x, y, dst, bytes, false, kind);
}

Result<Copy> hipMemcpy2DToArray(Call, hipArray_t dst, size_t x, size_t y, const void* src, size_t srcPitch,
                                size_t width, size_t height, hipMemcpyKind kind) {
  return copy_to_array(dst, x, y, src, srcPitch, {width, height}, kind);
}

Result<Copy> hipMemcpy2DFromArray(Call, void* dst, size_t dstPitch, hipArray_const_t src, size_t x, size_t y,
                                  size_t width, size_t height, hipMemcpyKind kind) {
  return copy_from_array(dst, dstPitch, src, x, y, {width, height}, kind);
}

Result<Copy> hipMemcpy2DArrayToArray(Call, hipArray_t dst, size_t dstX, size_t dstY, hipArray_const_t src, size_t srcX,
                                     size_t srcY, size_t width, size_t height, hipMemcpyKind kind) {
  const Place to = TRY(place_at(dst, dstX, dstY, hipErrorInvalidHandle));
  const Place from = TRY(place_at(src, srcX, srcY, hipErrorInvalidHandle));
  return checked(Copy{to, from, {width, height}, kind});
}

Result<Copy> hipMemcpyHtoA(Call, hipArray_t dst, size_t dstOffset, const void* src, size_t bytes) {
  return copy_to_row(dst, dstOffset, src, bytes, hipMemcpyHostToDevice);
}

Result<Copy> hipMemcpyAtoH(Call, void* dst, hipArray_t src, size_t srcOffset, size_t bytes) {
  return copy_from_row(dst, src, srcOffset, bytes, hipMemcpyDeviceToHost);
}

Result<Copy> hipMemcpyDtoA(Call, hipArray_t dst, size_t dstOffset, hipDeviceptr_t src, size_t bytes) {
  return copy_to_row(dst, dstOffset, src, bytes, hipMemcpyDeviceToDevice);
}

Result<Copy> hipMemcpyAtoD(Call, hipDeviceptr_t dst, hipArray_t src, size_t srcOffset, size_t bytes) {
  return copy_from_row(dst, src, srcOffset, bytes, hipMemcpyDeviceToDevice);
}

Result<Copy> hipMemcpyAtoA(Call, hipArray_t dst, size_t dstOffset, hipArray_t src, size_t srcOffset, size_t bytes) {
  const Place to = TRY(place_at(dst, dstOffset, 0)), from = TRY(place_at(src, srcOffset, 0));
  return checked(Copy{to, from, {bytes}, hipMemcpyDeviceToDevice});
}

}  // namespace coxa::api
