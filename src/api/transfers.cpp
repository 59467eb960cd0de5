#include "api/transfers.h"

#include "api/capture_rules.h"
#include "api/variables.h"
#include "hsa/device_memory.h"
#include "memory/address_map.h"
#include "memory/host_memory.h"
#include "stream/operand.h"

namespace coxa::api {
namespace {

// hipDeviceAttributeMaxPitch.
constexpr size_t kMaxPitch = INT32_MAX;

Status check_kind(hipMemcpyKind kind) {
  if (static_cast<unsigned>(kind) <= hipMemcpyDefault || kind == hipMemcpyDeviceToDeviceNoCU) return {};
  return fail(hipErrorInvalidMemcpyDirection, "{} is not a hipMemcpyKind", static_cast<int>(kind));
}

// `wrong` is the direction that would make a device's side the host's.
Status check_kind(hipMemcpyKind kind, hipMemcpyKind wrong) {
  if (kind != wrong && kind != hipMemcpyHostToHost) return check_kind(kind);
  return fail(hipErrorInvalidMemcpyDirection, "direction {} names device memory as the host's", static_cast<int>(kind));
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
    return fail(hipErrorInvalidValue, "the box lies outside the array");
  }
  if (!fits(x, box.width, place.pitch)) {
    return fail(hipErrorInvalidValue, "{} bytes from {} do not fit in a pitch of {}", box.width, x, place.pitch);
  }
  if ((box.depth > 1 || z != 0) && !fits(y, box.height, place.rows)) {
    return fail(hipErrorInvalidValue, "{} rows from {} do not fit in a slice of {}", box.height, y, place.rows);
  }
  return {};
}

// An address in no allocation counts as the host's whatever the direction says, unless it plainly is not: freed device
// memory, say. Finding that out takes a system call, so a side that the program calls the host's is trusted.
Status check_not_dangling(const Operand& side) {
  const void* start = pointer_to(side.rows.start);
  if (!side.pageable() || (!hsa::is_gpu_memory(start) && is_readable(start))) return {};
  return fail(hipErrorInvalidValue, "{} is neither host memory nor in a live allocation", start);
}

Result<void*> symbol_bytes(const Device& device, const void* symbol, size_t offset, size_t size) {
  const Variable variable = TRY(symbol_on(device, symbol));
  if (fits(offset, size, variable.size)) return static_cast<std::byte*>(variable.address) + offset;
  return fail(hipErrorInvalidValue, "{} bytes from {} do not fit in a variable of {}", size, offset, variable.size);
}

// One side of a hipMemcpy3DParms.
Result<Place> place_of(const Array* array, const hipPitchedPtr& memory, hipPos at, size_t width) {
  if (!array == !memory.ptr) return fail(hipErrorInvalidValue, "each side must be either an array or a pointer");
  if (array) return place_in(*array, {checked_product(at.x, array->element_bytes()).value_or(SIZE_MAX), at.y, at.z});
  if (memory.pitch >= kMaxPitch) return fail(hipErrorInvalidValue, "a pitch of {} is too large", memory.pitch);
  if (memory.pitch < width) return fail(hipErrorInvalidPitchValue, "the pitch is less than the width");
  return Place{memory.ptr, memory.pitch, memory.ysize, at};
}

// One side of a HIP_MEMCPY3D.
struct DriverSide {
  Result<Place> place(Box box) const {
    if (type == hipMemoryTypeArray) return place_in(*TRY(array_of(array)), at);
    if (type != hipMemoryTypeHost && type != hipMemoryTypeDevice && type != hipMemoryTypeUnified &&
        type != hipMemoryTypeManaged) {
      return fail(hipErrorInvalidValue, "{} is not a memory type", static_cast<int>(type));
    }
    if (pitch >= kMaxPitch) return fail(hipErrorInvalidValue, "a pitch of {} is too large", pitch);
    // A pitch or a height of zero means tightly packed.
    return Place{type == hipMemoryTypeHost ? const_cast<void*>(host) : device, pitch ? pitch : at.x + box.width,
                 rows ? rows : at.y + box.height, at};
  }

