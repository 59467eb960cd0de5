// Mipmapped arrays, whose levels serve as arrays in every copy.
#include "memory/mipmap.h"

#include "api/call.h"
#include "memory/heap.h"

namespace coxa::api {

Status hipMallocMipmappedArray(Call call, hipMipmappedArray_t* mipmap, const hipChannelFormatDesc* format,
                               hipExtent extent, unsigned int levels, unsigned int flags) {
  TRY(require(mipmap, format));
  return give(mipmap, TRY(Mipmap::create(call.device(), *format, extent, levels, flags)));
}

Status hipMipmappedArrayCreate(Call call, hipMipmappedArray_t* mipmap, HIP_ARRAY3D_DESCRIPTOR* desc,
                               unsigned int levels) {
  TRY(require(desc));
  const hipChannelFormatDesc format = TRY(to_channel_format(desc->Format, desc->NumChannels));
  return hipMallocMipmappedArray(call, mipmap, &format, {desc->Width, desc->Height, desc->Depth}, levels, desc->Flags);
}

Status hipFreeMipmappedArray(Call, hipMipmappedArray_t mipmap) {
  TRY(wait_for_users(TRY(Mipmap::find(mipmap))->memory()));
  return check_freed(Mipmap::destroy(mipmap));
}

Status hipGetMipmappedArrayLevel(Call, hipArray_t* array, hipMipmappedArray_const_t mipmap, unsigned int level) {
  TRY(require(array));
  return give(array, TRY(TRY(Mipmap::find(mipmap, hipErrorInvalidHandle))->handle_of_level(level)));
}

Status hipMipmappedArrayGetMemoryRequirements(Call, hipArrayMemoryRequirements* requirements,
                                              hipMipmappedArray_t mipmap, hipDevice_t device) {
  TRY(require(requirements));
  const Ref<Mipmap> asked = TRY(Mipmap::find(mipmap, hipErrorInvalidHandle));
  TRY(device_at(device));
  return give(requirements, hipArrayMemoryRequirements{kPitchAlignment, asked->memory().size});
}

}  // namespace coxa::api
