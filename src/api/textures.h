// What texture objects, texture references and modules share.
#pragma once

#include <cstring>

#include "api/call.h"
#include "memory/texture.h"

namespace coxa::api {

// Waits for the work that may use it.
Status destroy_texture(Texture& texture);

// The driver API gives three of a texture's settings as flags.
template <class Settings>
void take_texture_flags(Settings& settings, int& normalised, unsigned flags) {
  settings.readMode = flags & HIP_TRSF_READ_AS_INTEGER ? hipReadModeElementType : hipReadModeNormalizedFloat;
  settings.sRGB = (flags & HIP_TRSF_SRGB) != 0;
  normalised = (flags & HIP_TRSF_NORMALIZED_COORDINATES) != 0;
}
template <class Settings>
unsigned texture_flags(const Settings& settings, int normalised) {
  return (settings.readMode == hipReadModeElementType ? HIP_TRSF_READ_AS_INTEGER : 0) |
         (normalised ? HIP_TRSF_NORMALIZED_COORDINATES : 0) | (settings.sRGB ? HIP_TRSF_SRGB : 0);
}

// The fields that every description of sampling has under one name. Its modes have the same numbers in each.
template <class To, class From>
void copy_sampling(To& to, const From& from) {
  std::memcpy(&to.addressMode, &from.addressMode, sizeof to.addressMode);
  std::memcpy(&to.filterMode, &from.filterMode, sizeof to.filterMode);
  std::memcpy(&to.mipmapFilterMode, &from.mipmapFilterMode, sizeof to.mipmapFilterMode);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
}

// Frees the texture references of modules that have been unloaded.
void drop_dead_references();

}  // namespace coxa::api