  hipMemoryType type;
  const void* host;
  hipDeviceptr_t device;
  hipArray_t array;
  size_t pitch, rows;
  hipPos at;
};

// As the getters report it.
DriverSide driver_side(const Place& place) {
  if (place.array) return {.type = hipMemoryTypeArray, .array = place.array, .at = place.origin};
  const Ref<Allocation> allocation = AddressMap::find(place.base);
  if (allocation && (!allocation->on_host || allocation->managed)) {
    return {hipMemoryTypeDevice, nullptr, place.base, nullptr, place.pitch, place.rows, place.origin};
  }
  return {hipMemoryTypeHost, place.base, nullptr, nullptr, place.pitch, place.rows, place.origin};
}

size_t element_bytes(const Place& place) {
  const Ref<Array> array = Handles<Array>::find(place.array);
  return array ? array->element_bytes() : 1;
}

// Programs read each device's results in a loop without making it current, which AMD's runtime allows by copying on
// the owner's null stream.
Status wait_for_other_owner(Call call, const Place& place) {
  const Ref<Allocation> allocation = AddressMap::find(place.base);
  if (!allocation || allocation->on_host || allocation->managed || allocation->device == &call.device()) return {};
  return Stream::null(*allocation->device).synchronize();
}

Status run_now(Call call, const Operation& operation, bool waits) {
  const Ref<Stream> stream = TRY(call.stream(nullptr));
  TRY(check_not_captured(*stream));
  TRY(stream->submit(operation));
  return waits ? stream->timeline().synchronize() : Status();
}

}  // namespace

Result<Ref<Array>> array_of(hipArray_const_t handle, hipError_t otherwise) {
  return resolve<Array>(handle, "array", otherwise);
}

Place place_in(const Array& array, hipPos origin) {
  return {pointer_to(array.memory->address), array.pitch(), array.rows(), origin, array.handle};
}

