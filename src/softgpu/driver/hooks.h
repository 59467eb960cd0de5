// The functions that replace ROCR's imports. Whatever does not concern the GPU driver goes on to the real ones.
#pragma once

#include <span>

#include "softgpu/driver/imports.h"

namespace coxa::softgpu {

// Device files and sysfs.
std::span<const Redirection> libc_hooks();

// munmap alone, which ROCR's clients get too, so that a range loses its SVM attributes with its pages.
std::span<const Redirection> munmap_hook();

std::span<const Redirection> libdrm_hooks();

// A descriptor for /dev/dri/renderD<minor>, or -1 with errno set.
int open_render_node(int minor);

}  // namespace coxa::softgpu
