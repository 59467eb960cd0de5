// A copy queue's work, on the card's copy engines.
#pragma once

#include "softgpu/device/copier.h"
#include "softgpu/device/gpu.h"
#include "softgpu/nvidia/cards.h"

namespace coxa::nvidia {

std::unique_ptr<softgpu::Copier> make_copier(softgpu::Gpu& gpu, Cards& cards);

}  // namespace coxa::nvidia