bool must_wait_for(const Place& place, int ordered_device) {
  const Ref<Allocation> allocation = AddressMap::find(place.base);
  return !allocation || allocation->device->index != ordered_device || allocation->on_host || allocation->alias ||
         allocation->coherent || allocation->always_waits || allocation->kind == MemoryKind::imported;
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

Result<Copy> make_copy(void* to, const void* from, size_t size, hipMemcpyKind kind) {
  return checked(Copy{{to, size}, {const_cast<void*>(from), size}, {size}, kind});
}

Result<Copy> make_copy(const Place& to, const Place& from, Box box, hipMemcpyKind kind) {
  for (const Place* side : {&to, &from}) {
    if (side->array) continue;
    if (side->pitch < box.width) return fail(hipErrorInvalidPitchValue, "a pitch is less than the width");
    if (side->pitch > kMaxPitch) return fail(hipErrorInvalidValue, "a pitch of {} is too large", side->pitch);
  }
  return checked(Copy{to, from, box, kind});
}

Result<Copy> make_copy(const hipMemcpy3DParms& params) {
  TRY(check_kind(params.kind));
  const Ref<Array> to = params.dstArray ? TRY(array_of(params.dstArray)) : nullptr;
  const Ref<Array> from = params.srcArray ? TRY(array_of(params.srcArray)) : nullptr;
  if (to && from && to->element_bytes() != from->element_bytes()) {
    return fail(hipErrorInvalidValue, "the arrays' elements differ in size");
  }
  const size_t element = to ? to->element_bytes() : from ? from->element_bytes() : 1;
  const Box box = {checked_product(params.extent.width, element).value_or(SIZE_MAX), params.extent.height,
                   params.extent.depth};
  return checked(Copy{TRY(place_of(to.get(), params.dstPtr, params.dstPos, box.width)),
                      TRY(place_of(from.get(), params.srcPtr, params.srcPos, box.width)), box, params.kind});
}

Result<Copy> make_copy(const HIP_MEMCPY3D& params) {
  const Box box = {params.WidthInBytes, params.Height, params.Depth};
  const DriverSide to = {params.dstMemoryType,
                         params.dstHost,
                         params.dstDevice,
                         params.dstArray,
                         params.dstPitch,
                         params.dstHeight,
                         {params.dstXInBytes, params.dstY, params.dstZ}};
  const DriverSide from = {params.srcMemoryType,
                           params.srcHost,
                           params.srcDevice,
                           params.srcArray,
                           params.srcPitch,
                           params.srcHeight,
                           {params.srcXInBytes, params.srcY, params.srcZ}};
  if (box.empty()) return Copy{.box = box};
  const auto kind = static_cast<hipMemcpyKind>(2 * (from.type != hipMemoryTypeHost) + (to.type != hipMemoryTypeHost));
  return checked(Copy{TRY(to.place(box)), TRY(from.place(box)), box, kind});
}

Result<Copy> make_copy(const hip_Memcpy2D& params) {
  return make_copy(HIP_MEMCPY3D{
      .srcXInBytes = params.srcXInBytes,
      .srcY = params.srcY,
      .srcMemoryType = params.srcMemoryType,
      .srcHost = params.srcHost,
      .srcDevice = params.srcDevice,
      .srcArray = params.srcArray,
      .srcPitch = params.srcPitch,
      .dstXInBytes = params.dstXInBytes,
      .dstY = params.dstY,
      .dstMemoryType = params.dstMemoryType,
      .dstHost = params.dstHost,
      .dstDevice = params.dstDevice,
      .dstArray = params.dstArray,
      .dstPitch = params.dstPitch,
      .WidthInBytes = params.WidthInBytes,
      .Height = params.Height,
      .Depth = 1,
  });
}

Result<Copy> make_copy_to_symbol(const Device& device, const void* symbol, const void* from, size_t size, size_t offset,
                                 hipMemcpyKind kind) {
  TRY(check_kind(kind, hipMemcpyDeviceToHost));
  return make_copy(TRY(symbol_bytes(device, symbol, offset, size)), from, size, kind);
}

Result<Copy> make_copy_from_symbol(const Device& device, void* to, const void* symbol, size_t size, size_t offset,
                                   hipMemcpyKind kind) {
  TRY(check_kind(kind, hipMemcpyHostToDevice));
  return make_copy(to, TRY(symbol_bytes(device, symbol, offset, size)), size, kind);
}

Result<Fill> checked(const Fill& fill) {
  if (fill.box.empty()) return fill;
  TRY(check_shape(fill.to, fill.box));
  if (TRY(Operand::locate(fill.to, fill.box)).pageable()) {
    return fail(hipErrorInvalidValue, "{} is not memory that a device can reach", fill.to.base);
  }
  return fill;
}

Result<Fill> make_fill(const hipMemsetParams& params) {
  if (params.elementSize != 1 && params.elementSize != 2 && params.elementSize != 4) {
    return fail(hipErrorInvalidValue, "an element has 1, 2 or 4 bytes, not {}", params.elementSize);
  }
  const size_t width = checked_product(params.width, params.elementSize).value_or(SIZE_MAX);
  const Place to = {params.dst, params.height == 1 ? std::max(params.pitch, width) : params.pitch, params.height};
  return checked(Fill{to, {width, params.height}, params.value, params.elementSize});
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

HIP_MEMCPY3D to_driver_params(const Copy& copy) {
  const DriverSide to = driver_side(copy.to), from = driver_side(copy.from);
  return {from.at.x,      from.at.y,
          from.at.z,      0,
          from.type,      from.host,
          from.device,    from.array,
          from.pitch,     from.rows,
          to.at.x,        to.at.y,
          to.at.z,        0,
          to.type,        const_cast<void*>(to.host),
          to.device,      to.array,
          to.pitch,       to.rows,
          copy.box.width, copy.box.height,
          copy.box.depth};
}

hipMemsetParams to_memset_params(const Fill& fill) {
  return {pointer_to(fill.to.start()),        fill.element_bytes, fill.box.height, fill.to.pitch, fill.value,
          fill.box.width / fill.element_bytes};
}

Status run_now(Call call, const Result<Copy>& copy) {
  if (!copy.ok() || copy->box.empty()) return copy.status();
  const bool waits = must_wait_for(copy->from, call.thread.device) || must_wait_for(copy->to, call.thread.device);
  if (waits && !call.per_thread_default && hsa::devices().size() > 1) {
    for (const Place* place : {&copy->from, &copy->to}) TRY(wait_for_other_owner(call, *place));
  }
  return run_now(call, *copy, waits);
}

Status run_now(Call call, const Result<Fill>& fill) {
  if (!fill.ok() || fill->box.empty()) return fill.status();
  return run_now(call, *fill, must_wait_for(fill->to, call.thread.device));
}

Status run_on(Call call, hipStream_t stream, const Result<Copy>& copy) {
  const Ref<Stream> target = TRY(call.stream(stream));
  return !copy.ok() || copy->box.empty() ? copy.status() : enqueue(*target, *copy);
}

Status run_on(Call call, hipStream_t stream, const Result<Fill>& fill) {
  const Ref<Stream> target = TRY(call.stream(stream));
  return !fill.ok() || fill->box.empty() ? fill.status() : enqueue(*target, *fill);
}

}  // namespace coxa::api
