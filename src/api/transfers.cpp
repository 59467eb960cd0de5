#include "api/transfers.h"

#include "hsa/device_memory.h"
#include "memory/address_map.h"
#include "memory/host_memory.h"
#include "stream/operand.h"

namespace coxa::api {
namespace {

// An address in no allocation counts as the host's whatever the direction says, unless it plainly is not: freed device
// memory, say. Finding that out takes a system call, so a side that the program calls the host's is trusted.
Status check_not_dangling(const Operand& side) {
  const void* start = pointer_to(side.rows.start);
  if (!side.pageable() || (!hsa::is_gpu_memory(start) && is_readable(start))) return {};
  return invalid("{} is neither host memory nor in a live allocation", start);
}

// One side of a hipMemcpy3DParms.
Result<Place> place_of(const Array* array, const hipPitchedPtr& memory, hipPos at, size_t width) {
  if (!array == !memory.ptr) return invalid("each side must be either an array or a pointer");
  if (array) return place_in(*array, {checked_product(at.x, array->element_bytes()).value_or(SIZE_MAX), at.y, at.z});
  if (memory.pitch >= kMaxPitch) return invalid("a pitch of {} is too large", memory.pitch);
  // The pitch is to blame only if it is also too small for the pointer's own rows.
  if (memory.pitch < width) {
    return fail(memory.pitch < memory.xsize ? hipErrorInvalidPitchValue : hipErrorInvalidValue,
                "the pitch is less than the width");
  }
  return Place{memory.ptr, memory.pitch, memory.ysize, at};
}

size_t element_bytes(const Place& place) {
  const Ref<Array> array = Handles<Array>::find(place.array);
  return array ? array->element_bytes() : 1;
}

}  // namespace

Result<Ref<Array>> array_of(hipArray_const_t handle, hipError_t otherwise) {
  return resolve<Array>(handle, "array", otherwise);
}

Place place_in(const Array& array, hipPos origin) {
  return {pointer_to(array.address), array.pitch, array.rows(), origin, array.handle, array.slice};
}

Status check_kind(hipMemcpyKind kind) {
  if (static_cast<unsigned>(kind) <= hipMemcpyDefault || kind == hipMemcpyDeviceToDeviceNoCU) return {};
  return fail(hipErrorInvalidMemcpyDirection, "{} is not a hipMemcpyKind", static_cast<int>(kind));
}

Status check_shape(const Place& place, Box box) {
  TRY(require(place.base));
  const auto [x, y, z] = place.origin;
  if (place.array) {
    const Ref<Array> array = TRY(array_of(place.array));
    if (fits(x, box.width, array->row_bytes()) && fits(y, box.height, array->rows()) &&
        fits(z, box.depth, array->slices())) {
      return {};
    }
    return invalid("the box lies outside the array");
  }
  if (!fits(x, box.width, place.pitch)) {
    return invalid("{} bytes from {} do not fit in a pitch of {}", box.width, x, place.pitch);
  }
  if ((box.depth > 1 || z != 0) && !fits(y, box.height, place.rows)) {
    return invalid("{} rows from {} do not fit in a slice of {}", box.height, y, place.rows);
  }
  return {};
}

Result<Copy> checked(const Copy& copy) {
  TRY(check_kind(copy.kind));
  if (copy.box.empty()) return copy;
  TRY(check_shape(copy.to, copy.box));
  TRY(check_shape(copy.from, copy.box));
  const LocatedCopy located = TRY(LocatedCopy::locate(copy));
  const bool on_host = copy.kind == hipMemcpyHostToHost;
  if (!on_host && copy.kind != hipMemcpyDeviceToHost) TRY(check_not_dangling(located.to));
  if (!on_host && copy.kind != hipMemcpyHostToDevice) TRY(check_not_dangling(located.from));
  return copy;
}

Result<MemoryWord> checked(const MemoryWord& word) {
  if (address_of(word.address) % word.bytes != 0) return invalid("the word at {} is not aligned", word.address);
  if (TRY(Operand::locate({word.address}, {word.bytes})).pageable()) {
    return invalid("{} is not memory that a device can access", word.address);
  }
  return word;
}

Result<Copy> make_copy(void* to, const void* from, size_t size, hipMemcpyKind kind) {
  return checked(Copy{{to, size}, {const_cast<void*>(from), size}, {size}, kind});
}

Result<Copy> make_copy(const Place& to, const Place& from, Box box, hipMemcpyKind kind) {
  for (const Place* side : {&to, &from}) {
    if (side->array) continue;
    if (side->pitch < box.width) return fail(hipErrorInvalidPitchValue, "a pitch is less than the width");
    if (side->pitch > kMaxPitch) return invalid("a pitch of {} is too large", side->pitch);
  }
  return checked(Copy{to, from, box, kind});
}

Result<Copy> make_copy(const hipMemcpy3DParms& params) {
  TRY(check_kind(params.kind));
  const Ref<Array> to = params.dstArray ? TRY(array_of(params.dstArray)) : nullptr;
  const Ref<Array> from = params.srcArray ? TRY(array_of(params.srcArray)) : nullptr;
  if (to && from && to->element_bytes() != from->element_bytes()) {
    return invalid("the arrays' elements differ in size");
  }
  const size_t element = to ? to->element_bytes() : from ? from->element_bytes() : 1;
  const Box box = {checked_product(params.extent.width, element).value_or(SIZE_MAX), params.extent.height,
                   params.extent.depth};
  return checked(Copy{TRY(place_of(to.get(), params.dstPtr, params.dstPos, box.width)),
                      TRY(place_of(from.get(), params.srcPtr, params.srcPos, box.width)), box, params.kind});
}

hipMemcpy3DParms to_3d_params(const Copy& copy) {
  const auto position = [](const Place& place) {
    return hipPos{place.origin.x / element_bytes(place), place.origin.y, place.origin.z};
  };
  const auto pointer = [&](const Place& place) {
    return place.array ? hipPitchedPtr{} : hipPitchedPtr{place.base, place.pitch, copy.box.width, place.rows};
  };
  const size_t element = std::max(element_bytes(copy.to), element_bytes(copy.from));
  return {copy.from.array,
          position(copy.from),
          pointer(copy.from),
          copy.to.array,
          position(copy.to),
          pointer(copy.to),
          {copy.box.width / element, copy.box.height, copy.box.depth},
          copy.kind};
}

}  // namespace coxa::api
