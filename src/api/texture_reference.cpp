// Texture references: binding them, and their settings.
#include "api/texture_binding.h"
#include "api/transfers.h"
#include "base/quirks.h"
#include "memory/address_map.h"
#include "memory/mipmap.h"

namespace coxa::api {
namespace {

using Twin = textureReference;

// How far a pointer lies past where a texture can start. The program adds that to its fetches, so it must ask.
Result<size_t> misalignment(const size_t* offset, const void* pointer) {
  const size_t excess = address_of(pointer) % kPitchAlignment;
  if (excess == 0 || offset) return excess;
  return invalid("{} is not a multiple of {}, and the offset is not asked for", pointer, kPitchAlignment);
}

Status bind_linear(Call call, Reference& reference, size_t* offset, const void* pointer,
                   const hipChannelFormatDesc& format, size_t bytes) {
  const size_t excess = TRY(misalignment(offset, pointer));
  const uint64_t start = address_of(pointer) - excess;
  // The default size stands for the rest of the allocation.
  if (const Ref<Allocation> memory = bytes == UINT32_MAX ? AddressMap::find(pointer) : nullptr) {
    bytes = std::min(memory->address + memory->size - start, Texture::kMostLinearBytes) - excess;
  }
  const size_t whole = std::max(bytes, bytes + excess);
  TRY(reference.bind(call, {hipResourceTypeLinear, {.linear = {pointer_to(start), format, whole}}},
                     hipResViewFormatNone, excess));
  return offset ? give(offset, excess) : Status();
}

Status bind_pitched(Call call, Reference& reference, size_t* offset, const void* pointer,
                    const hipChannelFormatDesc& format, hipExtent extent, size_t pitch) {
  TRY(check_format(format));
  const size_t excess = TRY(misalignment(offset, pointer));
  const size_t width = std::max(extent.width, extent.width + excess / hsa::bytes_of(format));
  void* start = pointer_to(address_of(pointer) - excess);
  TRY(reference.bind(call, {hipResourceTypePitch2D, {.pitch2D = {start, format, width, extent.height, pitch}}},
                     hipResViewFormatNone, excess));
  return offset ? give(offset, excess) : Status();
}

hipResourceDesc resource_of(hipArray_const_t array) {
  return {hipResourceTypeArray, {.array = {const_cast<hipArray_t>(array)}}};
}
hipResourceDesc resource_of(hipMipmappedArray_const_t mipmap) {
  return {hipResourceTypeMipmappedArray, {.mipmap = {const_cast<hipMipmappedArray_t>(mipmap)}}};
}

Status bind_as(Call call, const Twin* twin, const hipResourceDesc& resource, const hipChannelFormatDesc* format) {
  TRY(require(twin, format));
  TRY(check_format(*format));
  return TRY(Reference::find(call, twin, hipErrorInvalidSymbol))->bind(call, resource, to_view_format(*format));
}

// The reference takes the array's format.
Status bind_whole(Call call, Twin* twin, const hipResourceDesc& resource, const Array& array, unsigned flags) {
  if (flags != HIP_TRSA_OVERRIDE_FORMAT) return invalid("the flags must be HIP_TRSA_OVERRIDE_FORMAT");
  TRY(TRY(Reference::find(call, twin))->bind(call, resource));
  twin->format = to_array_format(array.format);
  twin->numChannels = array.channels();
  return {};
}

Result<hipResourceDesc> bound_to(Call call, const Twin* twin, hipResourceType type, hipResourceType or_else) {
  const hipResourceDesc resource = TRY(TRY(Reference::find(call, twin))->resource(call));
  if (resource.resType == type || resource.resType == or_else) return resource;
  return invalid("the texture reference is bound to another kind of memory");
}

template <class Change>
Status set(Call call, Twin* twin, Change change, bool is_format = false) {
  const Ref<Reference> reference = TRY(Reference::find(call, twin));
  change();
  reference->refresh(call, is_format);
  return {};
}

Result<const Twin*> known(Call call, const Twin* twin) { return &TRY(Reference::find(call, twin))->twin(); }

Status check_dimension(int dimension) {
  return dimension >= 0 && dimension < 3 ? Status() : invalid("there is no dimension {}", dimension);
}

Status after_level_setting() {
  return quirk::kLevelGettersFail ? invalid("the value was stored, but this call fails in AMD's runtime too")
                                  : Status();
}

}  // namespace

Status hipGetTextureReference(Call, const textureReference** reference, const void* symbol) {
  return give(reference, symbol);
}

Status hipModuleGetTexRef(Call, textureReference** reference, hipModule_t module, const char* name) {
  TRY(require(reference, name));
  if (!*name) return invalid("the name is empty");
  const Ref<Module> loaded = TRY(resolve<Module>(module, "module"));
  TRY(check_image_support(loaded->device()));
  return give(reference, &TRY(Reference::of_module(*loaded, name))->twin());
}

Status hipGetTextureAlignmentOffset(Call call, size_t* offset, const textureReference* reference) {
  return give(offset, TRY(Reference::find(call, reference, hipErrorInvalidTexture))->offset(call));
}

Status hipBindTexture(Call call, size_t* offset, const textureReference* reference, const void* pointer,
                      const hipChannelFormatDesc* format, size_t bytes) {
  const Ref<Reference> found = TRY(Reference::find(call, reference, hipErrorInvalidSymbol));
  if (!pointer) return fail(hipErrorNotFound, "the pointer is null");
  TRY(require(format));
  return bind_linear(call, *found, offset, pointer, *format, bytes);
}

Status hipBindTexture2D(Call call, size_t* offset, const textureReference* reference, const void* pointer,
                        const hipChannelFormatDesc* format, size_t width, size_t height, size_t pitch) {
  const Ref<Reference> found =
      TRY(Reference::find(call, reference, reference ? hipErrorInvalidSymbol : hipErrorUnknown));
  if (!pointer) return fail(hipErrorNotFound, "the pointer is null");
  TRY(require(format));
  return bind_pitched(call, *found, offset, pointer, *format, {width, height}, pitch);
}

Status hipBindTextureToArray(Call call, const textureReference* reference, hipArray_const_t array,
                             const hipChannelFormatDesc* format) {
  return bind_as(call, reference, resource_of(array), format);
}

Status hipBindTextureToMipmappedArray(Call call, const textureReference* reference, hipMipmappedArray_const_t mipmap,
                                      const hipChannelFormatDesc* format) {
  return bind_as(call, reference, resource_of(mipmap), format);
}

Status hipUnbindTexture(Call call, const textureReference* reference) {
  return TRY(Reference::find(call, reference))->unbind(call);
}

Status hipTexRefSetAddress(Call call, size_t* offset, textureReference* reference, hipDeviceptr_t pointer,
                           size_t bytes) {
  const Ref<Reference> found = TRY(Reference::find(call, reference));
  return bind_linear(call, *found, offset, pointer, TRY(found->format()), bytes);
}

Status hipTexRefSetAddress2D(Call call, textureReference* reference, const HIP_ARRAY_DESCRIPTOR* desc,
                             hipDeviceptr_t pointer, size_t pitch) {
  TRY(require(desc));
  const hipChannelFormatDesc format = TRY(to_channel_format(desc->Format, desc->NumChannels));
  return bind_pitched(call, *TRY(Reference::find(call, reference)), nullptr, pointer, format,
                      {desc->Width, desc->Height}, pitch);
}

Status hipTexRefSetArray(Call call, textureReference* reference, hipArray_const_t array, unsigned int flags) {
  return bind_whole(call, reference, resource_of(array), *TRY(array_of(array)), flags);
}

Status hipTexRefSetMipmappedArray(Call call, textureReference* reference, hipMipmappedArray* mipmap,
                                  unsigned int flags) {
  const Ref<Mipmap> found = TRY(Mipmap::find(mipmap));
  return bind_whole(call, reference, resource_of(mipmap), *found->levels()[0], flags);
}

Status hipTexRefGetAddress(Call call, hipDeviceptr_t* pointer, const textureReference* reference) {
  const hipResourceDesc bound = TRY(bound_to(call, reference, hipResourceTypeLinear, hipResourceTypePitch2D));
  return give(pointer, bound.resType == hipResourceTypeLinear ? bound.res.linear.devPtr : bound.res.pitch2D.devPtr);
}

Status hipTexRefGetArray(Call call, hipArray_t* array, const textureReference* reference) {
  return give(array, TRY(bound_to(call, reference, hipResourceTypeArray, hipResourceTypeArray)).res.array.array);
}

Status hipTexRefGetMipMappedArray(Call call, hipMipmappedArray_t* mipmap, const textureReference* reference) {
  constexpr hipResourceType kType = hipResourceTypeMipmappedArray;
  return give(mipmap, TRY(bound_to(call, reference, kType, kType)).res.mipmap.mipmap);
}

Status hipTexRefSetAddressMode(Call call, textureReference* reference, int dimension, hipTextureAddressMode mode) {
  TRY(check_dimension(dimension));
  return set(call, reference, [&] { reference->addressMode[dimension] = mode; });
}

Status hipTexRefGetAddressMode(Call call, hipTextureAddressMode* mode, const textureReference* reference,
                               int dimension) {
  TRY(check_dimension(dimension));
  return give(mode, TRY(known(call, reference))->addressMode[dimension]);
}

Status hipTexRefSetBorderColor(Call call, textureReference* reference, float* color) {
  TRY(require(color));
  const Ref<Reference> found = TRY(Reference::find(call, reference));
  return set(call, reference, [&] { std::copy_n(color, found->border.size(), found->border.begin()); });
}

Status hipTexRefGetBorderColor(Call call, float* color, const textureReference* reference) {
  TRY(require(color));
  std::ranges::copy(TRY(Reference::find(call, reference))->border, color);
  return {};
}

Status hipTexRefSetFilterMode(Call call, textureReference* reference, hipTextureFilterMode mode) {
  return set(call, reference, [&] { reference->filterMode = mode; });
}

Status hipTexRefGetFilterMode(Call call, hipTextureFilterMode* mode, const textureReference* reference) {
  return give(mode, TRY(known(call, reference))->filterMode);
}

Status hipTexRefSetFlags(Call call, textureReference* reference, unsigned int flags) {
  return set(call, reference, [&] { take_texture_flags(*reference, reference->normalized, flags); });
}

Status hipTexRefGetFlags(Call call, unsigned int* flags, const textureReference* reference) {
  TRY(known(call, reference));
  return give(flags, texture_flags(*reference, reference->normalized));
}

Status hipTexRefSetFormat(Call call, textureReference* reference, hipArray_Format format, int channels) {
  return set(
      call, reference, [&] { std::tie(reference->format, reference->numChannels) = std::tie(format, channels); }, true);
}

Status hipTexRefGetFormat(Call call, hipArray_Format* format, int* channels, const textureReference* reference) {
  TRY(require(format, channels));
  *format = TRY(known(call, reference))->format;
  return give(channels, reference->numChannels);
}

Status hipTexRefSetMaxAnisotropy(Call call, textureReference* reference, unsigned int anisotropy) {
  return set(call, reference, [&] { reference->maxAnisotropy = anisotropy; });
}

Status hipTexRefGetMaxAnisotropy(Call call, int* anisotropy, const textureReference* reference) {
  return give(anisotropy, TRY(known(call, reference))->maxAnisotropy);
}

Status hipTexRefSetMipmapFilterMode(Call call, textureReference* reference, hipTextureFilterMode mode) {
  return set(call, reference, [&] { reference->mipmapFilterMode = mode; });
}

Status hipTexRefGetMipmapFilterMode(Call call, hipTextureFilterMode* mode, const textureReference* reference) {
  TRY(give(mode, TRY(known(call, reference))->mipmapFilterMode));
  return after_level_setting();
}

Status hipTexRefSetMipmapLevelBias(Call call, textureReference* reference, float bias) {
  return set(call, reference, [&] { reference->mipmapLevelBias = bias; });
}

Status hipTexRefGetMipmapLevelBias(Call call, float* bias, const textureReference* reference) {
  TRY(give(bias, TRY(known(call, reference))->mipmapLevelBias));
  return after_level_setting();
}

Status hipTexRefSetMipmapLevelClamp(Call call, textureReference* reference, float least, float greatest) {
  return set(call, reference, [&] {
    reference->minMipmapLevelClamp = least;
    reference->maxMipmapLevelClamp = greatest;
  });
}

Status hipTexRefGetMipmapLevelClamp(Call call, float* least, float* greatest, const textureReference* reference) {
  TRY(require(least, greatest));
  *least = TRY(known(call, reference))->minMipmapLevelClamp;
  *greatest = reference->maxMipmapLevelClamp;
  return after_level_setting();
}

}  // namespace coxa::api
