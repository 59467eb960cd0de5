#include "memory/mipmap.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "memory/heap.h"

namespace coxa {
namespace {

struct LiveMipmaps {
  std::mutex mutex;
  std::map<hipMipmappedArray_const_t, Ref<Mipmap>> by_handle;
};

size_t halved(size_t length, unsigned times) { return length == 0 ? 0 : std::max<size_t>(length >> times, 1); }

}  // namespace

Result<hipMipmappedArray_t> Mipmap::create(const Device& device, const hipChannelFormatDesc& format, hipExtent extent,
                                           unsigned levels, unsigned flags) {
  const auto [width, height, depth] = extent;
  const bool depth_counts_layers = flags & (hipArrayLayered | hipArrayCubemap);
  const size_t longest = std::max({size_t{1}, width, height, depth_counts_layers ? 0 : depth});
  levels = std::max(levels, 1U);
  if (std::cmp_greater(levels, std::bit_width(longest)))
    return invalid("{} elements have no {} levels", longest, levels);

  const auto mipmap = make_ref<Mipmap>();
  for (unsigned level = 0; level < levels; ++level) {
    const hipExtent part = {halved(width, level), halved(height, level),
                            halved(depth, depth_counts_layers ? 0 : level)};
    Result<Ref<Array>> array = Array::allocate(device, format, part, flags);
    if (!array.ok()) {
      mipmap->release_levels();
      return array.status();
    }
    (*array)->is_level = true;
    mipmap->levels_.push_back(*array);
  }
  mipmap->description_ = {.desc = format,
                          .width = static_cast<unsigned>(width),
                          .height = static_cast<unsigned>(height),
                          .depth = static_cast<unsigned>(depth),
                          .max_mipmap_level = levels - 1,
                          .flags = flags,
                          .format = to_array_format(format),
                          .num_channels = mipmap->levels_[0]->channels()};
  LiveMipmaps& live = immortal<LiveMipmaps>();
  const std::scoped_lock lock(live.mutex);
  live.by_handle.emplace(&mipmap->description_, mipmap);
  return &mipmap->description_;
}

Ref<Mipmap> Mipmap::find(hipMipmappedArray_const_t handle) {
  LiveMipmaps& live = immortal<LiveMipmaps>();
  const std::scoped_lock lock(live.mutex);
  const auto found = live.by_handle.find(handle);
  return found == live.by_handle.end() ? nullptr : found->second;
}

bool Mipmap::destroy(hipMipmappedArray_const_t handle) {
  LiveMipmaps& live = immortal<LiveMipmaps>();
  std::unique_lock lock(live.mutex);
  const auto entry = live.by_handle.extract(handle);
  lock.unlock();
  if (entry) entry.mapped()->release_levels();
  return !entry.empty();
}

void Mipmap::destroy_all(const Device& device) {
  LiveMipmaps& live = immortal<LiveMipmaps>();
  std::unique_lock lock(live.mutex);
  const auto all = live.by_handle;
  lock.unlock();
  for (const auto& [handle, mipmap] : all) {
    if (mipmap->levels_[0]->memory->device == &device) destroy(handle);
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
  for (const Ref<Array>& array : levels_) {
    Array::destroy(array->handle);
    release(*array->memory);
  }
}

}  // namespace coxa
