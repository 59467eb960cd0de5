// Texture and surface objects.
#include "api/textures.h"
#include "base/quirks.h"
#include "memory/array.h"
#include "memory/heap.h"

namespace coxa::api {
namespace {

// The driver API's view is the other with spare words after it.
static_assert(offsetof(HIP_RESOURCE_VIEW_DESC, reserved) == sizeof(hipResourceViewDesc));

Result<Ref<Texture>> object_of(const void* handle, bool is_surface = false) {
  Ref<Texture> texture = Texture::find(handle);
  if (texture && texture->description.is_surface == is_surface) return texture;
  return invalid("{} is not a live {} object", handle, is_surface ? "surface" : "texture");
}

// A format that is none is left empty, and refused with the rest of the resource.
hipResourceDesc from_driver(const HIP_RESOURCE_DESC& given) {
  const auto format_of = [](const auto& memory) {
    const Result<hipChannelFormatDesc> format = to_channel_format(memory.format, memory.numChannels);
    return format.ok() ? *format : hipChannelFormatDesc{};
  };
  const auto& linear = given.res.linear;
  const auto& pitched = given.res.pitch2D;
  hipResourceDesc resource = {};
  std::memcpy(&resource.resType, &given.resType, sizeof resource.resType);
  if (given.resType == HIP_RESOURCE_TYPE_ARRAY) resource.res.array = {given.res.array.hArray};
  if (given.resType == HIP_RESOURCE_TYPE_MIPMAPPED_ARRAY) resource.res.mipmap = {given.res.mipmap.hMipmappedArray};
  if (given.resType == HIP_RESOURCE_TYPE_LINEAR)
    resource.res.linear = {linear.devPtr, format_of(linear), linear.sizeInBytes};
  if (given.resType == HIP_RESOURCE_TYPE_PITCH2D) {
    resource.res.pitch2D = {pitched.devPtr, format_of(pitched), pitched.width, pitched.height, pitched.pitchInBytes};
  }
  return resource;
}

HIP_RESOURCE_DESC to_driver(const hipResourceDesc& resource) {
  const auto& linear = resource.res.linear;
  const auto& pitched = resource.res.pitch2D;
  HIP_RESOURCE_DESC given = {.resType = static_cast<HIPresourcetype>(resource.resType), .res = {.reserved = {}}};
  if (given.resType == HIP_RESOURCE_TYPE_ARRAY) given.res.array = {resource.res.array.array};
  if (given.resType == HIP_RESOURCE_TYPE_MIPMAPPED_ARRAY) given.res.mipmap = {resource.res.mipmap.mipmap};
  if (given.resType == HIP_RESOURCE_TYPE_LINEAR) {
    given.res.linear = {linear.devPtr, to_array_format(linear.desc), hsa::channels_of(linear.desc), linear.sizeInBytes};
  }
  if (given.resType == HIP_RESOURCE_TYPE_PITCH2D) {
    given.res.pitch2D = {pitched.devPtr, to_array_format(pitched.desc), hsa::channels_of(pitched.desc), pitched.width,
                         pitched.height, pitched.pitchInBytes};
  }
  return given;
}

}  // namespace

Status destroy_texture(Texture& texture) {
  TRY(wait_for_users(*texture.descriptors));
  return check_freed(texture.destroy());
}

Status hipCreateTextureObject(Call call, hipTextureObject_t* object, const hipResourceDesc* resource,
                              const hipTextureDesc* sampling, const hipResourceViewDesc* view) {
  TRY(check_image_support(call.device()));
  if (!object || !resource || !sampling) return fail(hipErrorInvalidChannelDescriptor, "a required pointer is null");
  if (view && (resource->resType == hipResourceTypeLinear || resource->resType == hipResourceTypePitch2D)) {
    return fail(hipErrorUnknown, "only arrays have views");
  }
  return give(
      object,
      TRY(Texture::create(call.device(), {*resource, *sampling, view ? *view : hipResourceViewDesc{}}))->handle());
}

Status hipDestroyTextureObject(Call, hipTextureObject_t object) {
  return object ? destroy_texture(*TRY(object_of(object))) : Status();
}

Status hipGetTextureObjectResourceDesc(Call, hipResourceDesc* resource, hipTextureObject_t object) {
  return give(resource, TRY(object_of(object))->description.resource);
}

Status hipGetTextureObjectResourceViewDesc(Call, hipResourceViewDesc* view, hipTextureObject_t object) {
  return give(view, TRY(object_of(object))->description.view);
}

Status hipGetTextureObjectTextureDesc(Call, hipTextureDesc* sampling, hipTextureObject_t object) {
  return give(sampling, TRY(object_of(object))->description.sampling);
}

Status hipTexObjectCreate(Call call, hipTextureObject_t* object, const HIP_RESOURCE_DESC* resource,
                          const HIP_TEXTURE_DESC* sampling, const HIP_RESOURCE_VIEW_DESC* view) {
  TRY(require(object, resource, sampling));
  const hipResourceDesc memory = from_driver(*resource);
  const auto& pitched = memory.res.pitch2D;
  if (quirk::kEmptyPitchedTextureIsNull && resource->resType == HIP_RESOURCE_TYPE_PITCH2D &&
      (!pitched.width || !pitched.height)) {
    return give(object, nullptr);
  }
  hipTextureDesc modes = {};
  copy_sampling(modes, *sampling);
  std::ranges::copy(sampling->borderColor, modes.borderColor);
  take_texture_flags(modes, modes.normalizedCoords, sampling->flags);
  hipResourceViewDesc part = {};
  if (view) std::memcpy(&part, view, sizeof part);
  return hipCreateTextureObject(call, object, &memory, &modes, view ? &part : nullptr);
}

Status hipTexObjectGetResourceDesc(Call, HIP_RESOURCE_DESC* resource, hipTextureObject_t object) {
  return give(resource, to_driver(TRY(object_of(object))->description.resource));
}

Status hipTexObjectGetResourceViewDesc(Call, HIP_RESOURCE_VIEW_DESC* view, hipTextureObject_t object) {
  HIP_RESOURCE_VIEW_DESC given = {};
  std::memcpy(&given, &TRY(object_of(object))->description.view, sizeof(hipResourceViewDesc));
  return give(view, given);
}

Status hipTexObjectGetTextureDesc(Call, HIP_TEXTURE_DESC* sampling, hipTextureObject_t object) {
  const hipTextureDesc modes = TRY(object_of(object))->description.sampling;
  HIP_TEXTURE_DESC given = {.flags = texture_flags(modes, modes.normalizedCoords)};
  copy_sampling(given, modes);
  std::ranges::copy(modes.borderColor, given.borderColor);
  return give(sampling, given);
}

// AMD's hardware can write any array, so HIP's programs often leave hipArraySurfaceLoadStore out.
Status hipCreateSurfaceObject(Call call, hipSurfaceObject_t* object, const hipResourceDesc* resource) {
  TRY(check_image_support(call.device()));
  TRY(require(object, resource));
  if (resource->resType != hipResourceTypeArray) return invalid("a surface is made of an array");
  return give(object, TRY(Texture::create(call.device(), {.resource = *resource, .is_surface = true}))->handle());
}

Status hipDestroySurfaceObject(Call, hipSurfaceObject_t object) {
  return object ? destroy_texture(*TRY(object_of(object, true))) : Status();
}

}  // namespace coxa::api
