// Between texels as memory holds them and their channels as numbers, for all of a wave's lanes at once.
#pragma once

#include <array>

#include "softgpu/cpu/wave.h"
#include "softgpu/isa/texel_format.h"

namespace coxa::cpu {

template <class T>
using Lanes = std::array<T, kMaxLanes>;

// The bits of floats or of integers, as the format has it.
using Colours = std::array<Lanes<uint32_t>, 4>;

// Both use the registers from ImageAccess::kTexel on. Channels that the format lacks read as zero.
void unpack_texels(const Wave& wave, const TexelFormat& format, Colours& colours);
void pack_texels(Wave& wave, const TexelFormat& format, const Colours& colours);

}  // namespace coxa::cpu
