// Copies as the driver API describes them, with a memory type on each side.
#include "api/transfers.h"
#include "memory/address_map.h"

namespace coxa::api {
namespace {

// One side of a HIP_MEMCPY3D.
struct DriverSide {
  Result<Place> place(Box box) const {
    if (type == hipMemoryTypeArray) return place_in(*TRY(array_of(array)), at);
    if (type != hipMemoryTypeHost && type != hipMemoryTypeDevice && type != hipMemoryTypeUnified &&
        type != hipMemoryTypeManaged) {
      return invalid("{} is not a memory type", static_cast<int>(type));
    }
    if (pitch >= kMaxPitch) return invalid("a pitch of {} is too large", pitch);
    // A pitch or a height of zero means tightly packed.
    return Place{type == hipMemoryTypeHost ? const_cast<void*>(host) : device, pitch ? pitch : at.x + box.width,
                 rows ? rows : at.y + box.height, at};
  }

  // HIP 5 numbered host, device and array from 0. Its 1 and 2 mean something else today, which then lacks its pointer.
  bool is_of_hip_5() const {
    if (type == hipMemoryTypeUnregistered) return host;
    return type == hipMemoryTypeHost ? !host && device : type == hipMemoryTypeDevice && !device && array;
  }
  void renumber() {
    constexpr hipMemoryType kOfHip5[] = {hipMemoryTypeHost, hipMemoryTypeDevice, hipMemoryTypeArray,
                                         hipMemoryTypeUnified};
    if (static_cast<size_t>(type) < std::size(kOfHip5)) type = kOfHip5[type];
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

Result<Copy> copy_of(DriverSide to, DriverSide from, Box box) {
  if (box.empty()) return Copy{.box = box};
  if (to.is_of_hip_5() || from.is_of_hip_5()) {
    to.renumber();
    from.renumber();
  }
  const auto kind = static_cast<hipMemcpyKind>(2 * (from.type != hipMemoryTypeHost) + (to.type != hipMemoryTypeHost));
  return checked(Copy{TRY(to.place(box)), TRY(from.place(box)), box, kind});
}

}  // namespace

Result<Copy> make_copy(const HIP_MEMCPY3D& p) {
  const DriverSide to = {p.dstMemoryType,
                         p.dstHost,
                         p.dstDevice,
                         p.dstArray,
                         p.dstPitch,
                         p.dstHeight,
                         hipPos{p.dstXInBytes, p.dstY, p.dstZ}};
  const DriverSide from = {p.srcMemoryType,
                           p.srcHost,
                           p.srcDevice,
                           p.srcArray,
                           p.srcPitch,
                           p.srcHeight,
                           hipPos{p.srcXInBytes, p.srcY, p.srcZ}};
  return copy_of(to, from, {p.WidthInBytes, p.Height, p.Depth});
}

Result<Copy> make_copy(const hip_Memcpy2D& p) {
  return copy_of({p.dstMemoryType, p.dstHost, p.dstDevice, p.dstArray, p.dstPitch, 0, {p.dstXInBytes, p.dstY}},
                 {p.srcMemoryType, p.srcHost, p.srcDevice, p.srcArray, p.srcPitch, 0, {p.srcXInBytes, p.srcY}},
                 {p.WidthInBytes, p.Height});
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

}  // namespace coxa::api
