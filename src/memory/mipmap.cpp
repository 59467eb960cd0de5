#include "memory/mipmap.h"

#include <algorithm>

#include "base/by_address.h"
#include "memory/heap.h"

namespace coxa {

Result<hipMipmappedArray_t> Mipmap::create(const Device& device, const hipChannelFormatDesc& format, hipExtent extent,
                                           unsigned levels, unsigned flags) {
  const auto [width, height, depth] = extent;
  levels = std::max(levels, 1U);
  const auto mipmap = make_ref<Mipmap>();
  mipmap->levels_ = TRY(Array::allocate(device, format, extent, flags, levels));
  for (const Ref<Array>& level : mipmap->levels_) level->is_level = true;
  mipmap->description_ = {.desc = format,
                          .width = static_cast<unsigned>(width),
                          .height = static_cast<unsigned>(height),
                          .depth = static_cast<unsigned>(depth),
                          .max_mipmap_level = levels - 1,
                          .flags = flags,
                          .format = to_array_format(format),
                          .num_channels = mipmap->levels_[0]->channels()};
  ByAddress<Mipmap>::insert(&mipmap->description_, mipmap);
  return &mipmap->description_;
}

Result<Ref<Mipmap>> Mipmap::find(hipMipmappedArray_const_t handle, hipError_t otherwise) {
  if (Ref<Mipmap> mipmap = ByAddress<Mipmap>::find(handle)) return mipmap;
  return fail(otherwise, "this is not a live mipmapped array");
}

bool Mipmap::destroy(hipMipmappedArray_const_t handle) {
  const Ref<Mipmap> mipmap = ByAddress<Mipmap>::erase(handle);
  if (!mipmap) return false;
  mipmap->release_levels();
  return true;
}

void Mipmap::destroy_all(const Device& device) {
  for (const Ref<Mipmap>& mipmap : ByAddress<Mipmap>::all()) {
    if (mipmap->memory().device == &device) destroy(&mipmap->description_);
  }
}

Result<hipArray_t> Mipmap::handle_of_level(unsigned level) {
  if (level >= levels_.size()) return invalid("there is no level {} among {}", level, levels_.size());
  const std::scoped_lock lock(mutex_);
  if (released_) return invalid("another thread has just freed the mipmapped array");
  const Ref<Array>& array = levels_[level];
  if (!Handles<Array>::find(array->handle)) array->handle = Handles<Array>::insert(array);
  return array->handle;
}

void Mipmap::release_levels() {
  const std::scoped_lock lock(mutex_);
  released_ = true;
  for (const Ref<Array>& array : levels_) Array::destroy(array->handle);
  release(memory());
}

}  // namespace coxa
